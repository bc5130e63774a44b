/* The marks under the timeline, which are at round local times. Nothing here draws. */
#pragma once

#include "base/wall_clock.h"
#include "ui/scale.h"

struct ruler_mark {
	int column;
	char label[48]; /* "14:30", or the day at midnight; with the zone where the clocks change */
};

typedef VEC(struct ruler_mark) ruler_mark_vec;

/* Appends the marks of the first so many columns. */
void ruler_find_marks(const struct scale *scale, const struct wall_clock *clock, int columns,
		      ruler_mark_vec *marks);
