#include "query/advice.h"

#include "base/i18n.h"
#include "base/number.h"

/* Shares of the window, in percent. */
#define WORTH_FETCHING 1.0
#define WORTH_A_NOTICE 5.0

/* A DSO that has code in the window. */
struct dso_weight {
	uint64_t dso;
	/* The weight of its unnamed code: as a leaf, and once for each unnamed frame of a stack. */
	double nameless_self, nameless_in_stacks;
	bool lacks_names;
};

static void weigh_function(const struct namer *namer, uint32_t id, double self, double in_stacks,
			   struct interner *table)
{
	const struct function *function = namer_at(namer, id);

	if (!function->location.dso)
		return;
	struct dso_weight *weight =
		intern_entry(table, &function->location.dso, sizeof weight->dso);

	if (function->key.nameless_in) {
		weight->lacks_names = true;
		weight->nameless_self += self;
		weight->nameless_in_stacks += in_stacks;
	}
}

static void weigh_dsos(const struct filter_cache *cache, const window_entry_vec *entries,
		       struct interner *table)
{
	const struct namer *namer = cache->namer;
	auto_free double *below = xcalloc(cache->paths.limit, sizeof *below);
	auto_free double *self = xcalloc(namer->functions.limit, sizeof *self);
	auto_free double *in_stacks = xcalloc(namer->functions.limit, sizeof *in_stacks);

	vec_foreach(entry, entries) {
		below[entry->key.path] += (double)entry->now.weight;
		self[filter_cache_path(cache, entry->key.path)->self] += (double)entry->now.weight;
	}
	for (uint32_t id = cache->paths.limit - 1; id; id--) {
		struct path_key path = filter_cache_path(cache, id)->key;

		below[path.parent] += below[id];
		in_stacks[path.function] += below[id];
	}
	for (uint32_t id = 1; id < namer->functions.limit; id++)
		if (in_stacks[id] > 0)
			weigh_function(namer, id, self[id], in_stacks[id], table);
}

static void advise_on_names(struct namer *namer, const struct dso *dso,
			    const struct dso_weight *weight, struct result *result)
{
	double whole = (double)result->window.shown.weight;
	struct dso_needs *needs = needs_of(&namer->needs, dso);

	needs->names = true;
	if (percent(weight->nameless_in_stacks, whole) >= WORTH_FETCHING && dso_may_download(dso))
		needs->debug_file = true;
	result->incomplete |= needs->debug_file || dso_is_loading(dso);
	char *advice = !needs->debug_file && percent(weight->nameless_self, whole) >= WORTH_A_NOTICE
			       ? dso_advise(dso)
			       : NULL;

	if (advice && !string_vec_contains(&result->notices, advice))
		vec_push(&result->notices, advice);
	else
		free(advice);
}

static void advise_on_dsos(const struct filter_cache *cache, const window_entry_vec *entries,
			   struct result *result)
{
	CLEANUP(interner_clear) struct interner table = INTERNER_OF(struct dso_weight);

	weigh_dsos(cache, entries, &table);
	interner_foreach(const struct dso_weight, weight, &table) {
		struct dso *dso = dso_set_find(cache->namer->dsos, weight->dso);

		dso_list_notices(dso, cache->query->untranslated, &result->notices);
		if (weight->lacks_names)
			advise_on_names(cache->namer, dso, weight, result);
	}
}

static void advise_on_stacks(struct result *result)
{
	static const char *const reasons[STACK_ENDS] = {
		[STACK_COPY_TOO_SMALL] = N_(
			"%.0f%% of stacks are cut because they are longer than the copy. --call-graph auto grows it, up to the kernel's 64 KiB."),
		[STACK_TOO_DEEP] =
			N_("%.0f%% of stacks are cut at the depth that --max-stack allows."),
		[STACK_NO_RULE] = N_(
			"%.0f%% of stacks are cut at code that has no unwind table and no frame pointer. Build it with -fno-omit-frame-pointer, or use --call-graph auto."),
		[STACK_BAD_FRAME] = N_(
			"%.0f%% of stacks are cut where no caller could be confirmed, as at the base of a coroutine."),
		[STACK_UNREADABLE] = N_(
			"%.0f%% of stacks are cut because their memory could not be copied: it is on another stack or past a page that was never touched, or heattop was overloaded. They go on as far as the code keeps frame pointers."),
		[STACK_CHAIN_LIMIT] = N_(
			"%.0f%% of stacks are cut at the most frames that the kernel gives. To raise that, while nothing is sampling: sudo sysctl kernel.perf_event_max_stack=1024"),
		[STACK_NO_USER_PART] = N_(
			"%.0f%% of stacks have only the kernel's frames, because the recording lacks those of user space."),
	};
	const struct summary *window = &result->window;

	for (size_t end = 0; end < STACK_ENDS; end++) {
		double share = percent((double)window->endings[end], (double)window->shown.samples);

		if (reasons[end] && share >= 1 && window->endings[end] >= 10)
			vec_push(&result->notices, xasprintf(_(reasons[end]), share));
	}
}

static void advise_on_gaps(const struct query *query, struct result *result)
{
	const struct summary *window = &result->window;
	double missing = percent((double)window->unrecorded, (double)span_length(window->span));

	if (!span_length(window->span) && span_length(query->window))
		result_add_headline(result, xstrdup(_("Nothing was recorded at that time.")));
	else if (missing >= 1)
		vec_push(
			&result->notices,
			xasprintf(
				_("Nothing was recorded for %.0f%% of this time. The figures are of the rest."),
				missing));
	if (span_length(query->baseline) && !span_length(result->baseline.span))
		result_add_headline(
			result, xstrdup(_("Nothing was recorded at the time of the baseline.")));
	if (query->stalls && !query->stalls_anywhere)
		vec_push(
			&result->notices,
			xstrdup(_(
				"A store keeps no single samples or waits, so it has no stalls.")));
}

void advise(const struct filter_cache *cache, const window_entry_vec *entries,
	    struct result *result)
{
	const struct summary *window = &result->window;
	bool is_stored = cache->namer->snapshot->is_stored;

	if (is_stored)
		advise_on_gaps(cache->query, result);
	advise_on_dsos(cache, entries, result);
	advise_on_stacks(result);
	if (window->lost_changes)
		vec_push(
			&result->notices,
			xstrdup(_(
				"Records of maps and tasks were lost, so some code may be shown as [unknown], and some tasks may be missing.")));
	if (window->lost > window->lost_changes)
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
	bool is_thinned = window->thinned || result->baseline.thinned;

	if (is_thinned && is_stored)
		vec_push(
			&result->notices,
			xasprintf(
				_("These shares are approximate, with a standard error of up to %.1f points: of very many stacks, a fair draw was kept."),
				error));
	else if (is_thinned)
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
