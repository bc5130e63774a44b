/* Turns excerpts into the parts of one file. It does no input or output. */
#pragma once

#include "store/block.h"
#include "store/excerpt.h"
#include "store/part.h"

#define BLOCK_LENGTH (10 * MINUTE)

enum {
	SUMMARY_CELLS = 1500
};

struct packer {
	struct names names; /* of the whole file */

	/* The open block. */
	uint32_t block, parts;
	struct profile tables;
	stored_slice_vec slices;
	struct outline outline;
	struct block_marks marks;               /* of the last piece */
	uint32_t names_of_block, names_of_part; /* the first ids that were new in these */
};

void packer_init(struct packer *packer);
void packer_deinit(struct packer *packer);

/* Whether that slice needs a new block: it is in the next multiple of `length`, out of order, or of
 * other events. */
bool packer_block_is_over(const struct packer *packer, const struct slice *next, uint64_t length);

/* Moves the slice, which is one of the excerpt's, into the open block. */
void packer_add(struct packer *packer, const struct excerpt *excerpt, struct stored_slice *stored);

/* Both need a slice that has been added, and return a compressed part. */

/* What has been added since the last piece. */
struct part packer_take_piece(struct packer *packer);
struct part packer_end_block(struct packer *packer);
