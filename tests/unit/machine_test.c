/* Processes, threads and maps, from built records and from a made-up /proc. */
#include "tests/support/world.h"

#include "sampling/proc/scanner.h"
#include "sampling/targets/targets.h"

enum {
	PAGES = 600
};

static void test_the_map_set_agrees_with_an_array_of_pages(void **state)
{
	struct page {
		uint64_t map, offset;
	} pages[2][PAGES] = { 0 };
	struct map_set *sets[2] = { 0 };

	for (uint64_t round = 1; round < 5000; round++) {
		size_t which = draw(2);
		uint64_t start = draw(PAGES),
			 end = start + 1 + draw(MIN(PAGES - start, round % 500 ? 5 : PAGES)),
			 offset = draw(1000);

		if (!draw(40)) { /* a fork */
			map_set_release(sets[which]);
			sets[which] = map_set_share(sets[!which]);
			memcpy(pages[which], pages[!which], sizeof pages[0]);
		}
		map_set_insert(&sets[which],
			       &(struct map){ start, end, offset, .mapped_at = round });
		for (uint64_t at = start; at < end; at++)
			pages[which][at] = (struct page){ round, offset + at - start };
		for (uint64_t i = 0; i < UINT64_C(2) * PAGES; i++) {
			const struct map *map = map_set_find(sets[i % 2], i / 2);

			assert_int_equal(map ? map->mapped_at : 0, pages[i % 2][i / 2].map);
			assert_int_equal(map ? map->offset + i / 2 - map->start : 0,
					 pages[i % 2][i / 2].offset);
		}
		size_t listed = 0, mapped = 0;

		for (const struct map *map = NULL; (map = map_set_next(sets[which], map));)
			listed += map->end - map->start;
		for (size_t at = 0; at < PAGES; at++)
			mapped += pages[which][at].map != 0;
		assert_int_equal(listed, mapped);
	}
	map_set_release(sets[0]);
	map_set_release(sets[1]);
}

static const char *file_at(struct world *world, pid_t tid, uint64_t address)
{
	const struct thread *thread = machine_find_thread(&world->model.machine, tid);
	const struct map *map = thread ? map_set_find(thread->process->maps, address) : NULL;

	return !thread    ? "no thread"
	       : !map     ? "no map"
	       : map->dso ? dso_name(map->dso)
			  : "anonymous";
}

static void end_thread(struct world *world, pid_t pid, pid_t tid)
{
	world_exit(world, pid, tid);
	world_advance(world, world->time + 2 * SECOND);
}

static void expect_shared_until_the_last_goes(struct world *world, pid_t first)
{
	for (pid_t tid = first; tid < first + 4; tid++)
		world_map(world, 10, tid, 0x1000 * (uint64_t)tid, 0x1000 * (uint64_t)tid + 0x1000,
			  format("/lib%d", tid));
	for (pid_t gone = first; gone < first + 4; gone++) {
		assert_non_null(machine_find_process(&world->model.machine, 10));
		for (pid_t tid = gone; tid < first + 4; tid++)
			for (pid_t mapper = first; mapper < first + 4; mapper++)
				assert_string_equal(file_at(world, tid, 0x1000 * (uint64_t)mapper),
						    format("lib%d", mapper));
		end_thread(world, 10, gone);
		assert_string_equal(file_at(world, gone, 0), "no thread");
	}
	assert_null(machine_find_process(&world->model.machine, 10));
	world_destroy(world);
}

static void test_four_threads_share_one_map_set_until_the_last_goes(void **state)
{
	struct world *world = world_create(usual_history());

	world_fork(world, 1, 10, 10);
	for (pid_t tid = 11; tid < 14; tid++)
		world_fork(world, 10, 10, tid);
	expect_shared_until_the_last_goes(world, 10);
}

static void test_so_do_those_of_a_group_that_is_first_seen_without_its_leader(void **state)
{
	expect_shared_until_the_last_goes(world_create(usual_history()), 11);
}

static void test_fork_copies_exec_empties_and_a_reused_pid_starts_anew(void **state)
{
	struct world *world = world_create(usual_history());
	struct machine *machine = &world->model.machine;

	world_name(world, 10, 10, "shell", true);
	world_map(world, 10, 10, 0x1000, 0x2000, "/shell");
	world_fork(world, 10, 20, 20);
	world_map(world, 10, 10, 0x1000, 0x2000, "/later");
	assert_string_equal(file_at(world, 20, 0x1000), "shell");
	assert_string_equal(machine_find_thread(machine, 20)->comm, "shell");
	world_name(world, 20, 20, "renamed", false);
	assert_string_equal(file_at(world, 20, 0x1000), "shell");
	world_name(world, 20, 20, "tool", true);
	assert_string_equal(file_at(world, 20, 0x1000), "no map");
	world_map(world, 20, 20, 0x5000, 0x6000, "/tool");
	world_exit(world, 20, 20);
	assert_string_equal(file_at(world, 20, 0x5000), "tool"); /* samples can follow the exit */
	uint32_t serial = machine_find_process(machine, 20)->serial;

	world_fork(world, 10, 20, 20);
	world_advance(world, 5 * SECOND);
	assert_int_not_equal(machine_find_process(machine, 20)->serial, serial);
	assert_string_equal(file_at(world, 20, 0x5000), "no map");
	assert_string_equal(file_at(world, 20, 0x1000), "later");
	world_destroy(world);
}

static void test_a_thread_that_execs_takes_its_leaders_place(void **state)
{
	struct world *world = world_create(usual_history());

	world_name(world, 10, 10, "old", true);
	world_fork(world, 10, 10, 11);
	world_exit(world, 10, 10);
	world_name(world, 10, 10, "new", true);
	world_map(world, 10, 10, 0x1000, 0x2000, "/new");
	world_advance(world, 5 * SECOND);
	assert_string_equal(file_at(world, 10, 0x1000), "new");
	assert_string_equal(machine_find_process(&world->model.machine, 10)->name, "new");
	world_destroy(world);
}

static void make_task(pid_t pid, pid_t tid, const char *comm, const char *maps)
{
	write_file(format("proc/%d/task/%d/comm", pid, tid), format("%s\n", comm));
	write_file(format("proc/%d/task/%d/maps", pid, tid), maps);
}

static void make_processes(void)
{
	const char *maps =
		"1000-2000 r-xp 00000000 08:01 5 /bin/app\n"
		"2000-3000 rw-p 00001000 08:01 5 /bin/app\n"
		"a line that is no map\n"
		"11000-12000 r-xp 00004000 08:01 6                  /lib/by 11\\012x (deleted)\n"
		"20000-21000 rwxp 00000000 00:00 0 \n"
		"22000-23000 r-xp 00000000 08:01 7 /lib/by12\n";

	make_task(10, 10, "app", ""); /* it has exited */
	make_task(10, 11, "a) b\n", maps);
	make_task(10, 12, "worker", maps);
	make_task(30, 30, "other", "1000-2000 r-xp 00000000 08:01 9 /bin/other\n");
	write_file("proc/40/status", ""); /* one that ends while it is read */
}

static void expect_process(struct world *world)
{
	for (pid_t tid = 10; tid <= 12; tid++) {
		assert_string_equal(file_at(world, tid, 0x1000), "app");
		assert_string_equal(file_at(world, tid, 0x2000), "no map");
		assert_string_equal(file_at(world, tid, 0x11000), "by 11\nx");
		assert_string_equal(file_at(world, tid, 0x20000), "anonymous");
		assert_string_equal(file_at(world, tid, 0x22000), "by12");
	}
	assert_string_equal(machine_find_thread(&world->model.machine, 11)->comm, "a) b\n");
	assert_string_equal(machine_find_process(&world->model.machine, 10)->name, "app");
}

static struct scanner scanner_of(struct world *world, struct order *pending)
{
	return (struct scanner){ &world->host, world->model.pools[POOL_OPENER], world_sink(world),
				 pending };
}

static void test_the_maps_of_all_threads_are_found_for_one_process(void **state)
{
	struct world *world = world_create(usual_history());
	CLEANUP(scanner_deinit)
	struct scanner scanner = scanner_of(world, &(struct order){ .bytes = 0 });

	make_processes();
	scanner_look_up(&scanner, 10);
	expect_process(world);
	assert_string_equal(file_at(world, 30, 0x1000), "no thread");
	world_destroy(world);
}

static void test_and_for_the_whole_system(void **state)
{
	struct world *world = world_create(usual_history());
	CLEANUP(scanner_deinit)
	struct scanner scanner = scanner_of(world, &(struct order){ .bytes = 0 });
	CLEANUP(targets_deinit) struct targets everyone;
	struct error error;

	make_processes();
	assert_true(targets_init(&everyone, &world->host, &(struct scope){ SCOPE_ALL }, &error));
	targets_list(&everyone, &scanner.waiting);
	while (scanner_is_busy(&scanner))
		scanner_continue(&scanner);
	expect_process(world);
	assert_string_equal(file_at(world, 30, 0x1000), "other");
	assert_string_equal(file_at(world, 40, 0), "no thread");
	world_destroy(world);
}

static void test_what_a_pending_record_will_change_is_withheld(void **state)
{
	struct world *world = world_create(usual_history());
	CLEANUP(order_deinit) struct order pending = { 0 };
	CLEANUP(scanner_deinit) struct scanner scanner = scanner_of(world, &pending);

	make_processes();
	order_add(&pending,
		  batch_of_record(&(struct record){ RECORD_MAP, .pid = 10, .tid = 12,
						    .map = { 0x22000, 0x23000, 0, "/lib/by12" } }));
	order_add(&pending, batch_of_record(&(struct record){ RECORD_COMM, .pid = 30, .tid = 30,
							      .comm = { "other", true } }));
	scanner_look_up(&scanner, 10);
	scanner_look_up(&scanner, 30);
	assert_string_equal(file_at(world, 11, 0x1000), "app");
	assert_string_equal(file_at(world, 11, 0x22000), "no map");
	assert_string_equal(file_at(world, 30, 0x1000), "no thread");
	world_destroy(world);
}

static void test_a_huge_maps_file_is_read_in_steps(void **state)
{
	struct world *world = world_create(usual_history());
	CLEANUP(process_scan_deinit) struct process_scan scan = { .pid = 10 };
	auto_buffer struct buffer maps = { 0 };
	int steps = 1;

	for (unsigned page = 1; page <= 60000; page++)
		buffer_printf(&maps, "%x000-%x000 r-xp 0 08:01 5 /big\n", page, page + 1);
	make_task(10, 10, "app", maps.bytes);
	for (; process_scan_step(&scan, &world->host, world_sink(world)); steps++)
		assert_int_equal(machine_find_process(&world->model.machine, 10)->known_in, 0);
	assert_int_equal(machine_find_process(&world->model.machine, 10)->known_in, 1);
	assert_between(steps, 30, 100);
	assert_string_equal(file_at(world, 10, UINT64_C(60000) * 0x1000), "big");
	world_destroy(world);
}

static bool count_call(void *count, pid_t pid)
{
	++*(int *)count;
	return true;
}

static void test_a_process_is_read_again_only_after_map_records_were_lost(void **state)
{
	struct world *world = world_create(usual_history());
	const struct made_sample sample = { 10, 10, .period = 1, .depth = 1 };
	int scans = 0;

	world->model.lookup = (struct proc_lookup){ .process = count_call, .context = &scans };
	for (int second = 1; second <= 4; second++) {
		world_advance(world, (uint64_t)second * SECOND);
		world_take(world,
			   (struct record){ RECORD_LOST,
					    .lost = { 5, .side_band = second > 2,
						      .until = second == 4 ? world->time : 0 } });
		world_advance(world, world->time + MILLISECOND);
		world_sample(world, &sample);
		assert_int_equal(scans, second == 4 ? 2 : 1);
	}
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	assert_int_equal(result->window.lost, 20);
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_map_set_agrees_with_an_array_of_pages),
		TEST(test_four_threads_share_one_map_set_until_the_last_goes),
		TEST(test_so_do_those_of_a_group_that_is_first_seen_without_its_leader),
		TEST(test_fork_copies_exec_empties_and_a_reused_pid_starts_anew),
		TEST(test_a_thread_that_execs_takes_its_leaders_place),
		TEST(test_the_maps_of_all_threads_are_found_for_one_process),
		TEST(test_and_for_the_whole_system),
		TEST(test_what_a_pending_record_will_change_is_withheld),
		TEST(test_a_huge_maps_file_is_read_in_steps),
		TEST(test_a_process_is_read_again_only_after_map_records_were_lost),
	};

	return RUN_TESTS(tests);
}
