/*
 * Finds the JIT's methods in their heap. The word before each one points to its header, which lists
 * the method and its funclets by their offsets from the heap's base, and the unwind information
 * follows the code. All of that must agree, so the nearest such word before an address can be
 * recognised without any of the runtime's own tables, whose layout changes with each version.
 */
#pragma once

#include "os/process_memory.h"
#include "runtime/dotnet/unwind_info.h"

struct heap_function {
	uint64_t base; /* of the offsets */
	struct runtime_function function;
	uint64_t identity; /* a hash that tells it from other code at the same address */
	bool is_dynamic;   /* a DynamicMethod, whose memory is reused once it is unreachable */
};

/* False if no method holds the address, or if a read failed. It reads nothing below `lowest`. */
bool code_heap_find(struct process_memory *memory, uint64_t lowest, uint64_t address,
		    struct heap_function *found);
