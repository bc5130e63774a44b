/* A figure is a column of numbers at the start of a row, on the screen and in the text format. */
#pragma once

#include "api/result.h"
#include "base/buffer.h"

enum figure {
	FIGURE_CHANGE,
	FIGURE_BEFORE,
	FIGURE_SELF,
	FIGURE_TOTAL,
	FIGURE_RATE,
	FIGURE_LONGEST,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	FIGURE_COUNT
};

struct figures {
	enum figure items[FIGURE_COUNT];
	size_t count;
};

/* The user's choice of columns. All zeros means the usual ones. */
struct columns {
	struct figures chosen; /* in place of the usual figures */
	bool longest, samples, period, offsets, bytes;
	int widths[FIGURE_COUNT + KEY_COUNT]; /* of those that are shown, in order; 0 to fit */
};

/* Appends a figure, unless the list has it already. */
void figures_add(struct figures *figures, enum figure figure);

/* Whether they have the column of the longest stretch, which the query must then provide. */
bool columns_have_longest(const struct columns *columns);

struct figures figures_shown(const struct columns *columns, const struct result *result,
			     const struct query *query);

/* Returns `least`, unless the figure at that index needs more or has a fixed width. */
int figure_width(const struct columns *columns, size_t index, const struct result *result,
		 const struct query *query, int least);

const char *figure_title(enum figure figure, const struct result *result,
			 const struct query *query);

/* A change within the sampling noise starts with a tilde. */
void figure_label(struct buffer *out, enum figure figure, const struct result *result,
		  const struct query *query, const struct row *row, int decimals);
