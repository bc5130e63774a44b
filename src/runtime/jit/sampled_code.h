/*
 * The generated functions that samples refer to. An address alone does not say which function ran,
 * as a JIT reuses its addresses, so the offset of a sample takes one of three forms:
 *
 *   - a function's number and the distance into it, if one had been announced at the time;
 *   - the address, if none had: the first one that is announced there later counts;
 *   - the address, marked as doubtful, if nothing can tell which function it was.
 *
 * A function stays here for as long as the history has a sample of it, whatever the JIT has done.
 */
#pragma once

#include "runtime/jit/jit_code.h"

struct sampled_function {
	uint64_t start, size;
	uint64_t dumped_at;
	uint64_t number;
	const char *name;
	enum tier tier;
};

/* All zeros is an empty one. */
struct sampled_code {
	struct u64map functions; /* by number */
	struct u64map unnamed; /* each address of the second form → what is known of its function */
	uint64_t last_number;
	size_t bytes; /* of the functions */
};

/*
 * The offset for a sample. Unless `is_up_to_date`, announcements before that time may be missing.
 */
uint64_t sampled_code_offset(struct sampled_code *sampled, struct jit_code *code, uint64_t address,
			     uint64_t time, bool is_up_to_date);

/* Whether the offset has the first form. */
bool sampled_offset_has_function(uint64_t offset);

/*
 * Finds the function and the address of an offset. An address that was never sampled, such as a
 * call's target, gets the function that was there at `time`.
 */
bool sampled_code_find(const struct sampled_code *sampled, const struct jit_code *code,
		       uint64_t offset, uint64_t time, struct sampled_function *function,
		       uint64_t *address);

/*
 * Gives the unnamed addresses the functions that have been announced for them. Call it before any
 * are dropped. `code` must have all that was announced before `polled_at`.
 */
void sampled_code_name_late(struct sampled_code *sampled, struct jit_code *code,
			    uint64_t polled_at);

/*
 * Takes back the functions that may have been announced after that time, from both tables. Their
 * samples have no name from then on. `code` must not be added to or pruned afterwards.
 */
void sampled_code_disown(struct sampled_code *sampled, struct jit_code *code, uint64_t time);

/* Forgets all that none of these offsets refers to. */
void sampled_code_keep_only(struct sampled_code *sampled, const struct u64map *offsets);

size_t sampled_code_bytes(const struct sampled_code *sampled);
void sampled_code_deinit(struct sampled_code *sampled);
