#include "runtime/v8/functions.h"

#include "base/clock.h"

#include <inttypes.h>

/* A ScopeInfo is a row of values, some of which are there only if its flags say so. */
enum {
	SCOPE_FLAGS = 0,
	SCOPE_LOCAL_COUNT = 2,
	SCOPE_FIXED_POSITION = 3,
	FEWEST_HASHED_LOCALS = 75, /* whose names are one hash table, and not a value each */

	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_FUNCTION_VARIABLE = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
};

enum {
	LONGEST_NAME = 256,
	MOST_BYTES = 32 * MIB,
	ENTRY_OVERHEAD = 160,
};

static uint64_t scope_value(struct v8_objects *objects, uint64_t scope, int64_t index)
{
	return v8_field(objects, scope, (index + 1) * V8_WORD);
}

/* An integer stands for no name. */
static bool add_name(struct v8_objects *objects, uint64_t value, struct buffer *name)
{
	return name->length || v8_is_integer(value) ||
	       v8_read_string(objects, value, LONGEST_NAME, name);
}

/* Reads a function's name, or else the one that V8 inferred for it, and where it starts. */
static bool read_scope(struct v8_objects *objects, uint64_t scope, struct buffer *name,
		       int32_t *position)
{
	const struct v8_layout *layout = objects->layout;

	if (!v8_has_type(objects, scope, layout->types.scope_info))
		return false;
	uint64_t word = scope_value(objects, scope, SCOPE_FLAGS);
	uint32_t flags = (uint32_t)(v8_is_integer(word) ? word >> 32 : word);
	int64_t locals = v8_integer(scope_value(objects, scope, SCOPE_LOCAL_COUNT));
	int64_t index = layout->scope_info.first_variable + locals +
			(locals < FEWEST_HASHED_LOCALS ? locals : 1) +
			!!(flags & HAS_CLASS_VARIABLE);

	if (flags & HAS_FUNCTION_VARIABLE) {
		if (!add_name(objects, scope_value(objects, scope, index), name))
			return false;
		index += 2;
	}
	if (flags & HAS_INFERRED_NAME) {
		uint64_t inferred = scope_value(objects, scope, index++);

		if (v8_is_string(objects, inferred) && !add_name(objects, inferred, name))
			return false;
	}
	word = scope_value(objects, scope,
			   layout->scope_info.has_fixed_position ? SCOPE_FIXED_POSITION : index);
	*position = v8_integer(word);
	return v8_is_integer(word);
}

/* It tells the function from its namesakes in the file. Scripts without one go by their source. */
static void describe_place(struct buffer *text, struct v8_function *function, int32_t position)
{
	const struct v8_script *script = function->script;
	struct v8_place place = v8_script_place(script, position, &function->line_hint);

	if (!*script->file)
		buffer_printf(text, "eval-%08" PRIx32 ":", script->source_hash);
	buffer_printf(text, "%" PRIu32 ":%" PRIu32, place.line,
		      place.line ? place.column : (uint32_t)position);
}

static size_t bytes_of(const struct v8_function *function)
{
	return sizeof *function + strlen(function->named->name) + strlen(function->named->file) +
	       ENTRY_OVERHEAD;
}

static const struct v8_script *find_script(struct v8_functions *functions, uint64_t key,
					   uint64_t object)
{
	struct v8_script *script = u64map_get_pointer(&functions->scripts, key);

	if (script || functions->bytes > MOST_BYTES ||
	    clock_read(CLOCK_THREAD_CPUTIME_ID) > functions->deadline)
		return script;
	script = v8_script_read(functions->heaps->objects, object);
	if (script) {
		u64map_set_pointer(&functions->scripts, key, script);
		vec_push(&functions->new_scripts, key);
		functions->bytes += v8_script_bytes(script) + ENTRY_OVERHEAD;
	}
	return script;
}

static struct v8_function *read_function(struct v8_functions *functions, uint64_t key,
					 uint64_t shared, const struct v8_script *script)
{
	struct v8_objects *objects = functions->heaps->objects;
	struct v8_function function = { key, .script = script };
	auto_buffer struct buffer name = { 0 }, place = { 0 };
	int32_t position;

	if (!read_scope(objects, v8_field(objects, shared, objects->layout->shared.scope_info),
			&name, &position))
		return NULL;
	describe_place(&place, &function, position);
	function.named = script_function_create_at(name.length ? name.bytes : "(anonymous)",
						   script->file, place.bytes);
	return xcopy(&function, sizeof function);
}

struct v8_function *v8_function_of(struct v8_functions *functions, struct v8_heap *heap,
				   uint64_t shared)
{
	struct v8_objects *objects = functions->heaps->objects;
	uint64_t object = v8_live_script_of(functions->heaps, heap, shared);

	if (!object)
		return NULL;
	int32_t id = v8_integer(v8_field(objects, object, objects->layout->script.id));
	uint64_t script_key = hash_mix(0, heap->serial << 32 | (uint32_t)id);
	uint64_t key = hash_mix(script_key, v8_function_number(objects, shared));
	struct v8_function *function = u64map_get_pointer(&functions->functions, key);

	if (function || v8_heap_is_collecting(heap))
		return function;
	const struct v8_script *script = find_script(functions, script_key, object);

	if (!script || !(function = read_function(functions, key, shared, script)))
		return NULL;
	u64map_set_pointer(&functions->functions, key, function);
	vec_push(&functions->new_functions, key);
	functions->bytes += bytes_of(function);
	return function;
}

static void destroy_function(struct v8_function *function)
{
	free(function->named);
	free(function);
}

void v8_functions_confirm(struct v8_functions *functions)
{
	functions->new_functions.count = functions->new_scripts.count = 0;
}

void v8_functions_discard(struct v8_functions *functions)
{
	vec_foreach(key, &functions->new_functions) {
		struct v8_function *function = u64map_get_pointer(&functions->functions, *key);

		functions->bytes -= bytes_of(function);
		destroy_function(function);
		u64map_remove(&functions->functions, *key);
	}
	vec_foreach(key, &functions->new_scripts) {
		struct v8_script *script = u64map_get_pointer(&functions->scripts, *key);

		functions->bytes -= v8_script_bytes(script) + ENTRY_OVERHEAD;
		v8_script_destroy(script);
		u64map_remove(&functions->scripts, *key);
	}
	v8_functions_confirm(functions);
}

void v8_functions_forget(struct v8_functions *functions)
{
	u64map_foreach(slot, &functions->functions)
		destroy_function(slot->pointer);
	u64map_foreach(slot, &functions->scripts)
		v8_script_destroy(slot->pointer);
	u64map_deinit(&functions->functions);
	u64map_deinit(&functions->scripts);
	vec_free(&functions->new_functions);
	vec_free(&functions->new_scripts);
	functions->bytes = 0;
}
