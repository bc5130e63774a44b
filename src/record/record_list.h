/* Records that are kept for later, with copies of all that they point to. All zeros is an empty
 * one. */
#pragma once

#include "base/arena.h"
#include "record/record.h"

struct record_list {
	VEC(struct record) records;
	struct arena copies;
};

/* A sink that appends to the list. */
struct record_sink record_list_sink(struct record_list *list);

void record_list_deinit(struct record_list *list);
