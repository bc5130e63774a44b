/* The walker of PHP's frames (interpreter/script_walk.h), and what it needs to know. */
#pragma once

#include "runtime/interpreter/script_walk.h"

/* Offsets and sizes in bytes. tools/layouts/php.c says which member of PHP's each one is. */
struct php_layout {
	uint16_t version; /* as 802 */
	uint32_t api;     /* the number by which PHP itself tells whether a module fits it */
	uint16_t globals_call;

	uint8_t call_size, call_instruction, call_function, call_object, call_flags, call_previous;
	uint32_t top_flag; /* of a call that was made from C */
	uint8_t generator_call, generator_delegate, generator_stand_in;
	uint8_t internal_type, user_type, eval_type;
	uint8_t function_name, function_class, function_handler, internal_size;
	uint8_t function_code, function_length, function_file, function_first_line, function_size;
	uint8_t instruction_size, instruction_line;
	uint8_t class_name;
	uint8_t string_flags, string_type, string_length, string_data;
};

struct php_settings {
	uint64_t globals; /* the address of executor_globals */
	struct php_layout layout;
};

/* A frame's position is its line. */
WALK_ENTRY int php_walk(struct script_walk *walk);
