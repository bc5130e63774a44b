#include "query/namer.h"

#include "arch/arch.h"
#include "base/text.h"
#include "elf/demangle.h"

#include <assert.h>
#include <inttypes.h>

enum {
	NO_INLINES = 1 /* the index of the empty list in `inlined` */
};

struct named_start {
	struct location start;
	uint32_t function;
};

void namer_init(struct namer *namer, const struct profile *profile, struct dso_set *dsos)
{
	*namer = (struct namer){ .profile = profile,
				 .dsos = dsos,
				 .functions = INTERNER_OF(struct function),
				 .starts = INTERNER_OF(struct named_start) };
}

void namer_deinit(struct namer *namer)
{
	strpool_deinit(&namer->strings);
	interner_clear(&namer->functions);
	interner_clear(&namer->starts);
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

static bool is_idle(const char *name)
{
	size_t length = strcspn(name, "."); /* as in poll_idle.constprop.0 */

	for (const char *const *idle = arch.idle_functions; *idle; idle++)
		if (strncmp(*idle, name, length) == 0 && !(*idle)[length])
			return true;
	return false;
}

static uint32_t add_function(struct namer *namer, struct function function, const char *object,
			     const char *symbol)
{
	function.key.dso_name = strpool_intern(&namer->strings, object);
	function.key.symbol = strpool_intern(&namer->strings, symbol);
	uint32_t id = interner_find(&namer->functions, &function.key, sizeof function.key);

	if (id)
		return id;
	id = interner_add(&namer->functions, &function.key, sizeof function.key);
	function.hash =
		hash_mix(hash_mix(hash_string(object), hash_string(symbol)), function.key.inlined);
	function.idle = function.key.kind == CODE_KERNEL && is_idle(symbol);
	*(struct function *)interner_at(&namer->functions, id) = function;
	return id;
}

static uint32_t name_label(struct namer *namer, struct location location)
{
	static const char *const labels[] = {
		[LABEL_TRUNCATED] = "[truncated]",
		[LABEL_SLEEPING] = "[sleeping]",
		[LABEL_PREEMPTED] = "[preempted]",
		[LABEL_ASLEEP_BEFORE] = "[asleep before attach]",
		[LABEL_NOT_SAMPLED] = "[stack not sampled]",
	};

	return add_function(namer,
			    (struct function){ .key.kind = CODE_LABEL, .location = location },
			    "[unknown]", labels[location.offset]);
}

static uint32_t add_code(struct namer *namer, const struct dso *dso, struct location location,
			 struct code_name found)
{
	auto_buffer struct buffer symbol = { 0 };
	struct function function = {
		.key.kind = dso_code_kind(dso),
		.key.nameless_in = found.naming == NAME_FOUND ? 0 : dso_id(dso),
		.location = location,
		.loading = found.naming == NAME_LOADING,
		.unknown = found.naming >= NAME_UNKNOWN,
	};

	auto_free char *without_module =
		found.module ? xstrndup(found.name, (size_t)(found.module - 1 - found.name)) : NULL;

	if (found.naming == NAME_FOUND)
		demangle(&symbol, found.module ? without_module : found.name);
	else if (found.naming == NAME_EXTENT_ONLY)
		buffer_printf(&symbol, "%s+0x%" PRIx64, dso_name(dso), found.start);
	else
		buffer_add(&symbol, function.loading ? "[loading]" : "[unknown]");

	return add_function(namer, function, found.module ? found.module : dso_name(dso),
			    symbol.bytes);
}

static uint32_t name_code(struct namer *namer, const struct dso *dso, struct location location,
			  bool *final)
{
	struct code_name found = dso_name_at(dso, location.offset);

	*final = found.naming == NAME_FOUND;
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
	return name_code(namer, dso, (struct location){ offset, dso_id(dso) }, &(bool){ false });
}

static struct dso *dso_at(const struct namer *namer, struct location location)
{
	struct dso *dso = dso_set_find(namer->dsos, location.dso & ~DATA_LOCATION);

	return dso ? dso : namer->dsos->unknown;
}

uint32_t namer_look_up(struct namer *namer, uint32_t id)
{
	struct named_location *named = &namer->locations.items[id];
	struct location location = namer_location(namer, id);
	uint64_t version = namer->dsos->names_version + 1;
	bool final = true;

	if (named->version != version) {
		const struct dso *dso = dso_at(namer, location);
		uint32_t function = !location.dso ? name_label(namer, location)
				    : location.dso & DATA_LOCATION
					    ? name_data(namer, dso, location, &final)
					    : name_code(namer, dso, location, &final);

		*named = (struct named_location){ .function = function,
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
	uint32_t named = add_function(namer, function, namer_text(namer, function.key.dso_name),
				      namer_text(namer, function.key.symbol));

	/* Where there is no position, a debug file may yet bring one. */
	if (position)
		namer->locations.items[id].line = named;
	return named;
}

static uint32_t list_inlined(struct namer *namer, uint32_t id)
{
	struct function function = *namer_at(namer, namer_function(namer, id));
	struct dso *dso = dso_at(namer, namer_location(namer, id));
	bool pending;

	if (dso_lines_are_costly(dso))
		return NO_INLINES;
	function.location = namer_location(namer, id);
	const struct source_position *position =
		namer_position(namer, dso, function.location.offset, &pending);
	uint32_t start = (uint32_t)namer->inlined.count;

	if (pending)
		return 0;
	if (!position || !position->inlined.count)
		return NO_INLINES;
	function.key.inlined = true;
	function.key.nameless_in = 0;
	vec_foreach(call, &position->inlined)
		vec_push(&namer->inlined,
			 add_function(namer, function, dso_name(dso), call->function));
	vec_push(&namer->inlined, 0);
	return start;
}

const uint32_t *namer_inlined(struct namer *namer, uint32_t id)
{
	if (!namer->locations.items[id].inlined)
		namer->locations.items[id].inlined = list_inlined(namer, id);
	return namer->inlined.items + namer->locations.items[id].inlined;
}
