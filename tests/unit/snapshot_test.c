/* Queries that let samples in while they run. */
#include "tests/support/world.h"

#include <inttypes.h>
#include <sched.h>

enum {
	SAMPLES_A_SECOND = 1000,
	SECONDS = 8,
	OPEN_SAMPLES = 2 * STEPS_PER_YIELD, /* so that a query yields within the open slice */
	THREADS = 20,
	MOST_TURNS = 40,
};

static void add_samples(struct world *world, int count, pid_t first_tid)
{
	while (count--) {
		pid_t tid = first_tid + (pid_t)draw(THREADS);
		struct made_sample made = { tid, tid, (uint32_t)draw(4), .period = 1 + draw(9),
					    .depth = 1 + draw(5) };

		for (size_t i = 0; i < made.depth; i++)
			made.functions[i] = (unsigned)draw(40);
		world_sample(world, &made);
		if (!draw(50))
			world_switch(world, tid, draw(2), false);
	}
}

static struct world *make_history(void)
{
	struct world *world = world_create(usual_history());

	for (int second = 0; second < SECONDS; second++) {
		add_samples(world, SAMPLES_A_SECOND, 1);
		world_advance(world, world->time + SECOND);
	}
	add_samples(world, OPEN_SAMPLES, 1);
	world_advance(world, world->time + SECOND / 2);
	return world;
}

/* It stands in for the engine's thread. */
struct intake {
	struct world *world;
	struct turn_lock lock;
	bool query_has_ended;
	int turns;
};

/* Each turn adds to the open slice, grows the tables, and makes old slices due to merge. */
static void *take_turns(void *argument)
{
	struct intake *intake = argument;
	struct world *world = intake->world;

	for (turn_begin(&intake->lock); !intake->query_has_ended; turn_yield(&intake->lock)) {
		if (intake->turns == MOST_TURNS)
			continue;
		add_samples(world, 2 * SAMPLES_A_SECOND, 1 + intake->turns++ * THREADS);
		world_advance(world, world->time + 20 * SECOND);
	}
	turn_end(&intake->lock);
	return NULL;
}

/* The caller has the lock. */
static void await_other_user(struct turn_lock *lock)
{
	while (pthread_mutex_trylock(&lock->next) == 0) {
		pthread_mutex_unlock(&lock->next);
		sched_yield();
	}
}

static struct result *query_during_intake(struct world *world, const struct query *query,
					  int *turns)
{
	struct intake intake = { world, TURN_LOCK_INIT };
	pthread_t thread;

	world->model.lock = &intake.lock;
	turn_begin(&intake.lock);
	assert_int_equal(pthread_create(&thread, NULL, take_turns, &intake), 0);
	await_other_user(&intake.lock);
	struct result *result = model_query(&world->model, query);

	intake.query_has_ended = true;
	turn_end(&intake.lock);
	pthread_join(thread, NULL);
	world->model.lock = NULL;
	*turns = intake.turns;
	return result;
}

static void print_amount(struct buffer *out, const struct amount *amount)
{
	buffer_printf(out, " %" PRIu64 "/%" PRIu64, amount->samples, amount->weight);
}

static const char *figures(const struct result *result)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "until %" PRIu64, result->window.span.to);
	print_amount(&text, &result->window.all);
	print_amount(&text, &result->baseline.all);
	print_amount(&text, &result->listing.total);
	vec_foreach(row, &result->rows) {
		buffer_printf(&text, "\n%" PRIx64, row->id);
		print_amount(&text, &row->self);
		print_amount(&text, &row->total);
	}
	vec_foreach(point, &result->timeline)
		print_amount(&text, &point->amount);
	vec_foreach(trace, &result->traces.all)
		print_amount(&text, &trace->amount);
	return keep(buffer_take(&text));
}

static uint64_t all_samples(struct world *world)
{
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	return result->window.all.samples;
}

static void expect_the_snapshots_figures(struct query query, size_t budget)
{
	struct world *world = make_history();
	int turns;

	query.window.to = FOREVER;
	sort_keys_add(&query.keys, KEY_SYMBOL);
	auto_result struct result *before = world_query(world, query);
	uint64_t samples = all_samples(world);

	world->model.profile.settings.budget = budget;
	auto_result struct result *during = query_during_intake(world, &query, &turns);

	assert_true(turns > 0 && before->rows.count > 0);
	assert_true(text_equal(figures(during), figures(before)));
	/* The samples that came meanwhile are all there. */
	world->model.profile.settings.budget = SIZE_MAX;
	assert_int_equal(all_samples(world), samples + (uint64_t)turns * 2 * SAMPLES_A_SECOND);
	world_destroy(world);
}

static void test_a_list_with_its_timeline_and_a_baseline(void **state)
{
	expect_the_snapshots_figures((struct query){ .keys = { { KEY_TID }, 1 },
						     .totals = true,
						     .timeline = true,
						     .baseline = { 0, 3 * SECOND } },
				     SIZE_MAX);
}

static void test_a_tree_while_the_history_is_over_its_budget(void **state)
{
	expect_the_snapshots_figures((struct query){ .shape = SHAPE_TOP_DOWN }, 64 * KIB);
}

static void test_a_quick_query(void **state)
{
	expect_the_snapshots_figures((struct query){ .quick = true, .trends = true }, 64 * KIB);
}

static void test_traces(void **state)
{
	expect_the_snapshots_figures((struct query){ .traces = true }, 64 * KIB);
}

static void test_a_listing(void **state)
{
	expect_the_snapshots_figures((struct query){ .listing = { LISTING_INSTRUCTIONS, "f3" } },
				     64 * KIB);
}

static void test_waits(void **state)
{
	expect_the_snapshots_figures(
		(struct query){ .measure = MEASURE_WAITS, .keys = { { KEY_TID }, 1 } }, 64 * KIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_list_with_its_timeline_and_a_baseline),
		TEST(test_a_tree_while_the_history_is_over_its_budget),
		TEST(test_a_quick_query),
		TEST(test_traces),
		TEST(test_a_listing),
		TEST(test_waits),
	};

	return RUN_TESTS(tests);
}
