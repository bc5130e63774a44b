/*
 * Which method each function of a ReadyToRun image is. The image has two tables that lead the other
 * way: a sparse array for plain methods, and a hash table for instantiations of generic ones.
 */
#pragma once

#include "base/cursor.h"

/* An entry is 0, a method's row, or one of these. */
#define ENTRY_INSTANCE                                                                \
	(UINT32_C(1) << 31)     /* with the offset of its signature in the hash table \
				 */
#define ENTRY_SHARED UINT32_MAX /* by several methods */

struct entry_points {
	uint32_t *entries; /* by function */
	uint32_t count;
};

/* What is damaged is left out. */
void entry_points_add_methods(struct entry_points *points, struct cursor array);
void entry_points_add_instances(struct entry_points *points, struct cursor table);
