/* A way to show a result. */
#pragma once

#include "ui/state.h"

struct view {
	/* Takes in a new result, or a new size. */
	void (*arrange)(struct ui *ui);
	void (*draw)(struct ui *ui);
	/* The row at the cursor, or NULL. */
	const struct row *(*row)(const struct ui *ui);
	/* Returns false to leave the action to others. */
	bool (*act)(struct ui *ui, enum action action);
	/* `line` counts from the top of the body. Returns whether the cursor was there already. */
	bool (*click)(struct ui *ui, int line, int x);
};

extern const struct view list_view, flame_view, listing_view;

const struct view *view_in_use(const struct ui *ui);
const char *view_title(enum view_kind kind);

/* The query for what the screen is to show now. It points into the state. */
struct query view_query(const struct ui *ui);

/* Whether a row of the list is shown with the rows below it. */
bool list_is_unfolded(const struct ui *ui, const struct row *row);
void list_draw(struct ui *ui);
void listing_draw(struct ui *ui);
