/*
 * Names the function that a SharedFunctionInfo, here called a shared info, describes.
 *
 * A shared info moves, so functions are kept by what stays: the heap, the script's id, and the
 * function's number in the script. V8 never uses such a key for a second function.
 *
 * What is read during a collection may be a mix of old and new. So new functions are provisional
 * until the caller has seen that there was none.
 */
#pragma once

#include "runtime/v8/heaps.h"
#include "runtime/v8/scripts.h"

struct v8_function {
	uint64_t key;
	struct script_function *named;
	const struct v8_script *script;
	size_t line_hint; /* for v8_script_place() */
};

struct v8_functions {
	struct v8_heaps *heaps;
	struct u64map functions, scripts; /* by key */
	VEC(uint64_t) new_functions, new_scripts;
	size_t bytes;
	uint64_t deadline; /* of the thread's CPU time, after which it reads no new script */
};

/* NULL unless it is a live shared info of a script. During a collection, only known ones. */
struct v8_function *v8_function_of(struct v8_functions *functions, struct v8_heap *heap,
				   uint64_t shared);

/* Keeps or frees the provisional functions. */
void v8_functions_confirm(struct v8_functions *functions);
void v8_functions_discard(struct v8_functions *functions);

/* Frees all functions. It can be used again. */
void v8_functions_forget(struct v8_functions *functions);
