/* Colours and glyphs, with their fallbacks under NO_COLOR and in an ASCII locale. */
#pragma once

#include "api/result.h"

#include <curses.h>

enum {
	BAR_LEVELS = 8
};

struct theme {
	bool colours;
	const char *const *bars; /* a blank, then BAR_LEVELS heights */
	const char *ellipsis, *separator, *folded, *unfolded, *up, *down, *times;
	const char *right, *line, *top_corner, *bottom_corner, *loop;
	const char *gap, *mark; /* of the timeline and its ruler */
};

void theme_init(struct theme *theme);

attr_t theme_heat(const struct theme *theme, double share);
attr_t theme_change(const struct theme *theme, struct change change);
attr_t theme_warning(const struct theme *theme);
attr_t theme_source(const struct theme *theme);

/* Returns the bar for a value, relative to the tallest. Any value above zero is visible. */
const char *theme_bar(const struct theme *theme, double value, double tallest);

attr_t theme_lane(const struct theme *theme, struct lane_cell cell);

/* These style the blocks of the flame graph. */
attr_t theme_flame(const struct theme *theme, const struct row *row);
attr_t theme_flame_change(const struct theme *theme, struct change change);
attr_t theme_flame_match(const struct theme *theme);
