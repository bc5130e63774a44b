/*
 * The timeline's geometry: how long a column is, which stretch of time the columns cover, and how
 * high each is. Nothing here draws.
 */
#pragma once

#include "api/result.h"

/* A zoom is the length of a column, or one of these. */
#define ZOOM_TO_WINDOW UINT64_C(0)
#define ZOOM_TO_ALL FOREVER

struct scale {
	int columns;
	int64_t start; /* the first column may begin before the run does */
	uint64_t per_column;
};

struct scale_request {
	int columns;
	uint64_t zoom;
	struct span kept;    /* all the time that there is */
	struct span window;  /* it is always in view, whatever the zoom */
	struct span context; /* what ZOOM_TO_WINDOW keeps in view; it includes the window */
	uint64_t slice;      /* no column is much shorter */
	uint64_t phase; /* columns begin where the time plus this is a multiple of their length */
};

/* It stays where `before` was, as long as that has the same columns and shows what it must. */
struct scale scale_choose(const struct scale_request *request, const struct scale *before);

/* The zoom that a key leads to from that length of a column; 0 if there is no further to go. */
uint64_t scale_next_zoom(uint64_t per_column, uint64_t slice, bool out);

/* The round time between two marks of the ruler, and the one that a long step moves by. */
uint64_t scale_mark(const struct scale *scale);
uint64_t scale_stride(const struct scale *scale);

/* Appends the length of a column, as in "5 min". */
void scale_label(struct buffer *out, const struct scale *scale);

struct span scale_span(const struct scale *scale);
struct span scale_column(const struct scale *scale, int column);

struct column_range {
	int first, last; /* `last` is less if there are none */
};

/* The columns that the span has more than a sliver of. */
struct column_range scale_columns_of(const struct scale *scale, struct span span);

struct column {
	double height;
	enum {
		COLUMN_RECORDED,
		COLUMN_HAS_GAP,
		COLUMN_IS_GAP,
	} cover;
};

struct column_rules {
	uint64_t shortest;      /* a shorter slice is too noisy to give a height */
	bool averages;          /* long columns take their slices a minute at a time */
	uint64_t watched_since; /* an empty slice before this counts as a gap */
};

/*
 * Fills in scale->columns items, which must be zeros. Each has the tallest of its slices, so that
 * a spike shows at any scale. Returns the tallest of all.
 */
double scale_measure(const struct scale *scale, const struct result *result,
		     struct column_rules rules, struct column *columns);
