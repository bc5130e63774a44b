#include "runtime/ruby/tables.h"

#include "base/number.h"

enum {
	MOST_VARIABLE_BYTES = 4 * MIB,
	NAMES_AFTER_COUNT = 16, /* in the table of symbols */
	MOST_SYMBOLS = 1 << 26,
	MOST_EARLY_SYMBOLS = 1024,
	SEARCHED_OF_VM = 4 * KIB,
	STATIC_SYMBOL_SHIFT = 8, /* of its id in its value */
};

static struct ruby_settings *settings_of(struct script_walk *walk)
{
	return (void *)walk->settings.own;
}

static bool symbol_is(struct script_walk *walk, uint64_t serial, const char *name)
{
	const struct description *read = &walk->description;

	walk_begin(walk);
	walk_begin_description(walk, 0, 0);
	return ruby_add_string(walk, PART_NAME, ruby_symbol(walk, serial, RUBY_NAME)) &&
	       read->parts[PART_NAME].size == strlen(name) &&
	       memcmp(read->bytes, name, strlen(name)) == 0;
}

/* The table starts with the number of its symbols. An operator's number is its character. */
static bool find_symbols(struct vm_target *target, struct script_walk *walk)
{
	uint64_t start = roundup(target->variables.start, sizeof start);
	uint64_t end = MIN(target->variables.end, start + MOST_VARIABLE_BYTES);

	for (uint64_t at = start; at + NAMES_AFTER_COUNT < end; at += sizeof at) {
		uint32_t count = memory_u32(&target->memory, at);

		settings_of(walk)->symbols = at + NAMES_AFTER_COUNT;
		if (count > MOST_EARLY_SYMBOLS && count < MOST_SYMBOLS &&
		    symbol_is(walk, '+', "+") && symbol_is(walk, '%', "%"))
			return true;
	}
	return false;
}

/* Of a symbol that Ruby makes as it starts; or 0. */
static uint64_t find_id(struct script_walk *walk, const char *name)
{
	for (uint64_t serial = ruby_layout(walk)->last_operator + 1; serial < MOST_EARLY_SYMBOLS;
	     serial++)
		if (symbol_is(walk, serial, name))
			return ruby_symbol(walk, serial, RUBY_SYMBOL) >> STATIC_SYMBOL_SHIFT;
	return 0;
}

/* The VM has the array of shapes and, next to that, the root, which is its first item. */
static uint64_t find_shapes(struct vm_target *target, const struct ruby_layout *layout)
{
	struct process_memory *memory = &target->memory;
	uint64_t vm = memory_u64(memory, vm_symbol(target, "ruby_current_vm_ptr"));

	for (uint64_t at = vm; vm && at < vm + SEARCHED_OF_VM; at += sizeof at) {
		uint64_t shapes = memory_u64(memory, at);

		if (shapes && shapes == memory_u64(memory, at + sizeof at) &&
		    memory_u32(memory, shapes + layout->shape_parent) == UINT32_MAX &&
		    !memory_u64(memory, shapes + layout->shape_name))
			return shapes;
	}
	return 0;
}

bool ruby_find_tables(struct vm_target *target, struct script_walk *walk)
{
	struct ruby_settings *settings = settings_of(walk);

	if (!find_symbols(target, walk))
		return false;
	if (settings->layout.class_path)
		return true;
	settings->path_id = find_id(walk, "__classpath__");
	settings->attached_id = find_id(walk, "__attached__");
	if (settings->layout.shape_size)
		settings->shapes = find_shapes(target, &settings->layout);
	return settings->path_id && settings->attached_id &&
	       (settings->shapes || !settings->layout.shape_size);
}
