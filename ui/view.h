/*
 * A view is a way to look at the profile: a query, and a display that shows the result. Several
 * views may share a display, as the lists and the call tree share the table. To add a view, define
 * it with VIEW() in a file of the views folder, and name it in view_list.c.
 */
#pragma once

#include "ui/state.h"

/* Draws results and keeps a cursor in them. Its state starts as zeros and is private to it. */
struct display {
	size_t state_size;
	void (*release)(void *state);

	/* Takes in a new result, or a new size of the terminal. */
	void (*arrange)(struct ui *ui);
	/* Draws ui->result in ui->body. The trail may be ahead of that result, so do not use it. */
	void (*draw)(struct ui *ui);
	/* Returns the row at the cursor, or NULL. */
	const struct row *(*row)(struct ui *ui);
	/* Returns false to leave the action to actions.h. */
	bool (*act)(struct ui *ui, enum action action);
	/* `line` counts from the top of the body. Returns whether the cursor was there already. */
	bool (*click)(struct ui *ui, int line, int x);
};

struct view {
	int key; /* opens it; a view whose key is a digit has a tab in the footer */
	const char *title, *help; /* untranslated */
	const char *const *hints; /* for the footer: untranslated, and ending with NULL */
	bool needs_stacks;
	enum sort_key level; /* Enter comes here from a key with this `next_level`; or KEY_COUNT */

	/* Adds the view to the trail, or says why it cannot. */
	void (*open)(struct ui *ui, const struct view *view);
	/* Completes a query that has its window and its filter already. */
	void (*shape_query)(struct ui *ui, const struct view_position *position,
			    struct query *query);
	/* Gets each action before the display does, and returns whether it took it. May be NULL. */
	bool (*act)(struct ui *ui, enum action action);
	const struct display *display;
};

/* These take one designated initialiser for each member, so leaving one out does not compile. */
#define DISPLAY(a, b, c, d, e, f, g) \
	{                            \
		a, b, c, d, e, f, g  \
	}
#define VIEW(a, b, c, d, e, f, g, h, i, j)   \
	{                                    \
		a, b, c, d, e, f, g, h, i, j \
	}

/* The footer's hints for a view whose rows are functions or tasks. */
extern const char *const row_hints[];
/* They take the place of those while waits are shown. */
extern const char *const wait_hints[];

void *display_state(struct ui *ui, const struct display *display);
void display_release_states(struct ui *ui);

/* Opens a view, unless it needs stacks and the run takes none. */
void view_open(struct ui *ui, const struct view *view);

/* Returns the query for what the screen is to show next. It points into the state. */
struct query view_query(struct ui *ui, const struct engine_status *status);

/* Returns the query that splits a row's samples by another key, such as among its threads. */
struct query view_query_for_split(const struct ui *ui, const struct row *row, enum sort_key key);

/* Returns the row at the cursor; or NULL, after saying that there is none. */
const struct row *view_require_row(struct ui *ui);

/* Goes to a position that the trail names after a function. */
void view_go_to_function(struct ui *ui, struct view_position position, const char *symbol);
