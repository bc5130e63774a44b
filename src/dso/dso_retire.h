/*
 * The history can refer to any number of files that nothing maps any more, as on a machine that
 * builds and runs tests. Retiring one leaves it only the names and source places of the code that
 * has samples.
 */
#pragma once

#include "dso/dso.h"

/* About how much memory its tables take. */
size_t dso_bytes(const struct dso *dso);

/* All zeros is an empty one. */
struct retirement {
	struct u64map remains; /* DSO id → what it will keep */
};

/*
 * Chooses among the unmarked DSOs, sparing the most recently mapped up to `allowance` bytes. Those
 * retired before are chosen again, as some of their samples may have gone.
 */
void retirement_begin(struct retirement *retirement, const struct dso_set *set, size_t allowance);
void retirement_keep(struct retirement *retirement, const struct dso_set *set, uint32_t id,
		     uint64_t offset);

/* dso_set_sweep() must follow, after which a new map of such a file gets a new DSO. */
void retirement_finish(struct retirement *retirement, struct dso_set *set);

/* What is left of all that have been retired. */
size_t dso_set_retired_bytes(const struct dso_set *set);
