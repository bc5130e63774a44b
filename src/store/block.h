/*
 * A block is some minutes of slices, with the stacks, contexts and strings that their cells refer
 * to. It needs nothing else but its file's names. It can be written a few slices at a time: each
 * piece holds what has been added to the tables since the one before.
 */
#pragma once

#include "store/stored_slice.h"

/* How many of each table's entries have been written. All zeros is none. */
struct block_marks {
	uint32_t strings, stacks, wait_details, contexts, slices;
};

/* Appends all that is beyond the marks, and moves them. No id of the tables may have been freed. */
void block_encode(const struct profile *tables, const stored_slice_vec *slices,
		  struct block_marks *marks, struct buffer *out);

/* Appends a whole block that has only what these slices need. It changes their cells. */
void block_encode_anew(struct key_tables tables, stored_slice_vec *slices, struct buffer *out);

/* One that has been read. All zeros is an empty one. */
struct block {
	string_vec strings;
	VEC(struct stack_node) stacks;
	VEC(struct wait_details) wait_details;
	VEC(struct context) contexts;
	stored_slice_vec slices;
	VEC(uint16_t) depths;    /* of the stacks */
	size_t cells, shortages; /* that were read */
	uint64_t weight;         /* of all cells */
};

void block_deinit(struct block *block);

/* About how much memory it took when it was read, apart from its texts. */
size_t block_bytes(const struct block *block);

/*
 * Adds the next piece, of a run that has that many events. If it fails, the slices from before are
 * still good, but no further piece is.
 */
bool block_decode(struct block *block, const struct buffer *piece, size_t events);

static inline struct key_tables block_tables(const struct block *block)
{
	return (struct key_tables){ block->stacks.items, block->contexts.items,
				    block->wait_details.items, block->strings.items };
}
