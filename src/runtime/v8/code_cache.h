/*
 * Keeps the code that has been read, and proves that it is what a sample ran.
 *
 * That follows epoch.h. But in two cases, having seen code before and after a sample is not enough:
 *
 * - Code that was dead when it was seen keeps its header, while other code comes and goes in the
 *   rest of it. So code that may have been dead must also have kept its bytes.
 * - Across two or more collections, code can leave its address to other code and come back. Such a
 *   sample also needs a witness: its frame's closure is old, and leads to the same function.
 */
#pragma once

#include "runtime/v8/framing.h"
#include "runtime/v8/source_map.h"

struct v8_code {
	struct v8_code_head head;
	struct v8_source_map map; /* if it has a function */
	v8_rule_vec rules;        /* unless it is bytecode */
};

struct v8_code_slot {
	uint64_t start;
	struct v8_cached_code *cached;
};

struct v8_code_cache {
	struct v8_functions *functions;
	VEC(struct v8_code_slot) machine_code; /* sorted, and without overlaps */
	struct u64map bytecode;                /* by object */
	struct u64map failures;                /* when each address was last tried in vain */
	size_t bytes;
	uint64_t paid_until; /* wall time that the reading so far has used up */
};

/* These return NULL if the code cannot be proven. It is valid until the next call. */
const struct v8_code *v8_machine_code_at(struct v8_code_cache *cache, const struct vm_frame *frame,
					 uint64_t address);
const struct v8_code *v8_bytecode_at(struct v8_code_cache *cache, const struct vm_frame *frame,
				     uint64_t object);

/* With all that it has read: functions, scripts and heaps. */
size_t v8_code_cache_bytes(const struct v8_code_cache *cache);
void v8_code_cache_forget(struct v8_code_cache *cache);
