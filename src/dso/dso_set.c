#include "dso/dso_set.h"

#include "base/i18n.h"
#include "base/text.h"
#include "debuginfo/source_file.h"
#include "dso/kind.h"

#include <assert.h>

static char *advise_on_unknown(const struct dso *dso)
{
	if (!provider_is_live(dso->set->provider))
		return xstrdup(_("Some samples are in code of which the recording has no maps."));
	return xstrdup(_(
		"Some samples are in code whose maps are unknown, as of another user's process or one outside this container. Run heattop with sudo, on the host."));
}

static const struct dso_ops name_ops = { CODE_USER };
static const struct dso_ops unknown_ops = { CODE_USER, .advise = advise_on_unknown };

void *dso_set_add(struct dso_set *set, const struct dso_ops *ops, size_t size, const char *path)
{
	struct dso *dso = xcalloc(1, size);

	assert(size >= sizeof *dso);
	*dso = (struct dso){ ops, ++set->last_id, .needs_no_user = !ops->use, .set = set,
			     .path = xstrdup(path) };
	dso->name = *path == '[' ? dso->path : text_base_name(dso->path);
	u64map_set_pointer(&set->by_id, dso->id, dso);
	return dso;
}

struct dso *dso_set_add_name(struct dso_set *set, const char *name)
{
	return dso_set_add(set, &name_ops, sizeof(struct dso), name);
}

static void destroy(struct dso *dso)
{
	assert(!dso->jobs);
	if (dso->ops->destroy)
		dso->ops->destroy(dso);
	dso_forget_functions(dso);
	vec_foreach(file, &dso->sources)
		source_file_destroy(*file);
	vec_free(&dso->sources);
	notices_deinit(&dso->notices);
	free(dso->path);
	free(dso);
}

void dso_set_init(struct dso_set *set, const struct host *host,
		  const struct symbol_options *options, struct notices *notices,
		  struct dso_workers workers)
{
	*set = (struct dso_set){ host, options, notices, workers };
	set->unknown = dso_set_add(set, &unknown_ops, sizeof(struct dso), UNKNOWN_NAME);
	set->guest = dso_set_add_name(set, "[guest]");
	dso_set_begin(set, NULL);
}

void dso_set_deinit(struct dso_set *set)
{
	dso_set_end_batch(set);
	u64map_foreach(slot, &set->by_id)
		destroy(slot->pointer);
	vec_foreach(provider, &set->providers)
		provider_destroy(*provider);
	u64map_deinit(&set->by_id);
	u64map_deinit(&set->by_identity);
	vec_free(&set->with_open_file);
	vec_free(&set->lately_checked);
	vec_free(&set->providers);
	free(set->own_program);
}

void dso_set_begin(struct dso_set *set, const struct origin *origin)
{
	set->provider = provider_create(set->host, set->options, origin);
	vec_push(&set->providers, set->provider);
	u64map_deinit(&set->by_identity);
}

void dso_set_hold_file(struct dso_set *set, struct dso *dso)
{
	vec_push(&set->with_open_file, dso);
}

void dso_set_end_batch(struct dso_set *set)
{
	vec_foreach(dso, &set->with_open_file)
		(*dso)->ops->close_file(*dso);
	set->with_open_file.count = 0;
	set->batch++;
}

void dso_set_refresh(struct dso_set *set)
{
	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		if (dso->ops->refresh)
			dso->ops->refresh(dso);
	}
}

void dso_set_sweep(struct dso_set *set)
{
	struct u64map by_id = { 0 }, by_identity = { 0 };

	dso_set_end_batch(set);
	set->lately_checked.count = 0;
	set->unknown->marked = set->guest->marked = true;
	u64map_foreach(slot, &set->by_id) {
		const struct dso *dso = slot->pointer;

		if (dso->marked || dso->jobs)
			dso_mark(dso->parent);
	}
	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		if (dso->marked || dso->jobs) {
			dso->marked = false;
			u64map_set_pointer(&by_id, dso->id, dso);
		} else {
			destroy(dso);
		}
	}
	/* A new map of a retired file gets a new DSO. */
	u64map_foreach(slot, &set->by_identity) {
		const struct dso *dso = u64map_get_pointer(&by_id, slot->value);

		if (dso && !dso_is_retired(dso))
			u64map_set(&by_identity, slot->key, slot->value);
	}
	u64map_deinit(&set->by_id);
	u64map_deinit(&set->by_identity);
	set->by_id = by_id;
	set->by_identity = by_identity;
}
