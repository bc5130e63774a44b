#include "engine/model.h"

#include "base/i18n.h"
#include "base/number.h"
#include "dso/provide.h"
#include "engine/recording.h"
#include "machine/apply.h"
#include "profile/wait_changes.h"
#include "runtime/runtimes.h"

enum {
	LEAST_UNMAPPED_ALLOWANCE = 32 * MIB,
	RECORDERS_UNMAPPED_ALLOWANCE = 4 * MIB,
};

static bool create_pools(struct model *model, bool is_replay)
{
	/* Live records pile up while they wait for a file, so those cannot wait for long. */
	uint64_t patience = is_replay ? 3 * SECOND : 250 * MILLISECOND;
	struct workers_settings pools[POOLS] = {
		[POOL_OPENER] = { "heattop-opener", SIZE_MAX, patience, .rationed = !is_replay },
		[POOL_LOADER] = { "heattop-loader", 1, MAX(patience, SECOND) },
		[POOL_FETCHER] = { "heattop-fetcher", 1, FOREVER },
		[POOL_WRITER] = { "heattop-writer", 1, SECOND },
	};

	for (enum pool pool = 0; pool < POOLS; pool++) {
		pools[pool].name = model->lock ? pools[pool].name : NULL;
		pools[pool].isolated = true;
		pools[pool].lock = model->lock;
		if (!(model->pools[pool] = workers_create(pools[pool])))
			return false;
	}
	return true;
}

bool model_init(struct model *model, const struct model_settings *settings)
{
	*model = (struct model){ settings->lock, .batch.profile = &model->profile,
				 .waits.profile = &model->profile };
	bool ready = create_pools(model, settings->is_replay);

	dso_set_init(&model->dsos, settings->host, settings->symbols, &model->notices,
		     (struct dso_workers){ model->pools[POOL_OPENER], model->pools[POOL_LOADER],
					   model->pools[POOL_FETCHER] });
	model->dsos.sought = runtime_symbols();
	machine_init(&model->machine, &model->dsos);
	model->interpreters = (struct interpreters){ settings->host, model->pools[POOL_OPENER] };
	model->machine.interpreters = &model->interpreters;
	model->machine.tracks_data = settings->data;
	model->unmapped_allowance =
		settings->is_recorder ? RECORDERS_UNMAPPED_ALLOWANCE
				      : MAX(settings->history.budget / 2, LEAST_UNMAPPED_ALLOWANCE);
	profile_init(&model->profile, &settings->history);
	querier_init(&model->querier, &model->profile, &model->dsos);
	if (settings->stacks)
		model_take_stacks(model, settings->unwinding);
	return ready;
}

void model_take_stacks(struct model *model, struct unwind_settings settings)
{
	model->dsos.unwinding = true;
	model->unwinder = unwinder_create(&model->machine, settings);
}

void model_begin(struct model *model, const struct origin *origin)
{
	struct machine before = model->machine;

	waits_deinit(&model->waits);
	machine_deinit(&model->machine);
	dso_set_begin(&model->dsos, origin);
	machine_init(&model->machine, &model->dsos);
	model->machine.last_serial = before.last_serial;
	model->machine.interpreters = before.interpreters;
	model->machine.tracks_data = before.tracks_data;
	model->measured_at = model->collected_at = model->last_activity = 0;
	model->kernel_code_lost_until = 0;
}

bool model_end_jobs(struct model *model)
{
	for (enum pool pool = 0; pool < POOLS; pool++)
		if (model->pools[pool])
			workers_cancel(model->pools[pool]);
	/* A job that ends may submit another to any pool, so none goes until all are empty. */
	for (enum pool pool = 0; pool < POOLS; pool++)
		if (model->pools[pool] && !workers_stop(model->pools[pool]))
			return false;
	for (bool any = true; any;) {
		any = false;
		for (enum pool pool = 0; pool < POOLS; pool++)
			any |= model->pools[pool] && workers_collect(model->pools[pool]);
	}
	return true;
}

void model_deinit(struct model *model)
{
	if (!model_end_jobs(model))
		return;
	for (enum pool pool = 0; pool < POOLS; pool++)
		workers_destroy(model->pools[pool]);
	audit_deinit(&model->audit);
	if (model->unwinder)
		unwinder_destroy(model->unwinder);
	vec_free(&model->callers);
	sample_batch_deinit(&model->batch);
	waits_deinit(&model->waits);
	querier_deinit(&model->querier);
	profile_deinit(&model->profile);
	machine_deinit(&model->machine);
	interpreters_deinit(&model->interpreters);
	dso_set_deinit(&model->dsos);
	notices_deinit(&model->notices);
}

void model_apply(struct model *model, const struct record *record)
{
	machine_apply(&model->machine, record);
	if (model->recorder)
		recording_add(model->recorder, &model->machine, record);
}

void model_cut(struct model *model)
{
	sample_batch_flush(&model->batch);
	waits_count_until(&model->waits, profile_now(&model->profile));
	profile_cut(&model->profile);
}

uint64_t model_closed_until(const struct model *model)
{
	const struct profile *profile = &model->profile;
	uint64_t end = profile->open.span.from;

	if (conditions_watch(&profile->conditions) != WATCH_TRACED || model->is_complete)
		return end;
	for (size_t i = profile->slices.count; end > model->waits.complete_until && i-- > 0;)
		end = profile->slices.items[i].span.from;
	return end;
}

void model_list_stalled(struct model *model, string_vec *paths)
{
	for (enum pool pool = 0; pool < POOLS; pool++)
		workers_list_stalled(model->pools[pool], paths);
}

/* Those of the run come before those of the result. */
static void add_notices(struct model *model, const struct query *query, struct result *result)
{
	CLEANUP(string_vec_free) string_vec stalled = { 0 };
	string_vec notices = { 0 };
	uint64_t from = span_length(query->baseline) ? MIN(query->baseline.from, query->window.from)
						     : query->window.from;

	notices_list(&model->notices, model->start_time + from, query->untranslated, &notices);
	model_list_stalled(model, &stalled);
	vec_foreach(path, &stalled)
		vec_push(
			&notices,
			xasprintf(
				_("%s does not answer, so heattop goes on without it. Its file system may have hung, or its process may be stuck."),
				*path));
	vec_foreach(notice, &result->notices)
		vec_push(&notices, *notice);
	vec_free(&result->notices);
	result->notices = notices;
}

struct result *model_answer(struct model *model, const struct query *query,
			    const struct profile_snapshot *snapshot)
{
	static const struct event_info waits = { .name = "off-cpu", .in_nanoseconds = true };
	CLEANUP(needs_deinit) struct needs needs = { 0 };
	struct query_input input = {
		snapshot, query_is_of_waits(query) ? &waits : &model->events[query->event],
		&model->events[query->event], model->is_complete ? NULL : model->lock
	};
	struct result *result = querier_answer(&model->querier, query, input, &needs);

	provide_needs(&model->dsos, &needs);
	add_notices(model, query, result);
	return result;
}

struct result *model_query(struct model *model, const struct query *query)
{
	CLEANUP(interval_log_deinit) struct interval_log open_waits = { 0 };

	sample_batch_flush(&model->batch);
	if (query_is_of_waits(query) || query_reads_intervals(query))
		waits_count_until(&model->waits, profile_now(&model->profile));
	if (query_reads_intervals(query))
		waits_list_open(&model->waits, &open_waits);
	struct profile_snapshot snapshot =
		profile_begin_reading(&model->profile, model->lock && !model->is_complete);

	vec_foreach(chunk, &open_waits.chunks)
		vec_push(&snapshot.intervals[MEASURE_WAITS].chunks, *chunk);
	struct result *result = model_answer(model, query, &snapshot);

	profile_end_reading(&model->profile, &snapshot);
	profile_catch_up_on_waits(&model->profile);
	return result;
}

void model_details(struct model *model, struct location location, struct details *details)
{
	CLEANUP(needs_deinit) struct needs needs = { 0 };

	querier_details(&model->querier, location, details, &needs);
	provide_needs(&model->dsos, &needs);
}
