/*
 * The managed functions of a process that frames have been seen in, by address. A function is a
 * method without its funclets, or one funclet. Each is read when it is first needed.
 */
#pragma once

#include "base/u64map.h"
#include "runtime/dotnet/regions.h"

enum function_kind {
	FUNCTION_STUB, /* one address of code that has no unwind information */
	FUNCTION_COMPILED,
	FUNCTION_PRECOMPILED,
};

struct function {
	uint64_t start;
	uint32_t size;
	uint8_t kind;
	bool links;      /* it joins the chain of frame pointers */
	bool is_dynamic; /* see struct heap_function */
	uint64_t identity;
	uint64_t seen_from, seen_until; /* it was at this address at both times */
	uint8_t *code;                  /* NULL until it is asked for */
	struct script_function *name;   /* NULL if only the perf map can tell */
	uint8_t unwind_info[];
};

struct function_entry {
	uint64_t start;
	struct function *function;
};

/* Set the first member, and leave the rest zero. */
struct functions {
	struct vm_target *target;
	struct regions regions;
	VEC(struct function_entry) sorted;
	VEC(struct function *) replaced; /* which a caller may still hold */
	struct u64map reused_areas;      /* in which a function has been seen replaced */
	struct u64map images;            /* a struct image_names for each base */
	bool has_found_method;           /* in a heap, so this version's headers are understood */
	uint64_t probed_maps_of; /* the `read_at` of the regions that were last searched for one */
	size_t bytes;
};

/*
 * NULL if the address is not in managed code, or if a read failed. Functions last until
 * functions_release(). If the address was sure to hold code at `sampled_at`, and none is known
 * there, the maps are read again; else give 0.
 */
struct function *functions_find(struct functions *functions, uint64_t address, uint64_t sampled_at);

/* The function that is at the address now; or still this one if that cannot be read. */
struct function *functions_check(struct functions *functions, struct function *function,
				 uint64_t address);

/* Whether other code may have had its address, or may get it. */
bool functions_may_replace(const struct functions *functions, const struct function *function);

/* All of its bytes, or NULL. */
const uint8_t *functions_code(struct functions *functions, struct function *function);

/* Frees those that have been replaced. */
void functions_release(struct functions *functions);

/* Drops all that it has read. It can be used again. */
void functions_clear(struct functions *functions);
