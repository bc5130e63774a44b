/* Where a JVM keeps things, as its gHotSpotVMStructs and gHotSpotVMTypes tables say. */
#pragma once

#include "runtime/vm/reader.h"

/* The offset of a member that this version lacks. */
#define ABSENT UINT64_MAX

/* Each is a member's offset, a structure's size or, if its name ends in _at, an address. */
struct jvm_layout {
	uint64_t release_at, interpreter_at, call_stub_return_at, thread_count_at;
	uint64_t heap_at, heaps_at, java_heap_at; /* Java 8 has one code heap, later ones a list */
	uint64_t jstat_header_at;
	uint64_t list_length, list_items, collections;
	uint64_t stubs_start, stubs_end, codelet_size, codelet_description;
	struct {
		uint64_t memory, segment_map, segment_shift, size;
		uint64_t space_start, space_end;
		uint64_t block_is_used, block_size;
	} heap;
	struct {
		uint64_t name, size, frame_size, frame_complete, data_offset;
		uint64_t code_offset, code_start;
		uint64_t mutable_data, mutable_size, relocation_size;
		bool frame_complete_is_short;
	} blob;
	struct {
		uint64_t method, compile_id, level, stub_offset, exception_offset,
			original_pc_offset;
		uint64_t deopt_offset, deopt_start, handle_deopt_offset, handle_deopt_start;
		uint64_t metadata_offset, scopes_offset, scopes_start;
		uint64_t pcs_offset, dependencies_offset, immutable_data, immutable_size;
		uint64_t pc_size, pc_offset, pc_scope;
	} nmethod;
	struct {
		uint64_t constant_part, header_size, size, flags, code_size;
		uint64_t pool, name_index, signature_index;
	} method;
	struct {
		uint64_t pool_size, pool_length, pool_holder, pool_source_index;
		uint64_t name, state, source_index, methods, methods_items;
		uint64_t symbol_length, symbol_text;
	} klass;

	char release[64];
	int version; /* of Java: 8, 11, 17 ... */
};

/* Fails as open() of a reader does. */
bool jvm_layout_read(struct jvm_layout *layout, struct vm_target *target, struct error *error);
