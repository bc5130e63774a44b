#include "elf/go_table.h"

#include "base/number.h"
#include "base/text.h"
#include "elf/go_module.h"
#include "elf/relocations.h"

enum {
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
	/* Places in a function's lists of further tables, and of data. */
	INLINE_TABLE = 2,
	INLINE_TREE = 3,
};

struct go_table {
	struct go_module module;
	void *bytes;
	uint8_t field_size; /* a field is a word of the function list */
	struct cursor parts[GO_PART_COUNT];
	/* The inline trees, which are not a part of the table. */
	void *trees;
	uint64_t trees_address, trees_size;
};

/* The function list has (start, offset of its data) pairs, and then the last function's end. */
static uint64_t function_list_field(const struct go_table *table, uint64_t field)
{
	struct cursor in = cursor_from(table->parts[GO_FUNCTIONS], field * table->field_size);

	return cursor_word(&in, table->field_size);
}

static uint64_t function_start(const struct go_table *table, uint64_t index)
{
	return table->module.code_base + function_list_field(table, 2 * index);
}

/* `data` is a function's list of data: of pointers before Go 1.18, and since then of offsets. */
static uint64_t inline_tree_address(const struct go_table *table, struct cursor data)
{
	size_t size = table->field_size;

	if (table->module.magic == GO_1_16)
		cursor_take(&data, (uintptr_t)data.at % size);
	cursor_take(&data, INLINE_TREE * size);
	uint64_t value = cursor_word(&data, size);

	return data.failed || value == UINT32_MAX ? 0 : table->module.data_base + value;
}

static bool read_function(const struct go_table *table, uint64_t index,
			  struct go_function *function)
{
	struct cursor in =
		cursor_from(table->parts[GO_FUNCTIONS], function_list_field(table, 2 * index + 1));

	*function = (struct go_function){ .start = function_start(table, index) };
	function->size = function_start(table, index + 1) - function->start;
	cursor_word(&in, table->field_size); /* its start again */
	struct cursor name = cursor_from(table->parts[GO_NAMES], cursor_u32(&in));

	function->name = cursor_string(&name);
	cursor_take(&in, 8); /* its arguments' size, and where deferred calls return */
	function->sp_table = cursor_u32(&in);
	function->file_table = cursor_u32(&in);
	function->line_table = cursor_u32(&in);
	uint64_t table_count = cursor_u32(&in);

	function->unit = cursor_u32(&in);
	cursor_take(&in, table->module.magic == GO_1_20 ? 5 : 1); /* its first line, and its kind */
	uint8_t flags = cursor_u8(&in);

	function->outermost =
		flags & FLAG_TOP_FRAME || text_equal(function->name, "runtime.goexit");
	function->switches_stack = flags & FLAG_WRITES_SP;
	cursor_u8(&in);
	uint8_t data_count = cursor_u8(&in);

	if (table_count > INLINE_TABLE && data_count > INLINE_TREE) {
		struct cursor entry = cursor_from(in, INLINE_TABLE * sizeof(uint32_t));

		function->inline_table = cursor_u32(&entry);
		function->inline_tree =
			inline_tree_address(table, cursor_from(in, table_count * sizeof(uint32_t)));
	}
	/* The external linker's C code lies between marker functions that have no tables. */
	return !in.failed && *function->name && function->sp_table;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->module.function_count;

	if (address < table->module.code_start || address >= table->module.code_end)
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (function_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return read_function(table, low, function);
}

/* Reads a table of values, which is a list of (change, instructions that it holds for). */
struct value_run {
	struct cursor in;
	int32_t value;
	uint64_t end; /* from the function's start */
};

static struct value_run values_at(const struct go_table *table, uint32_t offset)
{
	return (struct value_run){ offset ? cursor_from(table->parts[GO_VALUES], offset)
					  : cursor_over(NULL, 0),
				   -1 };
}

static bool next_run(const struct go_table *table, struct value_run *run)
{
	uint32_t change = (uint32_t)cursor_uleb128(&run->in);

	if (run->in.failed || (!change && run->end))
		return false;
	run->value = (int32_t)((uint32_t)run->value + (change & 1 ? ~(change >> 1) : change >> 1));
	run->end += cursor_uleb128(&run->in) * table->module.instruction_size;
	return true;
}

/* Negative if there is none. */
static int32_t look_up(const struct go_table *table, uint32_t offset, uint64_t distance)
{
	for (struct value_run run = values_at(table, offset); next_run(table, &run);)
		if (distance < run.end)
			return run.value;
	return -1;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *size)
{
	*size = look_up(table, function->sp_table, address - function->start);
	return *size >= 0;
}

const char *go_source_line(const struct go_table *table, const struct go_function *function,
			   uint64_t address, int32_t *line)
{
	int32_t file = look_up(table, function->file_table, address - function->start);
	int32_t found = look_up(table, function->line_table, address - function->start);

	if (file < 0 || found < 0)
		return NULL;
	struct cursor entry = cursor_from(table->parts[GO_UNITS],
					  4 * ((uint64_t)function->unit + (uint64_t)file));
	struct cursor name = cursor_from(table->parts[GO_FILES], cursor_u32(&entry));
	const char *path = cursor_string(&name);

	*line = found;
	return entry.failed || !*path ? NULL : path;
}

/* A function's inline tree is an array of calls, and its inline table has indexes into that. */
static uint64_t call_size(const struct go_table *table)
{
	return table->module.magic == GO_1_20 ? 16 : 20;
}

bool go_table_has_inlined_calls(const struct go_table *table)
{
	return table->trees;
}

const char *go_inlined_call(const struct go_table *table, const struct go_function *function,
			    uint64_t *address)
{
	int32_t index = look_up(table, function->inline_table, *address - function->start);

	if (index < 0 || !function->inline_tree)
		return NULL;
	struct cursor call = cursor_from(cursor_over(table->trees, table->trees_size),
					 function->inline_tree - table->trees_address +
						 (uint64_t)index * call_size(table));

	/* Its kind and, before Go 1.20, its parent, file and line. */
	cursor_take(&call, table->module.magic == GO_1_20 ? 4 : 12);
	uint32_t name_offset = cursor_u32(&call), distance = cursor_u32(&call);
	struct cursor name = cursor_from(table->parts[GO_NAMES], name_offset);

	/* A name starts after another's end, and a call comes after the one that it is in. */
	if (call.failed || !name.left || (name_offset && name.at[-1]) ||
	    distance >= function->size || look_up(table, function->inline_table, distance) >= index)
		return NULL;
	*address = function->start + distance;
	return cursor_string(&name);
}

static uint64_t inline_tree_end(const struct go_table *table, const struct go_function *function)
{
	int32_t last = 0;

	for (struct value_run run = values_at(table, function->inline_table);
	     next_run(table, &run);)
		last = MAX(last, run.value);
	return function->inline_tree + ((uint64_t)last + 1) * call_size(table);
}

static bool has_valid_inline_tree(const struct go_table *table, const struct go_function *function)
{
	struct value_run run = values_at(table, function->inline_table);

	for (uint64_t start = 0; next_run(table, &run); start = run.end)
		if (run.value >= 0)
			return go_inlined_call(table, function,
					       &(uint64_t){ function->start + start });
	return true;
}

/* A release may move the base of the trees within moduledata, so two of them are checked. */
static void load_inline_trees(struct go_table *table, const struct elf_file *file)
{
	struct go_function function, first = { .inline_tree = UINT64_MAX }, last = { 0 };

	for (uint64_t i = 0; i < table->module.function_count; i++) {
		if (!read_function(table, i, &function) || !function.inline_tree)
			continue;
		if (function.inline_tree < first.inline_tree)
			first = function;
		if (function.inline_tree > last.inline_tree)
			last = function;
	}
	const Elf_Data *trees =
		elf_file_data_at(file, first.inline_tree,
				 inline_tree_end(table, &last) - first.inline_tree, ELF_T_BYTE);

	if (!trees)
		return;
	table->trees = xcopy(trees->d_buf, trees->d_size);
	table->trees_address = first.inline_tree;
	table->trees_size = trees->d_size;
	if (has_valid_inline_tree(table, &first) && has_valid_inline_tree(table, &last))
		return;
	free(table->trees);
	table->trees = NULL;
	table->trees_size = 0;
}

struct go_table *go_table_load(const struct elf_file *file)
{
	struct go_module module;

	if (!go_module_find(file, &module))
		return NULL;
	struct go_table *table = xcalloc(1, sizeof *table);

	table->module = module;
	table->bytes = elf_copy_relocated(file, module.address, module.size);
	table->field_size = module.magic == GO_1_16 ? module.word_size : 4;
	for (size_t i = 0; i < GO_PART_COUNT; i++)
		table->parts[i] =
			cursor_from(cursor_over(table->bytes, module.size), module.parts[i]);
	/* The ends differ if a linker has put code of its own among the functions. */
	if (module.function_count >= table->parts[GO_FUNCTIONS].left / 2 / table->field_size ||
	    function_start(table, 0) != module.code_start ||
	    function_start(table, module.function_count) != module.code_end) {
		go_table_destroy(table);
		return NULL;
	}
	load_inline_trees(table, file);
	return table;
}

void go_table_destroy(struct go_table *table)
{
	if (!table)
		return;
	free(table->bytes);
	free(table->trees);
	free(table);
}

size_t go_table_bytes(const struct go_table *table)
{
	return table ? table->module.size + table->trees_size : 0;
}
