#include "engine/model.h"

#include "base/number.h"
#include "dso/dso_retire.h"
#include "profile/budget.h"

#define LINGER_AFTER_EXIT (500 * MILLISECOND)
#define COLLECT_AT_MOST_EVERY (10 * SECOND)

enum {
	LEAST_DSO_BYTES = 64 * KIB, /* so that many empty ones are worth a collection too */
	LEAST_UNMAPPED_ALLOWANCE = 32 * MIB,
	MOST_THINNINGS = 16,
};

bool model_init(struct model *model, const struct model_settings *settings)
{
	*model = (struct model){ .batch.profile = &model->profile,
				 .waits.profile = &model->profile };
	bool ready = dso_set_init(&model->dsos, settings->host, settings->symbols, &model->notices,
				  settings->load_aside);

	machine_init(&model->machine, &model->dsos);
	model->machine.tracks_data = settings->data;
	model->unmapped_allowance = MAX(settings->history.budget / 2, LEAST_UNMAPPED_ALLOWANCE);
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
	model->machine.tracks_data = before.tracks_data;
	model->weighed_at = model->collected_at = model->last_activity = 0;
}

void model_deinit(struct model *model)
{
	if (model->unwinder)
		unwinder_destroy(model->unwinder);
	vec_free(&model->callers);
	sample_batch_deinit(&model->batch);
	waits_deinit(&model->waits);
	querier_deinit(&model->querier);
	profile_deinit(&model->profile);
	machine_deinit(&model->machine);
	dso_set_deinit(&model->dsos);
	notices_deinit(&model->notices);
}

void model_cut(struct model *model)
{
	sample_batch_flush(&model->batch);
	waits_count_until(&model->waits, profile_now(&model->profile));
	profile_cut(&model->profile);
}

/* Those that are mapped or annotated must be marked, and no others. */
static void retire_dsos(struct model *model)
{
	const struct interner *locations = &model->profile.locations;
	struct retirement retirement = { 0 };

	retirement_begin(&retirement, &model->dsos, model->unmapped_allowance);
	for (uint32_t id = 1; retirement.remains.count && id < locations->limit; id++) {
		const struct location *location = interner_at(locations, id);

		if (!(location->dso & DATA_LOCATION))
			retirement_keep(&retirement, &model->dsos, (uint32_t)location->dso,
					location->offset);
	}
	retirement_finish(&retirement, &model->dsos);
}

static void sweep(struct model *model)
{
	CLEANUP(u64map_deinit) struct u64map needed = { 0 };
	cell_vec in_use = { 0 };

	waits_list_in_use(&model->waits, &in_use);
	profile_sweep(&model->profile, &in_use, &needed);
	vec_free(&in_use);
	machine_mark_dsos(&model->machine);
	listing_mark_dsos(&model->querier.listing, &model->dsos);
	retire_dsos(model);
	u64map_foreach(slot, &needed)
		dso_set_mark(&model->dsos, (uint32_t)slot->key);
	dso_set_sweep(&model->dsos);
	model->profile.owners_bytes = dso_set_retired_bytes(&model->dsos);
}

static bool is_over_budget(const struct model *model)
{
	return profile_bytes(&model->profile) > model->profile.settings.budget;
}

static void collect_garbage(struct model *model)
{
	waits_count_until(&model->waits, profile_now(&model->profile));
	bool was_over = is_over_budget(model);

	sweep(model);
	if (!was_over && !is_over_budget(model))
		return;
	for (int round = 0; round < MOST_THINNINGS && profile_thin(&model->profile); round++)
		sweep(model);
}

/* What collecting could free without thinning. */
static struct weight weigh(const struct model *model)
{
	struct weight weight = { interner_bytes(&model->profile.stacks) +
				 interner_bytes(&model->profile.contexts) +
				 model->dsos.by_id.count * LEAST_DSO_BYTES };

	u64map_foreach(slot, &model->dsos.by_id)
		weight.of_dsos += dso_bytes(slot->pointer);
	return weight;
}

static bool has_garbage(struct model *model, uint64_t now)
{
	if (is_over_budget(model))
		return true;
	if (now < model->weighed_at + SECOND)
		return false;
	model->weighed_at = now;

	struct weight weight = weigh(model);

	return weight.of_dsos > model->collected.of_dsos + model->unmapped_allowance ||
	       (now > model->collected_at + COLLECT_AT_MOST_EVERY &&
		weight.collectable > model->collected.collectable / 2 * 3);
}

bool model_tend(struct model *model)
{
	uint64_t now = profile_now(&model->profile);
	bool names_came = dso_set_collect(&model->dsos);

	sample_batch_flush(&model->batch);
	machine_reap(&model->machine, subtract_or_zero(model->start_time + now, LINGER_AFTER_EXIT));
	if (has_garbage(model, now)) {
		collect_garbage(model);
		model->collected_at = now;
		model->collected = weigh(model);
	}
	dso_set_close_files(&model->dsos);
	return names_came;
}

struct result *model_query(struct model *model, const struct query *query)
{
	static const struct event_info waits = { .name = "off-cpu", .in_nanoseconds = true };

	sample_batch_flush(&model->batch);
	if (query_is_of_waits(query))
		waits_count_until(&model->waits, profile_now(&model->profile));
	return querier_answer(&model->querier, query,
			      query_is_of_waits(query) ? &waits : &model->events[query->event]);
}
