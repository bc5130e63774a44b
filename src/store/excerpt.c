#include "store/excerpt.h"

#include "base/i18n.h"
#include "kernel/idle.h"

struct taker {
	const struct excerpt_source *source;
	struct excerpt *excerpt;
	struct site_writer sites;
	struct key_copier copier;
};

struct excerpt *excerpt_create(void)
{
	struct excerpt *excerpt = xcalloc(1, sizeof *excerpt);

	profile_init_tables(&excerpt->tables);
	return excerpt;
}

void excerpt_destroy(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	vec_free(&excerpt->run.events);
	string_vec_free(&excerpt->notices);
	names_deinit(&excerpt->names);
	profile_deinit(&excerpt->tables);
	stored_slices_free(&excerpt->slices);
	free(excerpt);
}

static uint32_t name_location(struct key_copier *copier, uint32_t id, bool is_data)
{
	struct taker *taker = copier->context;

	return site_write(&taker->sites, *(const struct location *)interner_at(
						 &taker->source->profile->locations, id));
}

/* As a query decides it. The idle task also handles interrupts, which is real work. */
static bool is_idle_code(const struct names *names, uint32_t site)
{
	uint32_t id = site_read(names, site).function;
	struct stored_function function = site_read_function(names, id);

	return id && site_read_module(names, function.module).kind == MODULE_KERNEL &&
	       (function.naming == NAME_UNKNOWN || kernel_function_is_idle(function.name));
}

static void mark_idle_time(struct excerpt *excerpt, cell_vec *cells)
{
	vec_foreach(cell, cells) {
		struct context context = profile_context_at(&excerpt->tables, cell->key.context);

		if (context.tid || !is_idle_code(&excerpt->names, cell->key.leaf))
			continue;
		context.is_idle = true;
		cell->key.context = profile_context(&excerpt->tables, &context);
	}
}

static bool needs_scaling(const struct event_info *event)
{
	return event_is_multiplexed(event) && !event->timed && event->missed < 1;
}

/* The share of time that an event had a counter changes, so it is allowed for here, for good. */
static void scale_multiplexed(cell_vec *cells, const struct event_info *events)
{
	vec_foreach(cell, cells)
		if (needs_scaling(&events[cell->key.event]))
			cell->weight = (uint64_t)((double)cell->weight /
						  (1 - events[cell->key.event].missed));
}

static void take_slice(struct taker *taker, const struct slice *slice)
{
	const struct excerpt_source *source = taker->source;
	struct stored_slice stored =
		stored_slice_make(slice, &source->profile->conditions,
				  wall_clock_at(&source->status->clock, slice->span.from));

	taker->copier.from = key_tables_of(source->profile);
	key_copier_copy(&taker->copier, &stored.slice);
	mark_idle_time(taker->excerpt, &stored.slice.cells[MEASURE_SAMPLES]);
	scale_multiplexed(&stored.slice.cells[MEASURE_SAMPLES], source->status->events);
	vec_push(&taker->excerpt->slices, stored);
}

static void describe_run(struct excerpt *excerpt, const struct engine_status *status)
{
	struct stored_run *run = &excerpt->run;

	memcpy(run->hostname, status->hostname, sizeof run->hostname);
	run->cpus = status->cpus;
	run->stacks = status->stacks;
	for (size_t i = 0; i < status->event_count; i++) {
		vec_push(&run->events, status->events[i]);
		if (needs_scaling(&status->events[i]))
			vec_push(
				&excerpt->notices,
				xasprintf(
					"%s had to share its counter, so its figures are scaled up.",
					status->events[i].name));
	}
}

struct excerpt *excerpt_take(const struct excerpt_source *source, struct span span,
			     struct needs *needs)
{
	struct excerpt *excerpt = excerpt_create();
	struct taker taker = { source,
			       excerpt,
			       { source->dsos, &excerpt->names, needs },
			       { .to = &excerpt->tables, name_location, &taker } };
	UNTRANSLATED_IF(true);

	vec_foreach(slice, &source->snapshot->slices) {
		if (!slice_is_within(slice, span) || !span_length(slice->span))
			continue;
		take_slice(&taker, slice);
		turn_yield(source->lock);
	}
	describe_run(excerpt, source->status);
	u64map_foreach(slot, &taker.sites.modules)
		dso_list_notices(dso_set_find(source->dsos, slot->key / 2), true,
				 &excerpt->notices);
	excerpt->incomplete = taker.sites.lacks_something;
	u64map_deinit(&taker.sites.modules);
	key_copier_deinit(&taker.copier);
	return excerpt;
}
