#include "runtime/ruby/objects.h"

enum {
	RUBY_OBJECT_SIZE = 40, /* the least that any has */
	RUBY_SYMBOLS_IN_GROUP = 512,
	RUBY_MOST_VARIABLES = 256, /* of a class */
};

struct ruby_table_entry {
	uint64_t hash, key, value;
};

/* Loads an object, and returns its type or 0. */
WALK_INLINE uint8_t ruby_load(struct script_walk *walk, uint64_t value)
{
	return ruby_is_object(value) && walk_load_ahead(walk, value, RUBY_OBJECT_SIZE)
		       ? block_u8(walk, 0) & ruby_layout(walk)->type_mask
		       : 0;
}

uint64_t ruby_array_item(struct script_walk *walk, uint64_t array, uint64_t index)
{
	if (!walk)
		return 0;
	const struct ruby_layout *layout = ruby_layout(walk);

	if (ruby_load(walk, array) != layout->array_type)
		return walk_fail(walk);
	uint64_t items = block_u64(walk, 0) & layout->array_inline_flag
				 ? array + layout->array_inline
				 : block_u64(walk, layout->array_pointer);

	return walk_word(walk, items + 8 * index);
}

int ruby_add_string(struct script_walk *walk, uint32_t part, uint64_t string)
{
	if (!walk)
		return false;
	const struct ruby_layout *layout = ruby_layout(walk);

	if (ruby_load(walk, string) != layout->string_type)
		return walk_fail(walk);
	uint64_t flags = block_u64(walk, 0), length = block_u64(walk, layout->string_length);

	if (flags & layout->string_on_heap_flag)
		return walk_add_text(walk, part, block_u64(walk, layout->string_pointer), length,
				     1);
	if (layout->inline_length_mask)
		length = (flags & layout->inline_length_mask) >> layout->inline_length_shift;
	return walk_add_text(walk, part, string + layout->string_inline, length, 1);
}

uint64_t ruby_symbol(struct script_walk *walk, uint64_t serial, uint32_t part)
{
	if (!walk)
		return 0;
	uint64_t groups = walk_word(walk, ruby_settings(walk)->symbols);
	uint64_t group = ruby_array_item(walk, groups, serial / RUBY_SYMBOLS_IN_GROUP);

	return ruby_array_item(walk, group, serial % RUBY_SYMBOLS_IN_GROUP * 2 + part);
}

/* In 3.1 the variables of a class are in a hash table, whose entries are in order of age. */
WALK_STEP uint64_t ruby_variable_in_table(struct script_walk *walk, uint64_t class, uint64_t id)
{
	if (!walk)
		return 0;
	const struct ruby_layout *layout = ruby_layout(walk);
	uint64_t extension = walk_word(walk, class + layout->class_extension);
	uint64_t table = walk_word(walk, extension + layout->class_variables);

	if (!table)
		return 0;
	uint64_t count = walk_word(walk, table + layout->table_count);
	uint64_t entry = walk_word(walk, table + layout->table_entries);

	for (int i = 0; i < RUBY_MOST_VARIABLES && (uint64_t)i < count; i++) {
		if (walk_word(walk, entry + __builtin_offsetof(struct ruby_table_entry, key)) == id)
			return walk_word(
				walk, entry + __builtin_offsetof(struct ruby_table_entry, value));
		entry += sizeof(struct ruby_table_entry);
	}
	return 0;
}

/* In 3.2 they are in an array, and each of a chain of shapes gives the index of one. */
WALK_STEP uint64_t ruby_variable_by_shape(struct script_walk *walk, uint64_t class, uint64_t id)
{
	if (!walk)
		return 0;
	const struct ruby_layout *layout = ruby_layout(walk);
	uint64_t shape = walk_word(walk, class) >> layout->shape_shift;

	for (int i = 0; i < RUBY_MOST_VARIABLES && shape != UINT32_MAX; i++) {
		if (!walk_load(walk, ruby_settings(walk)->shapes + shape * layout->shape_size,
			       layout->shape_size))
			break;
		uint64_t index = block_u32(walk, layout->shape_count) - 1;

		if (block_u64(walk, layout->shape_name) == id)
			return walk_word(walk, walk_word(walk, class + layout->class_variables) +
						       8 * index);
		shape = block_u32(walk, layout->shape_parent);
	}
	return 0;
}

WALK_INLINE uint64_t ruby_class_member(struct script_walk *walk, uint64_t class, uint8_t offset,
				       uint64_t id)
{
	if (offset)
		return walk_word(walk, class + offset);
	return ruby_layout(walk)->shape_size ? ruby_variable_by_shape(walk, class, id)
					     : ruby_variable_in_table(walk, class, id);
}

int ruby_add_class(struct script_walk *walk, uint64_t class)
{
	if (!walk)
		return false;
	const struct ruby_settings *settings = ruby_settings(walk);
	const struct ruby_layout *layout = &settings->layout;
	uint8_t type = ruby_load(walk, class);

	if (type == layout->class_type && block_u64(walk, 0) & layout->singleton_flag) {
		class = ruby_class_member(walk, class, layout->class_attached,
					  settings->attached_id);
		type = ruby_load(walk, class);
		walk->description.flags |= RUBY_OF_SINGLETON;
	}
	if (type != layout->class_type && type != layout->module_type)
		return false;
	uint64_t path = ruby_class_member(walk, class, layout->class_path, settings->path_id);

	return ruby_is_object(path) && ruby_add_string(walk, PART_CLASS, path);
}
