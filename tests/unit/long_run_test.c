/* What a machine's model meets only in a long run: dead maps, high serials and lost exits. */
#include "tests/support/world.h"

#include "sampling/targets/targets.h"

#include <inttypes.h>

#define PAGE UINT64_C(0x1000)
#define PROGRAM_AT UINT64_C(0x400000)
#define CHURN_AT (UINT64_C(1) << 32)

enum {
	PID = 10,
	LIBRARIES = 7
};

static struct process *the_process(struct world *world)
{
	return machine_find_process(&world->model.machine, PID);
}

/* Every third map is anonymous. */
static const char *path_of_map(uint64_t number)
{
	static const char *const paths[LIBRARIES] = { "/a", "/b", "/c", "/d", "/e", "/f", "/g" };

	return number % 3 ? paths[number % LIBRARIES] : ANONYMOUS_MAP_NAME;
}

static void map_page(struct world *world, uint64_t number, bool synthetic)
{
	uint64_t start = CHURN_AT + number * PAGE;

	world->time += MICROSECOND;
	world_take(
		world,
		(struct record){
			RECORD_MAP, .pid = PID, .tid = PID, .synthetic = synthetic,
			.map = { start, start + PAGE, 0, path_of_map(number), { .inode = 1 } } });
}

static void churn(struct world *world, uint64_t from, uint64_t to)
{
	for (uint64_t number = from; number < to; number++) {
		map_page(world, number, false);
		assert_true(map_set_count(the_process(world)->maps) <= MANY_MAPS + 2);
		assert_true(map_set_count(the_process(world)->data_maps) <= MANY_MAPS + 2);
	}
}

static struct world *start_program(void)
{
	struct world *world = world_create(usual_history());

	world_name(world, PID, PID, "mapper", true);
	world_map(world, PID, PID, PROGRAM_AT, PROGRAM_AT + PAGE, "/program");
	return world;
}

static const char *file_at(struct world *world, uint64_t address)
{
	const struct map *map = map_set_find(the_process(world)->maps, address);

	return !map ? NULL : map->dso ? dso_path(map->dso) : ANONYMOUS_MAP_NAME;
}

static void test_maps_stay_bounded_and_none_is_mistaken_for_another(void **state)
{
	struct world *world = start_program();
	const uint64_t total = UINT64_C(2) * MANY_MAPS;
	size_t forgotten = 0;

	world->model.machine.tracks_data = true;
	/* This old map must not show through where a newer one is dropped. */
	world_map(world, PID, PID, CHURN_AT, CHURN_AT + total * PAGE, "/unloaded");
	churn(world, 0, total);
	assert_string_equal(file_at(world, PROGRAM_AT), "/program");
	assert_non_null(file_at(world, CHURN_AT + (total - 1) * PAGE));
	for (uint64_t number = 0; number < total; number++) {
		const char *path = file_at(world, CHURN_AT + number * PAGE);

		forgotten += !path;
		if (path)
			assert_string_equal(path, path_of_map(number));
	}
	assert_true(forgotten >= total - MANY_MAPS);
	world_destroy(world);
}

enum {
	STILL_MAPPED = MANY_MAPS / 2 /* the number of a file's map, neither old nor new */
};

static bool describe_live_map(void *world, pid_t pid)
{
	map_page(world, STILL_MAPPED, true);
	return true;
}

static uint64_t samples_in(struct world *world, const char *dso)
{
	auto_result struct result *result =
		world_query(world, (struct query){ .keys = { { KEY_DSO }, 1 } });

	vec_foreach(row, &result->rows)
		if (text_equal(row->facts.dso, dso))
			return row->self.samples;
	return 0;
}

static void test_a_dropped_map_is_unknown_until_proc_shows_it_again(void **state)
{
	struct world *world = start_program();
	const char *library = text_base_name(path_of_map(STILL_MAPPED));

	churn(world, 0, MANY_MAPS + 10);
	world_sample_at(world, PID, CHURN_AT + STILL_MAPPED * PAGE);
	assert_int_equal(samples_in(world, "[unknown]"), 1);
	assert_int_equal(samples_in(world, library), 0);

	world->model.lookup = (struct proc_lookup){ describe_live_map, .context = world };
	world_sample_at(world, PID, CHURN_AT + STILL_MAPPED * PAGE);
	assert_int_equal(samples_in(world, "[unknown]"), 1);
	assert_int_equal(samples_in(world, library), 1);
	world_destroy(world);
}

static void test_maps_that_proc_shows_are_all_kept(void **state)
{
	struct world *world = start_program();

	for (uint64_t number = 0; number < MANY_MAPS + 100; number++)
		map_page(world, number, number < MANY_MAPS + 50);
	assert_int_equal(map_set_count(the_process(world)->maps), 1 + MANY_MAPS + 100);
	world_destroy(world);
}

static void test_looking_up_known_maps_does_not_raise_the_bound(void **state)
{
	struct world *world = start_program();

	churn(world, 0, MANY_MAPS - 10);
	for (uint64_t number = MANY_MAPS - 10; number < MANY_MAPS + 10; number++) {
		churn(world, number, number + 1);
		map_page(world, number, true);
	}
	world_destroy(world);
}

static void sleep_from_now(struct world *world, pid_t pid, pid_t tid)
{
	world_take(world, (struct record){ RECORD_SWITCH, MODE_KERNEL, .pid = pid, .tid = tid,
					   .context_switch.out = true });
}

/* As "tid:amount ...", in samples or in seconds of waiting. */
static const char *tasks(struct world *world, enum sort_key key, enum measure measure)
{
	auto_result struct result *result =
		world_query(world, (struct query){ .measure = measure, .keys = { { key }, 1 } });
	struct buffer text = { 0 };

	vec_foreach(row, &result->rows)
		buffer_printf(
			&text, "%d:%" PRIu64 " ", key == KEY_TID ? row->facts.tid : row->facts.pid,
			measure == MEASURE_WAITS ? row->self.weight / SECOND : row->self.samples);
	return keep(buffer_take(&text));
}

static void test_serials_that_differ_by_a_multiple_of_2_to_the_32(void **state)
{
	struct world *world = world_create(usual_history());

	for (pid_t pid = 1; pid <= 3; pid++) {
		/* Zero is among their low halves. */
		world->model.machine.last_serial = ((uint64_t)pid << 32) - 2;
		world_fork(world, 0, pid, pid);
		for (pid_t i = 0; i < pid; i++)
			world_sample(world, &(struct made_sample){ pid, pid, .depth = 1 });
		sleep_from_now(world, pid, pid);
	}
	for (pid_t pid = 1; pid <= 3; pid++) {
		world_advance(world, (uint64_t)pid * 10 * SECOND);
		world_switch(world, pid, false, false);
		world_exit(world, pid, pid);
	}
	assert_string_equal(tasks(world, KEY_TID, MEASURE_SAMPLES), "3:3 2:2 1:1 ");
	assert_string_equal(tasks(world, KEY_TGID, MEASURE_SAMPLES), "3:3 2:2 1:1 ");
	assert_string_equal(tasks(world, KEY_TID, MEASURE_WAITS), "3:30 2:20 1:10 ");
	world_destroy(world);
}

static void test_a_reused_id_takes_back_the_wait_of_a_thread_whose_exit_was_lost(void **state)
{
	struct world *world = world_create(usual_history());

	world_fork(world, 1, PID, PID);
	sleep_from_now(world, PID, PID);
	world_advance(world, 5 * SECOND);
	world_fork(world, 1, PID, PID);
	world_advance(world, 5 * SECOND);
	assert_int_equal(world->model.waits.threads.count, 0);
	assert_int_equal(world->model.machine.vanished.count, 0);
	world_advance(world, 50 * SECOND);
	assert_string_equal(tasks(world, KEY_TID, MEASURE_WAITS), "");
	world_destroy(world);
}

static int_vec made_up_exits;

static void make_up_exit(void *world, pid_t pid, pid_t tid, uint64_t time)
{
	vec_push(&made_up_exits, tid);
	model_take(&((struct world *)world)->model,
		   &(struct record){ RECORD_EXIT, .time = time, .pid = pid, .tid = tid,
				     .synthetic = true });
}

static void pass_seconds(struct world *world, int seconds)
{
	while (seconds--)
		world_advance(world, world->time + SECOND);
}

/* Threads 10 and 11 are asleep, and /proc has only the first. */
static struct world *lose_a_thread(uint64_t start_time)
{
	struct world *world = world_create(usual_history());

	vec_free(&made_up_exits);
	world->model.start_time = world->time = start_time;
	world->model.lookup = (struct proc_lookup){ .exit = make_up_exit, .context = world };
	write_file("proc/10/task/10/comm", "leader\n");
	for (pid_t tid = PID; tid <= PID + 1; tid++) {
		world_fork(world, tid == PID ? 1 : PID, PID, tid);
		sleep_from_now(world, PID, tid);
	}
	world_advance(world, start_time);
	return world;
}

static void lose_records(struct world *world)
{
	world_take(world,
		   (struct record){ RECORD_LOST, .lost = { 1, true, .until = world->time } });
}

static void expect_only_the_leader(struct world *world)
{
	assert_int_equal(made_up_exits.count, 1);
	assert_null(machine_find_thread(&world->model.machine, PID + 1));
	assert_int_equal(the_process(world)->live_threads, 1);
	assert_int_equal(world->model.waits.threads.count, 1);
}

static void test_a_thread_whose_exit_was_lost_goes_with_its_wait(void **state)
{
	struct world *world = lose_a_thread(clock_now() + HOUR);

	lose_records(world);
	pass_seconds(world, 5);
	expect_only_the_leader(world);
	pass_seconds(world, 195);
	expect_only_the_leader(world);
	assert_string_equal(tasks(world, KEY_TID, MEASURE_WAITS), "10:200 ");
	world_destroy(world);
}

static void test_so_does_one_that_went_without_any_loss(void **state)
{
	struct world *world = lose_a_thread(clock_now() + HOUR);

	pass_seconds(world, 30);
	assert_int_equal(made_up_exits.count, 0);
	pass_seconds(world, 40);
	expect_only_the_leader(world);
	world_destroy(world);
}

/* The records lag behind the real clock, by which /proc was read. */
static void test_no_exit_is_made_up_while_the_real_one_may_be_on_its_way(void **state)
{
	struct world *world = lose_a_thread(1);

	lose_records(world);
	world_advance(world, 1 + SECOND);
	world_advance(world, 1 + SECOND);
	assert_int_equal(world->model.audit.gone.count, 1);
	world_exit(world, PID, PID + 1);
	world_advance(world, clock_now() + SECOND);
	assert_int_equal(world->model.audit.gone.count, 0);
	assert_int_equal(made_up_exits.count, 0);
	world_destroy(world);
}

/* A late record of a thread that has exited brings it back, and its exit is then made up. */
static void test_two_exits_of_one_thread_do_not_end_a_run_on_two(void **state)
{
	static const struct host host = { "proc", "sys" };
	int tids[] = { 11, 12 };
	const struct scope scope = { SCOPE_THREADS, { tids, COUNT_OF(tids) } };
	CLEANUP(targets_deinit) struct targets targets;
	struct record ending = { RECORD_EXIT, .pid = PID, .tid = 11 };

	for (pid_t tid = PID; tid <= 12; tid++)
		write_file(format("proc/%d/status", tid), "\nState:\tS\nTgid:\t10\nUid:\t0\t0\n");
	assert_true(targets_init(&targets, &host, &scope, &(struct error){ 0 }));
	targets_observe(&targets, &ending);
	ending.synthetic = true;
	targets_observe(&targets, &ending);
	assert_false(targets_ended(&targets));
	ending.tid = 12;
	targets_observe(&targets, &ending);
	assert_true(targets_ended(&targets));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_maps_stay_bounded_and_none_is_mistaken_for_another),
		TEST(test_a_dropped_map_is_unknown_until_proc_shows_it_again),
		TEST(test_maps_that_proc_shows_are_all_kept),
		TEST(test_looking_up_known_maps_does_not_raise_the_bound),
		TEST(test_serials_that_differ_by_a_multiple_of_2_to_the_32),
		TEST(test_a_reused_id_takes_back_the_wait_of_a_thread_whose_exit_was_lost),
		TEST(test_a_thread_whose_exit_was_lost_goes_with_its_wait),
		TEST(test_so_does_one_that_went_without_any_loss),
		TEST(test_no_exit_is_made_up_while_the_real_one_may_be_on_its_way),
		TEST(test_two_exits_of_one_thread_do_not_end_a_run_on_two),
	};

	return RUN_TESTS(tests);
}
