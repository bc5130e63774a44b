/*
 * Lays out a flame graph for an image, which cannot be zoomed or scrolled. The graph hangs from its
 * root, with the processes below that if there are several. To keep the image small, the narrowest
 * frames are left out, and in a deep graph the chains that do not branch are folded.
 */
#pragma once

#include "api/result.h"

enum box_kind {
	BOX_ALL,
	BOX_PROCESS,
	BOX_FRAME,
	BOX_FOLD,  /* stands for frames that call each other in turn */
	BOX_DEEPER /* stands for all that lies below the last level */
};

struct box {
	enum box_kind kind;
	unsigned level;
	uint64_t start; /* the weight to its left */
	struct amount amount;
	const struct row *first, *last; /* they differ only in a fold; the root has neither */
};

struct flame_layout {
	VEC(struct box) boxes; /* the first is the root, unless there are no samples */
	unsigned levels;
	uint64_t least_weight; /* of a box; 0 if no frame was left out */
};

/*
 * The result is a top-down tree, ordered by total. A box takes at least one of `columns` equal
 * parts of the width.
 */
struct flame_layout flame_lay_out(const struct result *result, unsigned columns);
