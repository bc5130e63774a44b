/* A list of decoded records that owns copies of all that they point to. */
#pragma once

#include "base/arena.h"
#include "record/record.h"

/* All zeros is an empty list. */
struct record_list {
	VEC(struct record) records;
	struct arena copies;
};

/* A sink that appends to the list. */
struct record_sink record_list_sink(struct record_list *list);

void record_list_deinit(struct record_list *list);
