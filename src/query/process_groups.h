/*
 * Decides which processes share a row in the first level of a call tree. Each has its own, except
 * for a pool of workers with one name, whose rows would all be too thin to read.
 */
#pragma once

#include "query/aggregate.h"

/* All zeros is an empty one. */
struct process_groups {
	const struct profile *profile;
	size_t count;          /* of processes */
	struct interner names; /* what is known of the processes of each name */
};

void process_groups_find(struct process_groups *groups, const struct profile *profile,
			 const window_entry_vec *entries);
void process_groups_deinit(struct process_groups *groups);

/* How many processes share the row of that context, which its `comm` then selects; or 0. */
uint32_t process_groups_merged(const struct process_groups *groups, uint32_t context);
