/* The columns of numbers that lead a row, on the screen and in text. */
#pragma once

#include "base/buffer.h"
#include "query/result.h"

enum figure {
	FIGURE_CHANGE,
	FIGURE_BEFORE,
	FIGURE_SELF,
	FIGURE_TOTAL,
	FIGURE_RATE,
	FIGURE_SAMPLES,
	FIGURE_COUNT
};

bool figure_is_shown(enum figure figure, const struct result *result, const struct query *query,
		     bool show_samples);
const char *figure_title(enum figure figure, const struct result *result,
			 const struct query *query);

/* A change within the sampling noise starts with a tilde. */
void figure_label(struct buffer *out, enum figure figure, const struct result *result,
		  const struct query *query, const struct row *row, int decimals);
