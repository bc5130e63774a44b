#include "runtime/script_dso.h"

#include "base/i18n.h"
#include "dso/kind.h"
#include "dso/needs.h"
#include "runtime/roles/roles.h"
#include "runtime/script_sources.h"
#include "runtime/vm/reader.h"

#include <assert.h>

/* The parts of an offset, from its lowest bit up. */
enum {
	TIER_SHIFT = 3,
	LINE_SHIFT = 6,
	NUMBER_SHIFT = 30,

	LINE_LIMIT = 1 << (NUMBER_SHIFT - LINE_SHIFT),
	ENTRY_OVERHEAD = 128, /* an entry's slots, its struct and malloc's header */
};

struct script_dso {
	struct dso base;
	const struct runtime *runtime;
	struct script_sources sources;
	struct u64map numbers;   /* of the functions, by their hashes */
	struct u64map functions; /* by number */
	struct u64map positions; /* by offset, of those that a query has asked for */
	uint64_t last_number;
	size_t bytes;
};

static struct script_dso *as_script(const struct dso *dso)
{
	return (struct script_dso *)dso;
}

static size_t bytes_of(const struct script_function *function)
{
	return strlen(function->name) + strlen(function->file) + strlen(function->place) +
	       ENTRY_OVERHEAD;
}

static void add_function(struct script_dso *script, uint64_t number,
			 struct script_function *function)
{
	u64map_set(&script->numbers, function->hash, number);
	u64map_set_pointer(&script->functions, number, function);
	script->bytes += bytes_of(function);
}

struct script_frame script_dso_frame(const struct dso *dso, uint64_t offset)
{
	assert(script_dso_runtime(dso));
	return (struct script_frame){
		u64map_get_pointer(&as_script(dso)->functions, offset >> NUMBER_SHIFT),
		(uint32_t)(offset >> LINE_SHIFT) % LINE_LIMIT,
		(uint8_t)(offset % (1 << LINE_SHIFT) >> TIER_SHIFT),
		(uint8_t)(offset % (1 << TIER_SHIFT)),
	};
}

uint64_t script_dso_offset(struct dso *dso, const struct script_frame *frame)
{
	struct script_dso *script = as_script(dso);
	const struct script_function *function = frame->function;
	uint64_t manner = (uint64_t)frame->tier << TIER_SHIFT | frame->flags;

	assert(script_dso_runtime(dso));
	if (!function)
		return manner;
	uint64_t number = u64map_get(&script->numbers, function->hash);
	uint64_t line = frame->line < LINE_LIMIT ? frame->line : 0;

	if (!number)
		add_function(
			script, number = ++script->last_number,
			script_function_create_at(function->name, function->file, function->place));
	return number << NUMBER_SHIFT | line << LINE_SHIFT | manner;
}

uint64_t script_offset_of_line(uint64_t offset)
{
	return offset >> LINE_SHIFT << LINE_SHIFT;
}

static struct code_name name_at(const struct dso *dso, uint64_t offset)
{
	const struct script_function *function = script_dso_frame(dso, offset).function;
	uint64_t size = UINT64_C(1) << NUMBER_SHIFT, distance = offset % size;

	if (!function)
		return (struct code_name){ NAME_UNKNOWN };
	return (struct code_name){ NAME_FOUND, function->name, offset - distance, size, distance };
}

static uint64_t public_offset(const struct dso *dso, uint64_t offset)
{
	return 0;
}

static const struct source_position *position_at(struct dso *dso, uint64_t offset, bool *pending)
{
	struct script_dso *script = as_script(dso);
	struct script_frame frame = script_dso_frame(dso, offset);
	struct source_position *position = u64map_get_pointer(&script->positions, offset);

	if (position || !frame.function || !*frame.function->file)
		return position;
	position = xcalloc(1, sizeof *position);
	position->file = xstrdup(frame.function->file);
	position->line = (int)frame.line;
	u64map_set_pointer(&script->positions, offset, position);
	script->bytes += strlen(position->file) + ENTRY_OVERHEAD;
	return position;
}

static void provide(struct dso *dso, const struct dso_needs *needs)
{
	script_sources_load(&as_script(dso)->sources, dso, &needs->sources);
}

bool script_dso_read_source(struct dso *dso, const char *path, struct source_text *text)
{
	return script_sources_read(&as_script(dso)->sources, dso, path, text);
}

static char *describe_names(const struct dso *dso)
{
	return xasprintf(_("%s's own tables"), as_script(dso)->runtime->name);
}

static size_t history_bytes(const struct dso *dso)
{
	return as_script(dso)->bytes;
}

static size_t bytes(const struct dso *dso)
{
	return sizeof(struct script_dso) + history_bytes(dso);
}

static void forget_functions(struct script_dso *script)
{
	u64map_foreach(slot, &script->functions)
		free(slot->pointer);
	u64map_foreach(slot, &script->positions)
		source_position_destroy(slot->pointer);
	u64map_deinit(&script->numbers);
	u64map_deinit(&script->functions);
	u64map_deinit(&script->positions);
	script->bytes = 0;
}

static void destroy(struct dso *dso)
{
	forget_functions(as_script(dso));
	script_sources_deinit(&as_script(dso)->sources);
}

static void prune(struct dso *dso, const struct u64map *offsets)
{
	struct script_dso *script = as_script(dso);
	CLEANUP(u64map_deinit) struct u64map kept = { 0 };

	u64map_foreach(slot, offsets) {
		uint64_t number = slot->key >> NUMBER_SHIFT;
		struct script_function *function = u64map_get_pointer(&script->functions, number);

		if (function) {
			u64map_remove(&script->functions, number);
			u64map_set_pointer(&kept, number, function);
		}
	}
	forget_functions(script);
	u64map_foreach(slot, &kept)
		add_function(script, slot->key, slot->pointer);
}

static const struct dso_ops script_ops = {
	CODE_JIT,
	.name_at = name_at,
	.public_offset = public_offset,
	.position_at = position_at,
	.provide = provide,
	.describe_names = describe_names,
	.bytes = bytes,
	.history_bytes = history_bytes,
	.prune = prune,
	.destroy = destroy,
};

struct dso *script_dso_create(struct dso_set *set, const struct runtime *runtime,
			      const struct file_user *user)
{
	auto_free char *name = xasprintf("[%s]", runtime->reader && runtime->reader->interpreter
							 ? language_name(runtime_language(runtime))
							 : "jit");
	struct script_dso *script = dso_set_add(set, &script_ops, sizeof *script, name);
	const char *const *folders = runtime_source_folders(runtime);

	script->runtime = runtime;
	if (user)
		script_sources_init(&script->sources, &script->base, user, folders);
	else
		script->sources.context = source_context_of_store(folders);
	return &script->base;
}

const struct runtime *script_dso_runtime(const struct dso *dso)
{
	return dso->ops == &script_ops ? as_script(dso)->runtime : NULL;
}
