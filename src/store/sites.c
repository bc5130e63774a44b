/*
 * The references of each kind of entry, and then its own numbers:
 *
 * module    path, name, runtime, advice; kind, and the bytes of the build id
 * function  module, name, file, place, and the name and unit of each identity; naming, whether it
 *           names its module, start, size, public offset, and each identity's number and flags
 * site      function and, with a position, its file, callee, and the function, file, signature and
 *           place of each inlined call; line, tier, flags, distance, and the line of each call
 */
#include "store/sites.h"

#include "base/i18n.h"
#include "base/number.h"
#include "profile/profile.h"
#include "runtime/runtimes.h"
#include "runtime/script_dso.h"

#include <limits.h>

enum {
	MOST_INLINED = 256,
	ALL_SCRIPT_FLAGS = SCRIPT_INLINED | SCRIPT_ADDED | SCRIPT_STUB,
	IS_OVERLOADED = 1,
	IS_OUTLINED = 2,
};

/* An entry that is being made. */
struct draft_entry {
	struct names *names;
	id_vec references;
	struct buffer own;
};

static void refer_to_text(struct draft_entry *entry, const char *text)
{
	vec_push(&entry->references, names_add_text(entry->names, text));
}

static uint32_t finish(struct draft_entry *entry)
{
	uint32_t id = names_add(entry->names, &entry->references, &entry->own);

	vec_free(&entry->references);
	buffer_deinit(&entry->own);
	return id;
}

static enum module_kind kind_of(const struct dso *dso)
{
	if (script_dso_runtime(dso))
		return MODULE_SCRIPT;
	if (dso_generator(dso))
		return MODULE_GENERATED;
	return dso_code_kind(dso) == CODE_KERNEL ? MODULE_KERNEL : MODULE_USER;
}

static const struct runtime *runtime_of(const struct dso *dso)
{
	if (script_dso_runtime(dso))
		return script_dso_runtime(dso);
	return dso_generator(dso) ? dso_generator(dso) : runtime_defined_by(dso);
}

/* Advice may name a process, so named code goes without it and is shared among processes. */
static uint32_t write_module(struct site_writer *writer, const struct dso *dso, bool is_unnamed)
{
	uint64_t key = 2 * dso_id(dso) + is_unnamed;
	uint32_t id = (uint32_t)u64map_get(&writer->modules, key);

	if (id)
		return id;
	UNTRANSLATED_IF(true);
	struct draft_entry entry = { writer->names };
	const struct runtime *runtime = runtime_of(dso);
	auto_free char *advice = is_unnamed ? dso_advise(dso) : NULL;

	refer_to_text(&entry, dso_path(dso));
	refer_to_text(&entry, dso_name(dso));
	refer_to_text(&entry, runtime ? runtime->name : NULL);
	refer_to_text(&entry, advice);
	put_number(&entry.own, kind_of(dso));
	buffer_append(&entry.own, (const char *)dso_build_id(dso)->bytes, dso_build_id(dso)->size);
	if ((id = finish(&entry)))
		u64map_set(&writer->modules, key, id);
	return id;
}

static uint32_t write_function(struct names *names, const struct stored_function *function,
			       struct identity_list identities)
{
	struct draft_entry entry = { names };

	vec_push(&entry.references, function->module);
	refer_to_text(&entry, function->name);
	refer_to_text(&entry, function->file);
	refer_to_text(&entry, function->place);
	put_number(&entry.own, function->naming);
	put_number(&entry.own, function->names_module);
	put_number(&entry.own, function->start);
	put_number(&entry.own, function->size);
	put_difference(&entry.own, function->public_offset, function->start);
	vec_foreach(identity, &identities) {
		refer_to_text(&entry, identity->name);
		refer_to_text(&entry, identity->unit);
		put_number(&entry.own, identity->number);
		put_number(&entry.own, (identity->is_overloaded ? IS_OVERLOADED : 0) |
					       (identity->is_outlined ? IS_OUTLINED : 0));
	}
	return finish(&entry);
}

static uint32_t write_site(struct names *names, struct stored_site site,
			   const struct source_position *position)
{
	struct draft_entry entry = { names };

	vec_push(&entry.references, site.function);
	put_number(&entry.own, position ? (uint32_t)position->line : site.line);
	put_number(&entry.own, site.tier);
	put_number(&entry.own, site.script_flags);
	put_number(&entry.own, site.distance);
	if (!position || (!position->file && !position->callee && !position->inlined.count))
		return finish(&entry);
	refer_to_text(&entry, position->file);
	refer_to_text(&entry, position->callee);
	vec_foreach(call, &position->inlined) {
		refer_to_text(&entry, call->function);
		refer_to_text(&entry, call->file);
		refer_to_text(&entry, call->signature);
		refer_to_text(&entry, call->place);
		put_number(&entry.own, (uint32_t)call->line);
	}
	return finish(&entry);
}

static uint32_t write_script(struct site_writer *writer, const struct dso *dso, uint64_t offset)
{
	struct script_frame frame = script_dso_frame(dso, offset);
	struct stored_function function = { write_module(writer, dso, false), NAME_UNKNOWN };

	if (frame.function)
		function =
			(struct stored_function){ function.module, NAME_FOUND, frame.function->name,
						  frame.function->file, frame.function->place };
	return write_site(writer->names,
			  (struct stored_site){ write_function(writer->names, &function,
							       (struct identity_list){ 0 }),
						frame.line, frame.tier, frame.flags },
			  NULL);
}

/* Generated code is known by its name alone, so that each compilation is not a new function. */
static uint32_t write_named(struct site_writer *writer, const struct dso *dso, uint64_t offset,
			    struct code_name found, bool is_data)
{
	enum module_kind kind = kind_of(dso);
	struct stored_function function = {
		write_module(writer, dso, found.naming != NAME_FOUND && !is_data),
		MIN(found.naming, NAME_UNKNOWN),
	};

	if (found.naming != NAME_FOUND && !is_data)
		needs_of(writer->needs, dso)->names = true;
	writer->lacks_something |= found.naming == NAME_LOADING;
	if (found.naming == NAME_EXTENT_ONLY && kind != MODULE_USER)
		function.naming = NAME_UNKNOWN;
	if (function.naming == NAME_UNKNOWN)
		return write_function(writer->names, &function, (struct identity_list){ 0 });
	function.name = found.name;
	function.names_module = found.module;
	function.start = kind == MODULE_USER ? found.start : 0;
	function.size = kind == MODULE_GENERATED ? 0 : found.size;
	if (kind != MODULE_GENERATED && !is_data)
		function.public_offset = dso_public_offset(dso, offset - found.distance);
	return write_function(writer->names, &function, found.identities);
}

static uint32_t write_data(struct site_writer *writer, const struct dso *dso, uint64_t address)
{
	struct code_name found = dso_variable_at(dso, address);

	if (found.naming == NAME_LOADING)
		needs_of(writer->needs, dso)->variables = true;
	return write_site(writer->names,
			  (struct stored_site){ write_named(writer, dso, address, found, true),
						.distance = found.distance },
			  NULL);
}

static uint32_t write_code(struct site_writer *writer, struct dso *dso, uint64_t offset)
{
	struct stored_site site = { write_named(writer, dso, offset, dso_name_at(dso, offset),
						false),
				    .tier = dso_tier_at(dso, offset) };
	bool pending = false;
	const struct source_position *position =
		dso_lines_are_costly(dso) ? NULL : dso_position_at(dso, offset, &pending);

	if (pending) {
		writer->lacks_something = true;
		u64map_set(&needs_of(writer->needs, dso)->positions, offset, 1);
	}
	return write_site(writer->names, site, position);
}

uint32_t site_write(struct site_writer *writer, struct location location)
{
	struct dso *dso = dso_set_find(writer->dsos, location.dso & ~DATA_LOCATION);

	if (!location.dso)
		return write_site(writer->names,
				  (struct stored_site){ .line = (uint32_t)location.offset }, NULL);
	if (!dso)
		dso = writer->dsos->unknown;
	if (location.dso & DATA_LOCATION)
		return write_data(writer, dso, location.offset);
	return script_dso_runtime(dso) ? write_script(writer, dso, location.offset)
				       : write_code(writer, dso, location.offset);
}

static const char *next_text(const struct names *names, struct name_entry *entry)
{
	return names_text(names, name_entry_next(entry));
}

static const char *or_else(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

struct stored_module site_read_module(const struct names *names, uint32_t id)
{
	struct name_entry entry = names_at(names, id);
	struct stored_module module = { (enum module_kind)take_below(&entry.own, MODULE_KINDS) };

	module.path = or_else(next_text(names, &entry), UNKNOWN_NAME);
	module.name = or_else(next_text(names, &entry), UNKNOWN_NAME);
	module.runtime = next_text(names, &entry);
	module.advice = next_text(names, &entry);
	if (entry.own.left)
		module.build_id = build_id_of(entry.own.at, entry.own.left);
	return module;
}

/* It leaves the entry at the identities. */
static struct stored_function take_function(const struct names *names, struct name_entry *entry)
{
	struct stored_function function = { name_entry_next(entry) };

	function.name = next_text(names, entry);
	function.file = or_else(next_text(names, entry), "");
	function.place = or_else(next_text(names, entry), "");
	function.naming = (enum naming)take_below(&entry->own, NAME_LOADING);
	function.names_module = take_number(&entry->own);
	function.start = take_number(&entry->own);
	function.size = take_number(&entry->own);
	function.public_offset = take_difference(&entry->own, function.start);
	if (entry->own.failed || !function.name)
		function.naming = NAME_UNKNOWN;
	return function;
}

struct stored_function site_read_function(const struct names *names, uint32_t id)
{
	struct name_entry entry = names_at(names, id);

	return take_function(names, &entry);
}

static const char *kept_in(struct arena *arena, const char *text)
{
	return text ? arena_string(arena, text) : NULL;
}

struct identity_list site_read_identities(const struct names *names, uint32_t function,
					  struct arena *arena)
{
	struct name_entry entry = names_at(names, function);
	VEC(struct function_identity) all = { 0 };

	take_function(names, &entry);
	while (entry.count) {
		struct function_identity identity = { 0 };

		identity.name = kept_in(arena, next_text(names, &entry));
		identity.unit = kept_in(arena, next_text(names, &entry));
		identity.number = (uint32_t)take_number(&entry.own);
		uint64_t flags = take_number(&entry.own);

		identity.is_overloaded = flags & IS_OVERLOADED;
		identity.is_outlined = flags & IS_OUTLINED;
		vec_push(&all, identity);
	}
	struct identity_list list = {
		all.count ? arena_copy(arena, all.items, all.count * sizeof *all.items) : NULL,
		all.count
	};

	vec_free(&all);
	return list;
}

/* It leaves the entry at the position. */
static struct stored_site take_site(struct name_entry *entry)
{
	struct stored_site site = { name_entry_next(entry) };

	site.line = (uint32_t)take_number(&entry->own) & INT_MAX;
	site.tier = (uint8_t)take_below(&entry->own, TIERS);
	site.script_flags = (uint8_t)take_below(&entry->own, ALL_SCRIPT_FLAGS + 1);
	site.distance = take_number(&entry->own);
	return site;
}

struct stored_site site_read(const struct names *names, uint32_t id)
{
	struct name_entry entry = names_at(names, id);

	return take_site(&entry);
}

static char *copy_next_text(const struct names *names, struct name_entry *entry)
{
	const char *text = next_text(names, entry);

	return text ? xstrdup(text) : NULL;
}

struct source_position *site_read_position(const struct names *names, uint32_t site)
{
	struct name_entry entry = names_at(names, site);
	struct source_position position = { .line = (int)take_site(&entry).line };

	if (!entry.count)
		return NULL;
	position.file = copy_next_text(names, &entry);
	position.callee = copy_next_text(names, &entry);
	while (entry.count && position.inlined.count < MOST_INLINED) {
		struct inlined_call call = { xstrdup(
			or_else(next_text(names, &entry), UNKNOWN_NAME)) };

		call.file = copy_next_text(names, &entry);
		call.signature = copy_next_text(names, &entry);
		call.place = copy_next_text(names, &entry);
		call.line = (int)(take_number(&entry.own) & INT_MAX);
		vec_push(&position.inlined, call);
	}
	return xcopy(&position, sizeof position);
}
