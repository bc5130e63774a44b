#include "query/advice.h"

#include "base/i18n.h"
#include "base/number.h"
#include "dso/dso_advice.h"
#include "dso/dso_jit.h"
#include "dso/dso_load.h"

/* Shares of the window, in percent. */
#define WORTH_FETCHING 1.0
#define WORTH_A_NOTICE 5.0

struct nameless {
	uint64_t dso;
	double self, in_stacks; /* weights; a stack counts in the latter for each of its frames */
};

static struct nameless *nameless_entry(const struct filter_cache *cache, struct interner *table,
				       uint32_t function)
{
	uint64_t dso = namer_at(cache->namer, function)->key.nameless_in;

	return dso ? intern_entry(table, &dso, sizeof dso) : NULL;
}

static void weigh_nameless(const struct filter_cache *cache, const window_entry_vec *entries,
			   struct interner *table)
{
	auto_free double *below = xcalloc(cache->paths.limit, sizeof *below);
	struct nameless *nameless;

	vec_foreach(entry, entries) {
		below[entry->key.path] += (double)entry->now.weight;
		if ((nameless = nameless_entry(cache, table,
					       filter_cache_path(cache, entry->key.path)->self)))
			nameless->self += (double)entry->now.weight;
	}
	for (uint32_t id = cache->paths.limit - 1; id; id--) {
		struct path_key path = filter_cache_path(cache, id)->key;

		below[path.parent] += below[id];
		if (below[id] > 0 && (nameless = nameless_entry(cache, table, path.function)))
			nameless->in_stacks += below[id];
	}
}

static void advise_on_names(const struct filter_cache *cache, const window_entry_vec *entries,
			    struct result *result)
{
	CLEANUP(interner_clear) struct interner table = INTERNER_OF(struct nameless);
	struct dso_set *dsos = cache->namer->dsos;
	double whole = (double)result->window.shown.weight;
	uint64_t version = dsos->names_version;

	weigh_nameless(cache, entries, &table);
	interner_foreach(const struct nameless, entry, &table) {
		struct dso *dso = dso_set_find(dsos, (uint32_t)entry->dso);

		if (dso->kind == DSO_JIT)
			dso_jit_refresh(dsos, dso);
		else if (dso->kind == DSO_KERNEL)
			dso = dso->kernel.names_in;
		else if (dso->state == DSO_LOADED &&
			 percent(entry->in_stacks, whole) >= WORTH_FETCHING)
			dso_download(dsos, dso);
		result->incomplete |= dso->jobs > 0;
		char *advice = !dso->jobs && percent(entry->self, whole) >= WORTH_A_NOTICE
				       ? dso_advise(dsos, dso)
				       : NULL;

		if (advice && !string_vec_contains(&result->notices, advice))
			vec_push(&result->notices, advice);
		else
			free(advice);
	}
	result->incomplete |= dsos->names_version != version;
	dso_describe_downloads(dsos, &result->notices);
}

static void advise_on_stacks(struct result *result)
{
	static const char *const reasons[STACK_ENDS] = {
		[STACK_COPY_TOO_SMALL] = N_(
			"%.0f%% of stacks are cut because they are longer than the copy. --call-graph auto grows it, up to the kernel's 64 KiB."),
		[STACK_TOO_DEEP] =
			N_("%.0f%% of stacks are cut at the depth that --max-stack allows."),
		[STACK_NO_RULE] = N_(
			"%.0f%% of stacks are cut at code that has no unwind table and no frame pointer. Build it with -fno-omit-frame-pointer; start Java with -XX:+PreserveFramePointer; or use --call-graph auto."),
		[STACK_BAD_FRAME] = N_(
			"%.0f%% of stacks are cut where no caller could be confirmed, as at the base of a coroutine."),
		[STACK_UNREADABLE] = N_(
			"%.0f%% of stacks are cut because their memory could not be copied: it is on another stack, or heattop was overloaded."),
	};
	const struct summary *window = &result->window;

	for (size_t end = 0; end < STACK_ENDS; end++) {
		double share = percent((double)window->endings[end], (double)window->shown.samples);

		if (reasons[end] && share >= 1 && window->endings[end] >= 10)
			vec_push(&result->notices, xasprintf(_(reasons[end]), share));
	}
}

void advise(const struct filter_cache *cache, const window_entry_vec *entries,
	    struct result *result)
{
	const struct summary *window = &result->window;

	advise_on_names(cache, entries, result);
	advise_on_stacks(result);
	if (window->lost)
		vec_push(
			&result->notices,
			xstrdup(_(
				"Some records were lost. Sample less often with -F, or enlarge the buffers with -m.")));
	if (window->throttled)
		vec_push(
			&result->notices,
			xstrdup(_(
				"The kernel throttled sampling, so the figures are too low. Sample less often with -F or -c.")));
	double error =
		MAX(summary_standard_error(window), summary_standard_error(&result->baseline));

	if (window->thinned || result->baseline.thinned)
		vec_push(
			&result->notices,
			xasprintf(
				_("These shares are approximate, with a standard error of up to %.1f points: the samples were thinned to fit in memory. --history allows more."),
				error));
	else if (window->estimated || result->baseline.estimated)
		vec_push(
			&result->notices,
			xasprintf(
				_("These shares are estimated from a draw of the window's samples, with a standard error of up to %.1f points. A narrower window or zoom is exact, and so is what P saves."),
				error));
}
