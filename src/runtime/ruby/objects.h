/* Ruby's layout, and the reading of its strings, arrays, symbols and classes during a walk. */
#pragma once

#include "runtime/interpreter/script_walk.h"

/* Offsets and sizes in bytes. tools/layouts/ruby.c says which member of Ruby's each one is. */
struct ruby_layout {
	uint16_t version; /* as 304 */
	uint8_t context_stack, context_stack_size, context_frame, context_thread, thread_context;
	uint8_t frame_size, frame_pc, frame_sequence, frame_environment;
	uint32_t kind_mask, c_method_kind, eval_kind, dummy_kind;
	uint16_t finish_flag, block_method_flag, c_frame_flag, local_flag;

	uint32_t internal_mask, method_type, variables_type, shared_mask;
	uint8_t variables_method, method_size, method_definition, method_owner;
	uint8_t definition_size, definition_function, definition_name, definition_serial;
	uint8_t sequence_body, body_size, body_length, body_code, body_path, body_label;
	uint8_t body_first_line, first_line_shift;
	uint8_t body_lines, body_line_count, body_line_index, line_size;

	uint8_t type_mask, string_type, array_type, class_type, module_type;
	uint32_t string_on_heap_flag, inline_length_mask, array_inline_flag, singleton_flag;
	uint8_t string_pointer, string_inline, string_length, inline_length_shift;
	uint8_t array_pointer, array_inline;
	uint16_t last_operator; /* an id up to this one is its own serial number */

	/* A class's name is a member from 3.3 on. Before, it is among its instance variables. */
	uint8_t class_path, class_attached;
	uint8_t class_variables;
	uint8_t shape_shift, shape_size, shape_name, shape_count, shape_parent; /* 3.2 */
	uint8_t class_extension, table_count, table_entries;                    /* 3.1 */
};

struct ruby_settings {
	uint64_t symbols; /* where the table of symbols has its array of names */
	/*
	 * Up to 3.2: the ids of two instance variables of a class, and in 3.2 the array of shapes.
	 */
	uint64_t path_id, attached_id, shapes;
	struct ruby_layout layout;
};

WALK_INLINE const struct ruby_settings *ruby_settings(const struct script_walk *walk)
{
	return (const void *)walk->settings.own;
}

WALK_INLINE const struct ruby_layout *ruby_layout(const struct script_walk *walk)
{
	return &ruby_settings(walk)->layout;
}

/* Whether a value is the address of an object, and not nil, a number or the like. */
WALK_INLINE bool ruby_is_object(uint64_t value)
{
	return value >= 4096 && value % 8 == 0;
}

/* The index must be within the array. Returns 0, and fails, if it is no array. */
WALK_API uint64_t ruby_array_item(struct script_walk *walk, uint64_t array, uint64_t index);

WALK_API int ruby_add_string(struct script_walk *walk, uint32_t part, uint64_t string);

enum ruby_symbol_part {
	RUBY_NAME,
	RUBY_SYMBOL,
};

/* What the table of symbols has for that serial number: a string, or the symbol itself. */
WALK_API uint64_t ruby_symbol(struct script_walk *walk, uint64_t serial, uint32_t part);

enum {
	RUBY_SERIAL_SHIFT = 4 /* of an id that is no operator's */
};

enum ruby_description_flags {
	RUBY_OF_SINGLETON = 1, /* the method is the class's own, and not its instances' */
	RUBY_IS_METHOD = 2,    /* the code is a block, but was called as the method */
};

/* Adds the name of a class as PART_CLASS, if it has one, and sets RUBY_OF_SINGLETON. */
WALK_API int ruby_add_class(struct script_walk *walk, uint64_t class);
