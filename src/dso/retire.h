/*
 * The history can refer to any amount of code that nothing runs any more, as on a machine that
 * builds and tests, or under a JIT that compiles without end. This shrinks each such DSO to the
 * names and source positions of the code that still has samples.
 */
#pragma once

#include "dso/dso_set.h"

/* All zeros is an empty one. */
struct retirement {
	struct u64map
		offsets; /* the id of each chosen DSO → a struct u64map of those that it keeps */
};

/*
 * The DSOs that are in use must be marked, and no others. Of the rest, the most recently mapped
 * are spared up to `allowance` bytes. Those retired before are chosen again, as some of their
 * samples may have gone.
 */
void retirement_begin(struct retirement *retirement, const struct dso_set *set, size_t allowance);
void retirement_keep(struct retirement *retirement, struct location location);
/* dso_set_sweep() must follow. */
void retirement_finish(struct retirement *retirement, struct dso_set *set);

/* The memory that the DSOs hold only to name the history. */
size_t dso_set_history_bytes(const struct dso_set *set);
