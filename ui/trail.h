/*
 * The trail is the stack of views, zooms and filters that the user has entered, shown as
 * breadcrumbs above the view. Each crumb remembers its position, so Esc returns to it exactly.
 */
#pragma once

#include "api/result.h"

struct view;

/* Where the user is: a view, and its settings there. The trail owns the strings. */
struct view_position {
	const struct view *view;
	struct sort_keys keys; /* empty for the view's own */
	bool hierarchy, bottom_up;
	bool has_process_level; /* as it was last shown */
	const char *focus_dso, *focus_symbol, *focus_origin;
	struct location code; /* to annotate, unless `focus_symbol` names it */
	uint64_t root;        /* the id of the row that fills the view, or 0 */
	uint64_t cursor;      /* a row's id, or 0 to stay at the top */
};

enum crumb_kind {
	CRUMB_POSITION, /* it changes only the position */
	CRUMB_ZOOM,
	CRUMB_KERNEL,
	CRUMB_TEXT,
	CRUMB_WAKER, /* a zoom to another thread, in place of all that came before */
};

struct crumb {
	enum crumb_kind kind;
	const char *label; /* clean; NULL if it is not shown */
	struct view_position position;
	struct filter_term zoom;
	const char *text;
	bool text_in_code, text_in_tasks;
	bool is_joined;       /* to the one before, so that Esc leaves both */
	bool restores_window; /* coming back to it pins `window` exactly, or goes live if that is
				 empty */
	struct span window;
};

struct trail {
	VEC(struct crumb) crumbs; /* never empty */
	struct arena strings;
};

void trail_init(struct trail *trail, struct view_position first);
void trail_deinit(struct trail *trail);

static inline struct view_position *trail_position(const struct trail *trail)
{
	return &vec_last(&trail->crumbs).position;
}

/* Goes to a position. A crumb without a label replaces the last one if that has none either. */
void trail_go(struct trail *trail, struct view_position position, const char *label);

/* Returns false, and adds nothing, if that zoom is in force already. */
bool trail_zoom(struct trail *trail, const struct row *row, enum sort_key key);
bool trail_zoom_to_kernel(struct trail *trail);
/* Zooms to all of the row's keys, as one step. */
bool trail_zoom_to_row(struct trail *trail, const struct row *row);

void trail_follow_waker(struct trail *trail, const struct waker *waker,
			struct view_position position);
bool trail_has_waker(const struct trail *trail);

/* If the last crumb has no label, drops it and gives its position to the one before it. */
void trail_merge_last(struct trail *trail);

/* Replaces the filter text; "" removes it. */
void trail_set_text(struct trail *trail, const char *text, bool in_code, bool in_tasks);
const char *trail_text(const struct trail *trail);

/* Leaves the last crumb. Returns false if only the first is left. */
bool trail_back(struct trail *trail);

/* Narrows a filter by all the crumbs. */
void trail_apply(const struct trail *trail, struct filter *filter);
