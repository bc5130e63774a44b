#include "query/namer.h"

#include "base/text.h"
#include "elf/demangle.h"
#include "elf/symbol_name.h"
#include "kernel/idle.h"
#include "query/spelling.h"
#include "runtime/script_dso.h"

#include <assert.h>
#include <inttypes.h>

enum {
	NO_INLINES = 1,    /* the index of the empty list in `inlined` */
	LARGEST_LOCK = 64, /* bytes; a larger variable may hold several */
};

struct named_start {
	struct location start;
	uint32_t function;
};

struct callee {
	struct call {
		uint32_t shared; /* a function */
		uint32_t caller; /* a location */
	} call;
	uint32_t function;
};

/* The functions of one DSO that have been met under one bare name. The ids are of strings. */
struct namesakes {
	struct bare_name {
		uint64_t dso, name;
	} key;
	uint32_t signature, place; /* of the first that had one */
	bool differ;
};

void namer_init(struct namer *namer, const struct profile *profile, struct dso_set *dsos)
{
	*namer = (struct namer){ .profile = profile,
				 .dsos = dsos,
				 .functions = INTERNER_OF(struct function),
				 .starts = INTERNER_OF(struct named_start),
				 .callees = INTERNER_OF(struct callee),
				 .namesakes = INTERNER_OF(struct namesakes) };
}

void namer_deinit(struct namer *namer)
{
	strpool_deinit(&namer->strings);
	interner_clear(&namer->functions);
	interner_clear(&namer->starts);
	interner_clear(&namer->callees);
	interner_clear(&namer->namesakes);
	script_names_deinit(&namer->scripts);
	vec_free(&namer->locations);
	vec_free(&namer->inlined);
}

void namer_begin(struct namer *namer, const struct profile_snapshot *snapshot,
		 struct turn_lock *lock)
{
	assert(!namer->needs.by_dso.count);
	if (namer->generation != namer->profile->generation)
		namer_deinit(namer);
	namer->generation = namer->profile->generation;
	namer->snapshot = snapshot;
	namer->lock = lock;
	namer->waiting = false;
	vec_extend(&namer->locations, namer->profile->locations.limit);
	vec_extend(&namer->inlined, NO_INLINES + 1);
}

static uint32_t add_function(struct namer *namer, struct function function, const char *object,
			     const char *symbol)
{
	function.key.dso_name = strpool_intern(&namer->strings, object);
	function.key.symbol = strpool_intern(&namer->strings, symbol);
	if (function.key.kind == CODE_KERNEL)
		function.key.language = LANGUAGE_KERNEL;
	uint32_t id = interner_find(&namer->functions, &function.key, sizeof function.key);

	if (id)
		return id;
	id = interner_add(&namer->functions, &function.key, sizeof function.key);
	function.hash =
		hash_mix(hash_mix(hash_string(object), hash_string(symbol)), function.key.inlined);
	function.idle = function.key.kind == CODE_KERNEL && kernel_function_is_idle(symbol);
	function.is_scheduler =
		function.key.kind == CODE_KERNEL && text_equal(symbol, "__schedule");
	namer->has_runtime_frames |=
		function.key.role == ROLE_SCRIPT || role_is_work(function.key.role);
	*(struct function *)interner_at(&namer->functions, id) = function;
	return id;
}

/* For a copy of a function whose key has been changed. */
static uint32_t add_variant(struct namer *namer, struct function function)
{
	return add_function(namer, function, namer_text(namer, function.key.dso_name),
			    namer_text(namer, function.key.symbol));
}

static uint32_t name_label(struct namer *namer, struct location location)
{
	static const char *const labels[] = {
		[LABEL_TRUNCATED] = "[truncated]",
		[LABEL_SLEEPING] = "[sleeping]",
		[LABEL_PREEMPTED] = "[preempted]",
		[LABEL_WOKEN] = "[runqueue]",
		[LABEL_ASLEEP_BEFORE] = "[asleep before attach]",
		[LABEL_NOT_SAMPLED] = "[stack not sampled]",
	};

	return add_function(namer,
			    (struct function){ .key.kind = CODE_LABEL, .location = location },
			    "[unknown]", labels[location.offset]);
}

/* Keeps the first text that is given, and returns whether this one is another. NULL is unknown. */
static bool differs_from_first(struct namer *namer, uint32_t *first, const char *text)
{
	uint32_t id = text ? strpool_intern(&namer->strings, text) : *first;

	if (!*first)
		*first = id;
	return id != *first;
}

/* Returns the id of the function's namesakes. */
static uint32_t meet_function(struct namer *namer, const struct dso *dso, const char *name,
			      const char *signature, const char *place)
{
	struct bare_name key = { dso_id(dso), strpool_intern(&namer->strings, name) };
	uint32_t id = intern(&namer->namesakes, &key, sizeof key);
	struct namesakes *namesakes = interner_at(&namer->namesakes, id);

	namesakes->differ |= differs_from_first(namer, &namesakes->signature, signature);
	namesakes->differ |= differs_from_first(namer, &namesakes->place, place);
	return id;
}

/* One overload may be inlined and another not. */
static void meet_symbol(struct namer *namer, const struct dso *dso, const char *symbol)
{
	auto_buffer struct buffer name = { 0 }, signature = { 0 };

	if (!symbol_is_mangled(symbol))
		return;
	auto_free char *stem = xstrndup(symbol, symbol_name_parse(symbol).stem);

	demangle(&name, stem);
	demangle_fully(&signature, stem);
	meet_function(namer, dso, buffer_text(&name), buffer_text(&signature), NULL);
}

/* NULL unless the function is inlined. */
static const struct namesakes *namesakes_of(const struct namer *namer, uint32_t function)
{
	uint32_t id = namer_at(namer, function)->key.namesakes;

	return id ? interner_at(&namer->namesakes, id) : NULL;
}

const char *namer_symbol(const struct namer *namer, uint32_t function)
{
	const struct namesakes *namesakes = namesakes_of(namer, function);

	if (namer_at(namer, function)->key.script)
		return script_names_shown(&namer->scripts, namer_at(namer, function)->key.script);
	return namer_text(namer, namesakes && !namesakes->differ
					 ? (uint32_t)namesakes->key.name
					 : namer_at(namer, function)->key.symbol);
}

bool namer_has_symbol(const struct namer *namer, uint32_t function, const char *name)
{
	const struct function_key *key = &namer_at(namer, function)->key;

	return facts_have_symbol(
		&(struct facts){ .symbol = namer_text(namer, key->symbol),
				 .script = script_names_identity(&namer->scripts, key->script),
				 .other_symbols = namer_text(namer, key->other_symbols) },
		name);
}

/* Code whose name is still loading has no role, as it may yet turn out to be a collector's. */
static void find_role(struct function *function, const struct dso *dso, const char *name)
{
	const struct runtime *runtime = dso_generator(dso);

	if (runtime) {
		function->key.language = runtime_language(runtime);
		function->key.role = name ? role_of_announced(runtime, name) : ROLE_NONE;
	} else if (function->key.kind == CODE_USER && !function->loading) {
		function->key.role = role_of_native(dso, name);
	}
}

/* Its name is taken as it is, for one that looks mangled or cloned is a legal name there. */
static uint32_t add_script(struct namer *namer, const struct dso *dso, struct location location)
{
	struct script_frame frame = script_dso_frame(dso, location.offset);
	const struct script_function *script = frame.function;
	struct function function = {
		.key.kind = CODE_JIT,
		.key.role = frame.flags & SCRIPT_STUB ? ROLE_RUNTIME : ROLE_SCRIPT,
		.key.language = runtime_language(script_dso_runtime(dso)),
		.location = location,
		.unknown = !script || !*script->name,
	};

	if (function.unknown)
		return add_function(namer, function, dso_name(dso), UNKNOWN_NAME);
	auto_free char *origin = xasprintf(
		"%s%s%s", script->file, *script->file && *script->place ? ":" : "", script->place);

	function.key.srcfile = strpool_intern(&namer->strings, script->file);
	function.key.script = script_names_meet(&namer->scripts,
						(struct script_identity){ script->name, origin });
	return add_function(namer, function, dso_name(dso), script->name);
}

static uint32_t add_code(struct namer *namer, const struct dso *dso, struct location location,
			 struct code_name found)
{
	CLEANUP(spelling_deinit) struct spelling spelling = { 0 };
	struct function function = {
		.key.kind = dso_code_kind(dso),
		.key.nameless_in = found.naming == NAME_FOUND ? 0 : dso_id(dso),
		.location = location,
		.loading = found.naming == NAME_LOADING,
		.unknown = found.naming >= NAME_UNKNOWN,
		.shared = found.identities.count > 1,
	};

	if (found.naming == NAME_FOUND) {
		spell_code(&spelling, &found);
		meet_symbol(namer, dso, found.name);
	} else if (found.naming == NAME_EXTENT_ONLY) {
		buffer_printf(&spelling.shown, "%s+0x%" PRIx64, dso_name(dso), found.start);
	} else {
		buffer_add(&spelling.shown, function.loading ? "[loading]" : "[unknown]");
	}
	function.key.other_symbols = strpool_intern(&namer->strings, buffer_text(&spelling.others));
	find_role(&function, dso, found.naming == NAME_FOUND ? buffer_text(&spelling.shown) : NULL);
	return add_function(namer, function, found.module ? found.module : dso_name(dso),
			    buffer_text(&spelling.shown));
}

static uint32_t name_code(struct namer *namer, const struct dso *dso, struct location location,
			  bool *final, bool *outlined)
{
	if (script_dso_runtime(dso))
		return add_script(namer, dso, location);
	struct code_name found = dso_name_at(dso, location.offset);

	*final = found.naming == NAME_FOUND;
	*outlined = found.identities.count == 1 && found.identities.items->is_outlined;
	if (!*final || !dso_offset_is_stable(dso, location.offset))
		return add_code(namer, dso, location, found);

	struct named_start *named = intern_entry(
		&namer->starts, &(struct location){ location.offset - found.distance, dso_id(dso) },
		sizeof named->start);

	if (!named->function)
		named->function = add_code(namer, dso, location, found);
	return named->function;
}

static uint32_t name_data(struct namer *namer, const struct dso *dso, struct location location,
			  bool *final)
{
	auto_buffer struct buffer symbol = { 0 };
	struct code_name found = dso_variable_at(dso, location.offset);
	struct function function = { .location = location,
				     .loading = found.naming == NAME_LOADING };

	*final = found.naming == NAME_FOUND;
	if (*final)
		demangle(&symbol, found.name);
	else
		buffer_add(&symbol, function.loading ? "[loading]" : dso_name(dso));
	return add_function(namer, function, dso_name(dso), symbol.bytes);
}

uint32_t namer_code(struct namer *namer, const struct dso *dso, uint64_t offset)
{
	return name_code(namer, dso, (struct location){ offset, dso_id(dso) }, &(bool){ false },
			 &(bool){ false });
}

static struct dso *dso_at(const struct namer *namer, struct location location)
{
	struct dso *dso = dso_set_find(namer->dsos, location.dso & ~DATA_LOCATION);

	return dso ? dso : namer->dsos->unknown;
}

/* How the code there was run. Only the tier and the flags are meant. */
static struct script_frame frame_at(struct dso *dso, struct location location)
{
	if (script_dso_runtime(dso))
		return script_dso_frame(dso, location.offset);
	return (struct script_frame){ .tier = dso_tier_at(dso, location.offset) };
}

uint32_t namer_look_up(struct namer *namer, uint32_t id)
{
	struct named_location *named = &namer->locations.items[id];
	struct location location = namer_location(namer, id);
	uint64_t version = namer->dsos->names_version + 1;
	bool final = true, outlined = false;

	if (named->version != version) {
		struct dso *dso = dso_at(namer, location);
		uint32_t function = !location.dso ? name_label(namer, location)
				    : location.dso & DATA_LOCATION
					    ? name_data(namer, dso, location, &final)
					    : name_code(namer, dso, location, &final, &outlined);
		struct script_frame frame = frame_at(dso, location);

		*named = (struct named_location){ .function = function,
						  .tier = frame.tier,
						  .script_flags = frame.flags,
						  .outlined = outlined,
						  .version = final ? 0 : version };
	}
	namer->waiting |= namer_at(namer, named->function)->loading;
	return named->function;
}

const struct function *namer_data(struct namer *namer, const struct context *context)
{
	return namer_at(namer, context->data ? namer_function(namer, context->data)
					     : add_function(namer, (struct function){ 0 },
							    UNKNOWN_NAME, UNKNOWN_NAME));
}

const char *namer_variable(struct namer *namer, uint32_t id)
{
	struct location location = namer_location(namer, id);
	const struct dso *dso = dso_at(namer, location);
	struct code_name found = dso_variable_at(dso, location.offset);
	auto_buffer struct buffer name = { 0 };

	if (found.naming == NAME_LOADING) {
		namer->waiting = true;
		needs_of(&namer->needs, dso)->variables = true;
	}
	if (found.naming != NAME_FOUND)
		return NULL;
	demangle(&name, found.name);
	if (found.size > LARGEST_LOCK && found.distance)
		buffer_printf(&name, "+%#" PRIx64, found.distance);
	return namer_text(namer, strpool_intern(&namer->strings, buffer_text(&name)));
}

const struct source_position *namer_position(struct namer *namer, struct dso *dso, uint64_t offset,
					     bool *pending)
{
	const struct source_position *position = dso_position_at(dso, offset, pending);

	if (*pending) {
		namer->waiting = true;
		u64map_set(&needs_of(&namer->needs, dso)->positions, offset, 1);
	}
	return position;
}

/* Returns 0 while the caller's DWARF is being read. */
static uint32_t choose_callee_of(struct namer *namer, uint32_t id, uint32_t caller)
{
	struct location location = namer_location(namer, id), call = namer_location(namer, caller);
	struct dso *dso = dso_at(namer, location), *calling = dso_at(namer, call);
	bool pending;

	/* The DWARF of a caller that is shared too describes just one of its functions. */
	if (namer_at(namer, namer_function(namer, caller))->shared || dso_lines_are_costly(calling))
		return namer_function(namer, id);
	const struct source_position *position =
		namer_position(namer, calling, call.offset, &pending);
	struct code_name found = dso_name_at(dso, location.offset);

	if (position && position->callee && choose_callee(&found, position->callee))
		return add_code(namer, dso, location, found);
	return pending ? 0 : namer_function(namer, id);
}

uint32_t namer_choose_callee(struct namer *namer, uint32_t id, uint32_t caller)
{
	struct call call = { namer_function(namer, id), caller };
	struct callee *callee = intern_entry(&namer->callees, &call, sizeof call);

	if (!callee->function)
		callee->function = choose_callee_of(namer, id, caller);
	return callee->function ? callee->function : call.shared;
}

bool namer_continues(struct namer *namer, uint32_t id, uint32_t caller)
{
	uint32_t function = namer_function(namer, id);

	return namer->locations.items[id].outlined && caller &&
	       namer_function(namer, caller) == function &&
	       !namer->locations.items[caller].outlined;
}

bool namer_continues_inlined(struct namer *namer, uint32_t id, uint32_t inlined)
{
	uint32_t function = namer_function(namer, id);
	const struct namesakes *namesakes = namesakes_of(namer, inlined);

	return namer->locations.items[id].outlined && namesakes &&
	       namer_has_symbol(namer, function, namer_text(namer, (uint32_t)namesakes->key.name));
}

uint32_t namer_line(struct namer *namer, uint32_t id)
{
	struct function function = *namer_at(namer, namer_function(namer, id));
	bool pending;

	if (namer->locations.items[id].line)
		return namer->locations.items[id].line;
	function.location = namer_location(namer, id);
	const struct source_position *position = namer_position(
		namer, dso_at(namer, function.location), function.location.offset, &pending);
	auto_free char *line = position && position->file
				       ? xasprintf("%s:%d", position->file, position->line)
				       : xstrdup(pending ? "[loading]" : UNKNOWN_NAME);

	function.key.srcline = strpool_intern(&namer->strings, line);
	function.key.srcfile = position && position->file
				       ? strpool_intern(&namer->strings, position->file)
				       : function.key.srcline;
	uint32_t named = add_variant(namer, function);

	/* Where there is no position, a debug file may yet bring one. */
	if (position)
		namer->locations.items[id].line = named;
	return named;
}

uint32_t namer_tier(struct namer *namer, uint32_t id, uint32_t function)
{
	struct named_location named = namer->locations.items[id];
	struct function variant = *namer_at(namer, function);

	if (variant.key.role != ROLE_SCRIPT)
		return function;
	const struct dso *dso = dso_at(namer, namer_location(namer, id));
	const struct runtime *runtime =
		script_dso_runtime(dso) ? script_dso_runtime(dso) : dso_generator(dso);

	variant.key.tier = strpool_intern(&namer->strings, runtime_tier_name(runtime, named.tier));
	variant.key.ran_inlined = (named.script_flags & SCRIPT_INLINED) != 0;
	return add_variant(namer, variant);
}

/* A function that has no source, and takes the DSO, the role and the language of another. */
static uint32_t add_stand_in(struct namer *namer, uint32_t function, enum code_kind kind,
			     const char *symbol)
{
	const struct function *real = namer_at(namer, function);
	struct function stand_in = {
		.key.kind = kind,
		.key.role = real->key.role,
		.key.language = real->key.language,
		.key.srcline = strpool_intern(&namer->strings, UNKNOWN_NAME),
		.location.dso = real->location.dso,
	};

	return add_function(namer, stand_in, namer_text(namer, real->key.dso_name), symbol);
}

uint32_t namer_work(struct namer *namer, uint32_t function)
{
	bool collects = namer_at(namer, function)->key.role == ROLE_COLLECTOR;

	return add_stand_in(namer, function, CODE_WORK,
			    collects ? "[garbage collection]" : "[compilation]");
}

uint32_t namer_interpreter(struct namer *namer, uint32_t function)
{
	return add_stand_in(namer, function, CODE_JIT, "Interpreter");
}

static uint32_t add_inlined(struct namer *namer, const struct dso *dso, struct location location,
			    const struct inlined_call *call)
{
	auto_buffer struct buffer full = { 0 };
	struct function function = {
		.key.kind = dso_code_kind(dso),
		.key.inlined = true,
		.key.namesakes =
			meet_function(namer, dso, call->function, call->signature, call->place),
		.location = location,
	};

	spell_inlined_fully(&full, call);
	auto_free char *others = xasprintf("%s\n%s\n", call->function, buffer_text(&full));

	function.key.other_symbols = strpool_intern(&namer->strings, others);
	return add_function(namer, function, dso_name(dso), buffer_text(&full));
}

static uint32_t list_inlined(struct namer *namer, uint32_t id)
{
	struct location location = namer_location(namer, id);
	struct dso *dso = dso_at(namer, location);
	bool pending;

	if (dso_lines_are_costly(dso))
		return NO_INLINES;
	const struct source_position *position =
		namer_position(namer, dso, location.offset, &pending);
	uint32_t start = (uint32_t)namer->inlined.count;

	if (pending)
		return 0;
	/* The DWARF of shared code describes just one of its functions. */
	if (!position || !position->inlined.count ||
	    namer_at(namer, namer_function(namer, id))->shared)
		return NO_INLINES;
	vec_foreach(call, &position->inlined)
		vec_push(&namer->inlined, add_inlined(namer, dso, location, call));
	vec_push(&namer->inlined, 0);
	return start;
}

const uint32_t *namer_inlined(struct namer *namer, uint32_t id)
{
	if (!namer->locations.items[id].inlined)
		namer->locations.items[id].inlined = list_inlined(namer, id);
	return namer->inlined.items + namer->locations.items[id].inlined;
}
