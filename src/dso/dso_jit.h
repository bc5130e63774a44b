/*
 * Offsets in a JIT's DSO. An address alone is not enough, as addresses are reused: an offset
 * holds the function that was there at the time, if one had been announced.
 */
#pragma once

#include "dso/dso.h"

/* The offset for code that thread `tid` ran at `time`. */
uint64_t dso_jit_offset(struct dso_set *set, struct dso *dso, pid_t tid, uint64_t address,
			uint64_t time);

uint64_t dso_jit_address(const struct dso *dso, uint64_t offset);

/* Whether the offset holds its function, so that what is learnt about it stays true. */
bool dso_jit_is_settled(uint64_t offset);

/* The function at an offset, or NULL. */
const struct jit_function *dso_jit_function(const struct dso *dso, uint64_t offset);

/* The whole function at an offset: from the jitdump file, or the process if it still has it. */
bool dso_jit_read_function(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes);

/* Looks for names that have been announced since, and asks a JVM for them if that is allowed. */
void dso_jit_refresh(struct dso_set *set, struct dso *dso);
