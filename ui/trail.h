/* The views, zooms and filters that the user has entered, in order. Esc leaves the last. */
#pragma once

#include "api/result.h"

enum view_kind {
	VIEW_FUNCTIONS,
	VIEW_THREADS,
	VIEW_DSOS,
	VIEW_TREE,
	VIEW_FLAME,
	VIEW_CALLERS,
	VIEW_LISTING,
};

static inline bool view_is_list(enum view_kind view)
{
	return view == VIEW_FUNCTIONS || view == VIEW_THREADS || view == VIEW_DSOS;
}

/* Its strings are the trail's. */
struct view_position {
	enum view_kind view;
	struct sort_keys keys; /* empty for the view's own */
	bool hierarchy, bottom_up;
	const char *focus_dso, *focus_symbol;
	struct location code; /* of a listing, unless it goes by `focus_symbol` */
	uint64_t flame_root;  /* a row's id, or 0 */
	uint64_t cursor;      /* a row's id, or 0 to stay at the top */
};

enum crumb_kind {
	CRUMB_POSITION, /* it changes only the position */
	CRUMB_ZOOM,
	CRUMB_KERNEL,
	CRUMB_TEXT,
};

struct crumb {
	enum crumb_kind kind;
	const char *label; /* clean; NULL if it is not shown */
	struct view_position position;
	struct filter_term zoom;
	const char *text;
	bool text_in_code, text_in_tasks;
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

/* Goes to a position. Without a label, it takes the place of a last crumb that had none. */
void trail_go(struct trail *trail, struct view_position position, const char *label);

/* Returns false, and adds nothing, if that zoom is in force already. */
bool trail_zoom(struct trail *trail, const struct row *row, enum sort_key key);
bool trail_zoom_to_kernel(struct trail *trail);

/* Replaces the filter text; "" removes it. */
void trail_set_text(struct trail *trail, const char *text, bool in_code, bool in_tasks);
const char *trail_text(const struct trail *trail);

/* Returns false at the start. */
bool trail_back(struct trail *trail);

/* Narrows a filter by all the crumbs. */
void trail_apply(const struct trail *trail, struct filter *filter);
