#include "store/stored_dso.h"

#include "base/i18n.h"
#include "base/number.h"
#include "dso/kind.h"
#include "dso/sources.h"
#include "profile/profile.h"
#include "runtime/runtimes.h"
#include "runtime/script_dso.h"

/* A query copies a text for each reference to it, so a small file could make it copy without end.
 */
#define MOST_TEXT_OF_SITE (4 * MIB)
#define MOST_TEXT (UINT64_C(1024) * MIB)

/* It is a DSO so that it can be the parent of the others, which then keep it alive. */
struct stored_names {
	struct dso base;
	struct names names;
	struct u64map dsos;       /* by their modules */
	struct u64map positions;  /* by their sites, once they are asked for */
	struct u64map identities; /* a list in the arena, by its function; likewise */
	struct arena arena;
	uint64_t text_bytes;   /* that its sites refer to */
	VEC(bool) is_admitted; /* by site */
};

struct stored_dso {
	struct dso base;
	uint32_t module;
	const struct runtime *generator;
};

static const struct stored_dso *as_stored(const struct dso *dso)
{
	return (const struct stored_dso *)dso;
}

static struct stored_names *shared_by(const struct dso *dso)
{
	return (struct stored_names *)dso->parent;
}

static uint32_t function_at(uint64_t offset)
{
	return (uint32_t)(offset >> 32);
}

static uint32_t site_at(uint64_t offset)
{
	return (uint32_t)offset;
}

static struct identity_list identities_of(struct stored_names *stored, uint32_t function)
{
	struct identity_list *known = u64map_get_pointer(&stored->identities, function);
	struct identity_list list =
		known ? *known : site_read_identities(&stored->names, function, &stored->arena);

	if (!known && list.count)
		u64map_set_pointer(&stored->identities, function,
				   arena_copy(&stored->arena, &list, sizeof list));
	return list;
}

/* The distance is the site, so that the offset less the distance still stands for the function. */
static struct code_name name_at(const struct dso *dso, uint64_t offset)
{
	struct stored_names *stored = shared_by(dso);
	struct stored_function function = site_read_function(&stored->names, function_at(offset));

	if (function.naming == NAME_UNKNOWN)
		return (struct code_name){ NAME_UNKNOWN };
	const char *tab = function.names_module ? strchr(function.name, '\t') : NULL;

	return (struct code_name){ function.naming,
				   function.name,
				   function.start,
				   function.size,
				   site_at(offset),
				   tab ? tab + 1 : NULL,
				   identities_of(stored, function_at(offset)) };
}

static struct code_name variable_at(const struct dso *dso, uint64_t offset)
{
	struct code_name found = name_at(dso, offset);

	found.distance = site_read(&shared_by(dso)->names, site_at(offset)).distance;
	return found;
}

static enum tier tier_at(const struct dso *dso, uint64_t offset)
{
	return site_read(&shared_by(dso)->names, site_at(offset)).tier;
}

static const struct runtime *generator(const struct dso *dso)
{
	return as_stored(dso)->generator;
}

static uint64_t public_offset(const struct dso *dso, uint64_t offset)
{
	return site_read_function(&shared_by(dso)->names, function_at(offset)).public_offset;
}

static const struct source_position *position_at(struct dso *dso, uint64_t offset, bool *pending)
{
	struct stored_names *stored = shared_by(dso);
	struct source_position *position = u64map_get_pointer(&stored->positions, site_at(offset));

	if (!position && (position = site_read_position(&stored->names, site_at(offset))))
		u64map_set_pointer(&stored->positions, site_at(offset), position);
	return position;
}

static void provide(struct dso *dso, const struct dso_needs *needs)
{
	dso_load_sources(dso, &needs->sources, source_context_of_store(NULL));
}

static char *describe_names(const struct dso *dso)
{
	return xstrdup(_("what was stored at the time"));
}

static char *advise(const struct dso *dso)
{
	const char *advice =
		site_read_module(&shared_by(dso)->names, as_stored(dso)->module).advice;

	return advice ? xstrdup(advice) : NULL;
}

static char *advise_on_lines(const struct dso *dso)
{
	return xstrdup(_(
		"This code had no source lines when it was stored, and no instructions are kept."));
}

#define STORED_OPS(kind)                                                                      \
	{                                                                                     \
		kind, .is_stored = true, .generator = generator, .name_at = name_at,          \
		      .tier_at = tier_at, .variable_at = variable_at,                         \
		      .public_offset = public_offset, .position_at = position_at,             \
		      .provide = provide, .describe_names = describe_names, .advise = advise, \
		      .advise_on_lines = advise_on_lines                                      \
	}

static const struct dso_ops ops_of_kind[] = {
	[MODULE_USER] = STORED_OPS(CODE_USER),
	[MODULE_KERNEL] = STORED_OPS(CODE_KERNEL),
	[MODULE_GENERATED] = STORED_OPS(CODE_JIT),
};

static struct dso *create_dso(struct stored_names *stored, uint32_t id)
{
	struct stored_module module = site_read_module(&stored->names, id);
	const struct runtime *runtime = runtime_named(module.runtime ? module.runtime : "");

	if (module.kind == MODULE_SCRIPT)
		return script_dso_create(stored->base.set, runtime, NULL);
	struct stored_dso *dso =
		dso_set_add(stored->base.set, &ops_of_kind[module.kind], sizeof *dso, module.path);

	dso->module = id;
	dso->base.parent = &stored->base;
	dso->base.name = arena_string(&stored->arena, module.name);
	dso->base.build_id = module.build_id;
	if (module.kind == MODULE_GENERATED)
		dso->generator = runtime;
	else
		dso->base.known_symbols = runtime_known_symbols(runtime);
	return &dso->base;
}

static uint64_t script_offset(struct dso *dso, const struct stored_function *function,
			      struct stored_site site)
{
	auto_free struct script_function *script =
		function->naming == NAME_FOUND
			? script_function_create_at(function->name, function->file, function->place)
			: NULL;

	return script_dso_offset(
		dso, &(struct script_frame){ script, site.line, site.tier, site.script_flags });
}

static bool admit(struct stored_names *stored, uint32_t site, uint32_t function)
{
	vec_extend(&stored->is_admitted, (size_t)site + 1);
	if (stored->is_admitted.items[site] || stored->text_bytes > MOST_TEXT)
		return stored->is_admitted.items[site];
	size_t bytes = names_referred_bytes(&stored->names, site) +
		       names_referred_bytes(&stored->names, function);

	stored->text_bytes += MIN(bytes, MOST_TEXT_OF_SITE);
	return stored->is_admitted.items[site] = bytes <= MOST_TEXT_OF_SITE;
}

static struct location locate(struct stored_names *stored, uint32_t id)
{
	struct stored_site site = site_read(&stored->names, id);
	struct location unknown = { 0, dso_id(stored->base.set->unknown) };

	if (!site.function)
		return id && site.line < LABELS ? (struct location){ site.line, 0 } : unknown;
	if (!admit(stored, id, site.function))
		return unknown;
	struct stored_function function = site_read_function(&stored->names, site.function);
	struct dso *dso = u64map_get_pointer(&stored->dsos, function.module);

	if (!dso)
		u64map_set_pointer(&stored->dsos, function.module,
				   dso = create_dso(stored, function.module));
	return (struct location){ script_dso_runtime(dso) ? script_offset(dso, &function, site)
							  : (uint64_t)site.function << 32 | id,
				  dso_id(dso) };
}

struct location stored_names_locate(struct stored_names *stored, const struct names *from,
				    uint32_t site, id_vec *copies, bool is_data)
{
	struct location location = locate(stored, names_copy(&stored->names, from, site, copies));

	if (is_data)
		location.dso = DATA_LOCATION |
			       (location.dso ? location.dso : dso_id(stored->base.set->unknown));
	return location;
}

size_t stored_names_bytes(const struct stored_names *stored)
{
	/* Only the sites of the rows that are shown get their copies. */
	return names_bytes(&stored->names) + stored->text_bytes / 8;
}

static void destroy_names(struct dso *dso)
{
	struct stored_names *stored = (struct stored_names *)dso;

	u64map_foreach(slot, &stored->positions)
		source_position_destroy(slot->pointer);
	names_deinit(&stored->names);
	u64map_deinit(&stored->dsos);
	u64map_deinit(&stored->positions);
	u64map_deinit(&stored->identities);
	vec_free(&stored->is_admitted);
	arena_deinit(&stored->arena);
}

struct stored_names *stored_names_create(struct dso_set *set)
{
	static const struct dso_ops ops = { CODE_USER, .destroy = destroy_names };

	return dso_set_add(set, &ops, sizeof(struct stored_names), "[stored]");
}
