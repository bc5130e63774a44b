/*
 * Turns the rows of a result into the lines that a table or a flame graph shows. Real stacks are
 * deeper than a screen is high, and most of their frames only pass the time on to one callee. A
 * chain of such frames is folded into one line, which hides the thin branches that leave it.
 */
#pragma once

#include "ui/state.h"

struct tree_line {
	const struct row *row; /* of a chain, its first frame */
	uint32_t depth;        /* in lines, below the root */
	uint32_t chain_length; /* in frames; 0 unless it is a folded chain */
};

/* All zeros is an empty one. It points into the result that it was built from. */
struct tree_lines {
	VEC(struct tree_line) lines; /* in depth-first order */
	const struct row *rows;
	VEC(uint32_t) main_child; /* by row: the index of its heaviest child, or 0 */
	struct u64map unfolded;   /* the ids of the rows whose chains the user has unfolded */
};

struct tree_lines_request {
	const struct row *root; /* only its subtree is wanted; or NULL */
	const char *highlight;  /* the functions that have this text all get lines; or NULL */
	bool folds_chains;
};

/* Reads ui->result. The row at the cursor, and those that a search has found, stay in sight. */
void tree_lines_build(struct tree_lines *tree, const struct ui *ui,
		      struct tree_lines_request request);
void tree_lines_deinit(struct tree_lines *tree);

/* Takes effect when the lines are next built. */
void tree_lines_unfold_chain(struct tree_lines *tree, const struct tree_line *line);

/* The line that the heaviest calls lead down to, before they spread thinly; or NULL. */
const struct tree_line *tree_lines_find_hot(const struct tree_lines *tree);

/*
 * Appends the names of a chain, such as "_start › (9 more) › serve › parse ×3". Those that say
 * most stay: the innermost ones.
 */
void tree_lines_label_chain(struct buffer *out, const struct tree_lines *tree, const struct ui *ui,
			    const struct tree_line *line, int columns);
