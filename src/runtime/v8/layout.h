/*
 * Where one build of V8 keeps the fields that the reader needs.
 *
 * Most offsets and type numbers come from the v8dbg_* constants that node exports. Those that it
 * lacks follow from a neighbouring field or from the version. A few private variables are found
 * through the machine code of a function that uses them, as stripped files export only that.
 */
#pragma once

#include "runtime/vm/reader.h"

/* A version as one number that can be compared. */
#define V8_VERSION(major, minor) ((major)*100 + (minor))

enum {
	MOST_BYTECODES = 256,
	OPERAND_SCALES = 3,
};

/* Offsets are in bytes from the start of an object, or from the frame pointer. */
struct v8_layout {
	int version;
	char version_text[48];

	struct {
		int first_nonstring, map, shared, scope_info, script, bytecode, interpreter_data,
			feedback_vector, debug_info, code;
		int instructions; /* of the objects on code pages; in old versions that is `code` */
	} types;
	struct {
		int bytecode, bytecode_offset, wasm_marker;
	} frame;
	struct {
		int shared;
	} closure;
	struct {
		int data, scope_info, script, literal_id;
	} shared;
	struct {
		int first_variable; /* an index */
		bool has_fixed_position;
	} scope_info;
	struct {
		int source, name, line_offset, id, functions, source_url;
	} script;
	struct {
		int positions, start;
	} bytecode;
	struct {
		int data, positions, flags, size, header_size, baseline_kind;
	} code;
	struct {
		int literals, optimisation_id; /* indices */
	} deopt;
	/* From the start of a Heap. */
	struct {
		int state, mark_compacts;
	} heap;
	/* Addresses in the process. */
	struct {
		uint64_t start, data; /* all of its code lies between */
	} file;
	struct {
		uint64_t code, data, names;
		uint32_t size;
		bool has_symbols;
	} builtins;
	/* By operand scale and bytecode. All zeros if they are unknown. */
	uint8_t bytecode_sizes[OPERAND_SCALES][MOST_BYTECODES];
};

/* The starts of the names of the symbols that it needs. */
extern const char *const v8_layout_symbols[];

/* On false, `error` is as vm_reader_ops.open() leaves it. */
bool v8_layout_read(struct v8_layout *layout, struct vm_target *target, struct error *error);

/* Sets the error for a build that does not say where that is, and returns false. */
bool v8_layout_lacks(const struct v8_layout *layout, const char *what, struct error *error);
