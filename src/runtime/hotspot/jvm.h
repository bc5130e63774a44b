/* What is known about one JVM, which the files of its reader share. */
#pragma once

#include "base/u64map.h"
#include "runtime/hotspot/layout.h"
#include "runtime/vm/epoch.h"

/* The registers of x86-64 that HotSpot gives a meaning, by their DWARF numbers. */
enum {
	RAX = 0,
	RDX = 1,
	RBX = 3,
	RDI = 5,
	RBP = 6,
	RSP = 7,
	R11 = 11,
	R13 = 13,
	RIP = 16,
};

#define WORD UINT64_C(8)

/* One of the parts of the code cache. */
struct code_heap {
	uint64_t address; /* of its CodeHeap */
	uint64_t start, end;
	uint64_t segment_map;
	unsigned segment_shift;
};

struct blob_entry {
	uint64_t start, end;
	struct blob *blob;
};

struct jvm {
	struct vm_reader base;
	struct process_memory *memory;
	struct jvm_layout layout;
	VEC(struct code_heap) heaps;
	uint64_t call_stub_return;
	bool links_frames;       /* -XX:+PreserveFramePointer */
	bool describes_all_code; /* -XX:+DebugNonSafepoints */

	struct epoch epoch;       /* in which neither code nor methods are freed */
	struct epoch class_epoch; /* in which no class is unloaded or redefined */
	/* Where unloading.c reads its counters. Each is 0 if this JVM has none such. */
	struct {
		uint64_t markings, sweeps, unloadings, classes, collections;
		uint64_t redefinitions, has_redefined, newest_methods;
	} counters;

	uint64_t interpreter_start, interpreter_end;
	VEC(struct codelet) codelets;
	struct script_function *interpreter; /* its name, for where no method is known */
	uint64_t stub_list_at, first_stub;
	VEC(struct named_stub) stubs;

	VEC(struct blob_entry) blobs; /* in order, and none overlaps another */
	size_t copied_bytes;          /* of those */
	struct u64map methods;        /* by address */
	struct u64map functions;      /* by hash */
};

/* NULL for an address outside the code cache. */
static inline const struct code_heap *jvm_heap_of(const struct jvm *jvm, uint64_t address)
{
	vec_foreach(heap, &jvm->heaps)
		if (address - heap->start < heap->end - heap->start)
			return heap;
	return NULL;
}

static inline bool jvm_interprets_at(const struct jvm *jvm, uint64_t address)
{
	return address - jvm->interpreter_start < jvm->interpreter_end - jvm->interpreter_start;
}

/* Such a frame is found by its frame pointer, so any stack pointer inside of it will do. */
static inline bool jvm_goes_by_link_at(const struct jvm *jvm, uint64_t return_address)
{
	return jvm_interprets_at(jvm, return_address) || return_address == jvm->call_stub_return;
}

/* The function lasts until the caches are emptied. */
const struct script_function *jvm_function(struct jvm *jvm, const char *name, const char *file);

/* Ends a step with the registers of the caller. */
void jvm_step_to(struct vm_step *step, uint64_t pc, uint64_t sp, uint64_t fp);
