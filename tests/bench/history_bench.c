/*
 * The time of each view over a full history: an hour of 1,000 samples a second from 16 threads,
 * whose stacks are walks of up to 24 frames through a call graph of 400 functions.
 */
#include "tests/support/world.h"

#include "base/ranges.h"
#include "profile/budget.h"

enum {
	RATE = 1000,
	REPEATS = 5,
};

/* Of the functions that one calls, the first takes most of its time. */
static void make_stack(struct made_sample *sample)
{
	unsigned function = 0;

	sample->depth = 8 + draw(17);
	for (size_t at = sample->depth; at-- > 0;) {
		sample->functions[at] = function;
		function = (function * 7 + (draw(8) ? 1 : 2 + (unsigned)draw(2))) % FUNCTIONS;
	}
}

static void fill(struct world *world)
{
	for (uint64_t second = 0; second < 3600; second++) {
		for (int i = 0; i < RATE; i++) {
			struct made_sample sample = { 10, 10 + (pid_t)draw(16), (uint32_t)draw(4),
						      0, MILLISECOND };

			make_stack(&sample);
			world_sample(world, &sample);
		}
		world_advance(world, (second + 1) * SECOND);
	}
}

/* Each time as if just after a zoom, when the timeline has to be worked out too. */
static double milliseconds_for(struct world *world, struct query query)
{
	uint64_t times[REPEATS];

	for (int i = 0; i < REPEATS; i++) {
		uint64_t start = clock_now();

		timeline_cache_deinit(&world->model.querier.timeline);
		totals_cache_deinit(&world->model.querier.totals_cache);
		result_destroy(world_query(world, query));
		times[i] = clock_now() - start;
	}
	qsort(times, REPEATS, sizeof *times, compare_starts);
	uint64_t median = times[REPEATS / 2];

	return (double)median / MILLISECOND;
}

int main(void)
{
	static const struct {
		const char *name;
		struct query query;
	} views[] = {
		{ "functions", { SHAPE_LIST, .keys = { { KEY_DSO, KEY_SYMBOL }, 2 } } },
		{ "threads", { SHAPE_HIERARCHY, .keys = { { KEY_TGID, KEY_TID }, 2 } } },
		{ "DSOs", { SHAPE_LIST, .keys = { { KEY_DSO }, 1 } } },
		{ "tree or flame graph", { SHAPE_TOP_DOWN, .least_percent = 0.02 } },
		{ "tree, bottom-up", { SHAPE_BOTTOM_UP, .least_percent = 0.02 } },
		{ "callers",
		  { SHAPE_NEIGHBOURS, .focus_dso = "[kernel.kallsyms]", .focus_symbol = "f1" } },
	};

	if (scratch_enter(NULL) != 0)
		return EXIT_FAILURE;
	struct world *world = world_create(usual_history());
	const struct profile *profile = &world->model.profile;

	fill(world);
	printf("history: %zu MiB, %zu slices, %zu cells, %u stack nodes\n",
	       profile_bytes(profile) / MIB, profile->slices.count, profile->closed_cells,
	       interner_count(&profile->stacks));
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		struct query query = views[i].query;

		query.totals = query.trends = query.timeline = query.quick = true;
		double whole = milliseconds_for(world, query);

		query.window.from = world->time - 10 * SECOND;
		printf("history: %-22s%6.1f ms for all of it,%5.1f ms for the last 10 s\n",
		       views[i].name, whole, milliseconds_for(world, query));
	}
	world_destroy(world);
	return scratch_leave(NULL);
}
