#include "engine/collect.h"

#include "base/log.h"
#include "base/number.h"
#include "dso/retire.h"
#include "profile/budget.h"

#define LINGER_AFTER_EXIT (500 * MILLISECOND)
#define RELEASE_EVERY (30 * SECOND)
#define KEEP_DWARF_FOR (10 * MINUTE)
#define COLLECT_AT_MOST_EVERY (10 * SECOND)

enum {
	LEAST_DSO_BYTES = 64 * KIB, /* so that many empty ones are worth a collection too */
	MOST_THINNINGS = 16,
};

/* The DSOs that are mapped or annotated must be marked, and no others. */
static void retire_dsos(struct model *model)
{
	const struct interner *locations = &model->profile.locations;
	struct retirement retirement = { 0 };

	retirement_begin(&retirement, &model->dsos, model->unmapped_allowance);
	for (uint32_t id = 1; retirement.offsets.count && id < locations->limit; id++)
		retirement_keep(&retirement, *(const struct location *)interner_at(locations, id));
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
		dso_mark(dso_set_find(&model->dsos, slot->key & ~DATA_LOCATION));
	dso_set_sweep(&model->dsos);
	model->profile.dso_bytes = dso_set_history_bytes(&model->dsos);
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
static struct footprint measure_footprint(const struct model *model)
{
	struct footprint footprint = { interner_bytes(&model->profile.stacks) +
				       interner_bytes(&model->profile.contexts) +
				       interner_bytes(&model->profile.wait_details) +
				       model->dsos.by_id.count * LEAST_DSO_BYTES };

	u64map_foreach(slot, &model->dsos.by_id)
		footprint.of_dsos += dso_bytes(slot->pointer);
	return footprint;
}

static bool has_garbage(struct model *model, uint64_t now)
{
	if (is_over_budget(model))
		return true;
	if (now < model->measured_at + SECOND)
		return false;
	model->measured_at = now;
	model->profile.dso_bytes = dso_set_history_bytes(&model->dsos);

	struct footprint footprint = measure_footprint(model);

	return footprint.of_dsos > model->collected.of_dsos + model->unmapped_allowance ||
	       (now > model->collected_at + COLLECT_AT_MOST_EVERY &&
		footprint.collectable > model->collected.collectable / 2 * 3);
}

static void forget_threads(struct model *model)
{
	const struct proc_lookup *lookup = &model->lookup;
	struct machine *machine = &model->machine;

	if (lookup->exit) {
		audit_continue(&model->audit, machine, model->pools[POOL_OPENER], model_now(model));
		for (struct audited gone;
		     audit_next_gone(&model->audit, machine, model_now(model), &gone);)
			lookup->exit(lookup->context, gone.pid, gone.tid, model_now(model));
	}
	vec_foreach(serial, &machine->vanished)
		waits_forget_thread(&model->waits, *serial, FOREVER);
	machine->vanished.count = 0;
	machine_reap(machine, subtract_or_zero(model_now(model), LINGER_AFTER_EXIT));
}

bool model_tend(struct model *model)
{
	uint64_t now = profile_now(&model->profile);
	bool jobs_changed = false;

	for (enum pool pool = 0; pool < POOLS; pool++)
		jobs_changed |= workers_collect(model->pools[pool]);
	sample_batch_flush(&model->batch);
	forget_threads(model);
	if (!model->profile.is_being_read)
		profile_trim_intervals(&model->profile);
	if (!model->profile.is_being_read && !model->is_stored && has_garbage(model, now)) {
		collect_garbage(model);
		model->collected_at = now;
		model->collected = measure_footprint(model);
		log_debug("the history takes %zu KiB, and %zu DSOs %zu KiB",
			  profile_bytes(&model->profile) / KIB, model->dsos.by_id.count,
			  model->collected.of_dsos / KIB);
	}
	dso_set_end_batch(&model->dsos);
	return jobs_changed;
}

void model_release_unused(struct model *model)
{
	uint64_t now = clock_now();

	if (now < model->released_at + RELEASE_EVERY)
		return;
	model->released_at = now;
	u64map_foreach(slot, &model->dsos.by_id)
		dso_release_lines(slot->pointer, subtract_or_zero(now, KEEP_DWARF_FOR));
	release_free_memory();
}
