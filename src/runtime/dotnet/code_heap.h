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

enum heap_finding {
	NO_METHOD,    /* or a read failed */
	OTHER_METHOD, /* the nearest one ends before the address */
	THE_METHOD,
};

/* Looks for the method that holds the address. It reads nothing below `lowest`. */
enum heap_finding code_heap_find(struct process_memory *memory, uint64_t lowest, uint64_t address,
				 struct heap_function *found);

/* Whether a method can be recognised near the start of the heap. */
bool code_heap_starts_with_method(struct process_memory *memory, uint64_t start);
