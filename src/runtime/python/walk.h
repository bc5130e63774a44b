/* The walker of CPython's frames (interpreter/script_walk.h), and what it needs to know. */
#pragma once

#include "runtime/interpreter/script_walk.h"

/* Offsets and sizes in bytes. tools/layouts/python.c says which member of CPython's each one is. */
struct python_layout {
	uint16_t version; /* as 311 */
	uint8_t is_free_threaded;
	/* From 3.13 on, the start of _PyRuntime states these; before that, they are constants. */
	uint16_t states_free_threaded, states_interpreters, states_next, states_threads;
	uint32_t runtime_interpreters, interpreter_next, interpreter_threads;

	uint16_t thread_next, thread_id, thread_frame, thread_stack_top, thread_stack_limit;
	uint8_t cframe_frame, cframe_previous;
	uint8_t frame_size, frame_previous, frame_code, frame_instruction, frame_copy;
	uint8_t frame_mark, entry_mark; /* a byte, and its value where a run begins */
	uint8_t code_size, code_name, code_file, code_first_line, code_lines;
	uint8_t code_first_traceable, code_copies, copies_items;
	uint8_t code_flags;
	uint16_t generator_flags;
	uint8_t object_length, bytes_data;
	uint8_t string_length, string_state, ascii_data, other_data;
	uint8_t width_bit, compact_bit, ascii_bit;
};

struct python_settings {
	uint64_t runtime; /* the address of _PyRuntime */
	struct python_layout layout;
};

/* A frame's position is the offset of its instruction in bytes. */
WALK_ENTRY int python_walk(struct script_walk *walk);
