/*
 * Copies the keys of cells from one set of tables to another, with just the stacks, contexts and
 * strings that they refer to. Every way into and out of a store goes through this. On the store's
 * side a location is the id of a site (sites.h).
 */
#pragma once

#include "profile/profile.h"
#include "store/names.h"

/* Each is indexed by id. */
struct key_tables {
	const struct stack_node *stacks;
	const struct context *contexts;
	const struct wait_details *wait_details;
	char *const *strings;
};

/* They are valid until the profile's tables grow. */
struct key_tables key_tables_of(const struct profile *profile);

struct key_copier {
	struct key_tables from;
	struct profile *to;
	/* NULL if locations keep their ids. It is called once for each that is of code. */
	uint32_t (*copy_location)(struct key_copier *copier, uint32_t id, bool is_data);
	void *context;
	uint64_t run; /* if not 0, it is mixed into serials, to tell them from another run's */
	bool appends_stacks; /* with interner_append() */

	id_vec locations, stacks, contexts; /* the copies, by id */
};

void key_copier_deinit(struct key_copier *copier);

/* Changes the cells in place. */
void key_copier_copy(struct key_copier *copier, struct slice *slice);
