/*
 * Finds a piece of code on V8's heap, which is bytecode or machine code of any tier, and reads what
 * it is and whose. That is cheap enough to repeat after each collection. Nothing here proves that
 * the code is what a sample ran; code_cache.h does that.
 */
#pragma once

#include "runtime/v8/owners.h"

enum v8_code_kind {
	V8_CODE_BYTECODE,
	V8_CODE_BASELINE,
	V8_CODE_MAGLEV,
	V8_CODE_TURBOFAN,
	/* These belong to no function. */
	V8_CODE_REGEXP,
	V8_CODE_BUILTIN, /* a copy of the interpreter's entry */
	V8_CODE_WRAPPER, /* between JavaScript and WebAssembly */
};

struct v8_code_head {
	enum v8_code_kind kind;
	uint64_t start; /* of machine code; for bytecode, the object */
	uint32_t size;
	uint64_t identity; /* it differs for any code that would be described differently */
	struct v8_function *function;
	/* Objects, which are valid only until the heap's next collection. */
	uint64_t shared, bytecode, deopt_data, positions, baseline_table, relocations;
};

/* Where code is read from, and what its frame says about it. */
struct v8_code_source {
	struct v8_objects *objects;
	struct v8_functions *functions;
	struct v8_heap *heap;
	struct v8_clues clues;
};

/* The page that would hold machine code at that address. */
bool v8_code_page(struct v8_objects *objects, uint64_t address, struct v8_page *page);

/* The nearest object with machine code that starts before that address, or 0. It may be dead. */
uint64_t v8_code_before(struct v8_objects *objects, const struct v8_page *page, uint64_t address);

/* The object is bytecode or one that v8_code_before() found. */
bool v8_code_read_head(const struct v8_code_source *source, uint64_t object,
		       struct v8_code_head *head);

/* The elements of optimised code's deoptimisation data, from the optimisation's id on. */
enum v8_deopt_element {
	V8_DEOPT_ID,
	V8_DEOPT_SHARED,
	V8_DEOPT_INLININGS,
	V8_DEOPT_EXIT_START,
	V8_DEOPT_EAGER_COUNT,
	V8_DEOPT_LAZY_COUNT,
	V8_DEOPT_ENTRIES,
};

static inline uint64_t v8_deopt_element(struct v8_objects *objects, const struct v8_code_head *head,
					enum v8_deopt_element element)
{
	return v8_element(objects, head->deopt_data,
			  objects->layout->deopt.optimisation_id + (int)element);
}
