/*
 * Follows stacks frame by frame, for the trees of callers and callees. Those fan out widely, so all
 * stacks advance one level at a time, and a branch that is too small to show is not followed.
 */
#pragma once

#include "query/tree_builder.h"

/* These begin a walk of the present entry below `row`, which is 0 for the top of the tree. */
void walk_to_callers(struct tree_builder *builder, uint32_t row, uint32_t path);
/* `first` is an index in the builder's `frames`. */
void walk_to_callees(struct tree_builder *builder, uint32_t row, size_t first);

/* Finishes all walks that have begun. */
void follow_walks(struct tree_builder *builder, const struct result *result);
