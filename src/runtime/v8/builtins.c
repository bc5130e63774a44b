#include "runtime/v8/builtins.h"

#include "base/ranges.h"
#include "base/text.h"

#define NAME_PREFIX "Builtins_"

enum {
	MOST_BUILTINS = 4096,
	LARGEST_BLOB = 16 * MIB,
	CODE_ALIGNMENT = 32,
	LONGEST_NAME = 128,
	NAME_STRIDE = 3 * V8_WORD,

	/*
	 * The blob's data has three hashes, and then a row of numbers for each builtin. The first
	 * two are its offset and its size, and how many follow depends on the version.
	 */
	FIRST_ROW = 3 * V8_WORD,
	SHORTEST_ROW = 2,
	LONGEST_ROW = 8,
};

static enum v8_role role_of(const char *name)
{
	if (text_after(name, "InterpreterEntryTrampoline"))
		return V8_ROLE_INTERPRETER;
	if (strstr(name, "InterpreterEnterAt"))
		return V8_ROLE_RESUMES;
	if (text_after(name, "DeoptimizationEntry"))
		return V8_ROLE_DEOPTIMISES;
	if (text_equal(name, "BaselineOutOfLinePrologue"))
		return V8_ROLE_PROLOGUE;
	return text_ends_with(name, "Handler") ? V8_ROLE_HANDLER : V8_ROLE_PLAIN;
}

/* Nothing gives the number of rows. With the right length, they cover the blob just once. */
static bool read_rows(struct v8_builtins *builtins, uint64_t row_length)
{
	const struct v8_layout *layout = builtins->objects->layout;
	CLEANUP(u64map_deinit) struct u64map starts = { 0 };
	uint64_t covered = 0;

	builtins->all.count = 0;
	for (uint64_t i = 0; i < MOST_BUILTINS; i++) {
		uint32_t row[2];

		memory_read(builtins->objects->memory,
			    layout->builtins.data + FIRST_ROW + i * row_length * sizeof *row, row,
			    sizeof row);
		if (row[0] % CODE_ALIGNMENT || (uint64_t)row[0] + row[1] > layout->builtins.size ||
		    u64map_get(&starts, row[0]))
			break;
		u64map_set(&starts, row[0], 1);
		vec_push(&builtins->all, (struct v8_builtin){ row[0], row[1] });
		covered += row[1];
	}
	return covered <= layout->builtins.size && covered > layout->builtins.size / 4 * 3;
}

static bool read_names(struct v8_builtins *builtins)
{
	struct process_memory *memory = builtins->objects->memory;
	uint64_t at = builtins->objects->layout->builtins.names;
	char symbol[LONGEST_NAME] = NAME_PREFIX, *name = symbol + strlen(NAME_PREFIX);

	vec_foreach(builtin, &builtins->all) {
		if (!memory_string(memory, memory_u64(memory, at), name,
				   sizeof symbol - strlen(NAME_PREFIX)))
			return false;
		builtin->named = script_function_create(symbol, "");
		builtin->role = role_of(name);
		at += NAME_STRIDE;
	}
	return true;
}

static bool read_tables(struct v8_builtins *builtins)
{
	uint64_t row_length = SHORTEST_ROW;

	if (builtins->objects->layout->builtins.size > LARGEST_BLOB)
		return false;
	while (row_length <= LONGEST_ROW && !read_rows(builtins, row_length))
		row_length++;
	if (row_length > LONGEST_ROW || !read_names(builtins))
		return false;
	vec_sort(&builtins->all, compare_starts);
	vec_foreach(builtin, &builtins->all)
		if (builtin->role == V8_ROLE_INTERPRETER)
			return true;
	return false;
}

bool v8_builtins_read(struct v8_builtins *builtins, struct error *error)
{
	struct v8_objects *objects = builtins->objects;

	/* If the process has just ended, there is nothing to report. */
	return read_tables(builtins) ||
	       (memory_read_now(objects->memory, objects->layout->file.data, &(char){ 0 }, 1) &&
		v8_layout_lacks(objects->layout, "v8::internal::Builtins", error));
}

struct v8_builtin *v8_builtin_at(const struct v8_builtins *builtins, uint64_t offset)
{
	size_t count = ranges_up_to(&builtins->all, offset);
	struct v8_builtin *builtin = count ? &builtins->all.items[count - 1] : NULL;

	return builtin && offset - builtin->start <= builtin->size ? builtin : NULL;
}

struct v8_builtin *v8_interpreter_of_size(const struct v8_builtins *builtins, uint32_t size)
{
	struct v8_builtin *found = NULL;

	/* Where there are two, the later one is the one for copying. */
	vec_foreach(builtin, &builtins->all)
		if (builtin->role == V8_ROLE_INTERPRETER && builtin->size == size)
			found = builtin;
	return found;
}

static void trace(struct v8_objects *objects, struct v8_builtin *builtin)
{
	auto_free void *bytes = memory_copy(
		objects->memory, objects->layout->builtins.code + builtin->start, builtin->size);

	builtin->is_traced = bytes;
	/* The prologue stands for its caller, whose return address lies beneath its own. */
	if (bytes)
		v8_rules_trace_function(&builtin->rules, cursor_over(bytes, builtin->size),
					builtin->role == V8_ROLE_PROLOGUE ? V8_WORD : 0);
}

struct v8_rule v8_builtin_rule(struct v8_builtins *builtins, struct v8_builtin *builtin,
			       uint64_t offset, bool is_return)
{
	static const struct v8_rule linked = { .kind = V8_RULE_LINKED };
	static const struct v8_rule unknown = { .kind = V8_RULE_UNKNOWN };

	if (builtin->role == V8_ROLE_DEOPTIMISES)
		return unknown;
	/* The deoptimiser makes frames that return to the start of a builtin. */
	if (builtin->role == V8_ROLE_RESUMES || (is_return && offset == builtin->start))
		return linked;
	/* Without a decoder: nearly every call is made with a frame. */
	if (!arch.decode_effect)
		return is_return ? linked : unknown;
	if (!builtin->is_traced)
		trace(builtins->objects, builtin);
	return builtin->is_traced ? v8_rule_at(&builtin->rules, offset - builtin->start - is_return)
				  : unknown;
}

void v8_builtins_deinit(struct v8_builtins *builtins)
{
	vec_foreach(builtin, &builtins->all) {
		free(builtin->named);
		vec_free(&builtin->rules);
	}
	vec_free(&builtins->all);
}
