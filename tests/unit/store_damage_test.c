/* A store survives kills, full disks and damage, and a snapshot cannot harm whoever opens it. */
#include "os/file.h"
#include "store/block.h"
#include "store/directory.h"
#include "store/stored_dso.h"
#include "tests/support/stores.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define T0 MADE_EPOCH

enum {
	PAGE = 4096
};

/* It sends a byte after each commit. Its slices are long, so blocks and files end often. */
__attribute__((noreturn)) static void record_until_killed(uint64_t from, int commits)
{
	struct store_settings settings = { "store", YEAR, DEFAULT_KEEP_SIZE };
	struct made_store store;

	if (made_store_open(&store, &settings, from))
		for (; made_store_record(&store, from, 4 * MINUTE, 4 * MINUTE, STEADY) &&
		       write(commits, "", 1) == 1;
		     from += 4 * MINUTE)
			;
	_exit(EXIT_FAILURE);
}

static void test_a_kill_loses_no_commit(void **state)
{
	double committed = 0;

	shell("mkdir -m 700 store");
	for (uint64_t round = 0; round < 25; round++) {
		int ends[2];
		char byte;

		assert_int_equal(pipe(ends), 0);
		pid_t pid = fork();

		if (!pid)
			record_until_killed(T0 + round * DAY, ends[1]);
		close(ends[1]);
		for (uint64_t left = draw(4); left && read(ends[0], &byte, 1) == 1; left--)
			committed += 240;
		usleep((useconds_t)draw(8000));
		kill(pid, SIGKILL);
		assert_int_equal(waitpid(pid, NULL, 0), pid);
		while (read(ends[0], &byte, 1) == 1)
			committed += 240;
		close(ends[0]);
		double stored = stored_seconds("store", "steady");

		assert_between(stored, committed, committed + 240);
		committed = stored;
	}
	assert_between(committed, 240 * 10, 1e9);
	assert_lacks(notices_of(stored_report("store")), "cannot be read");
}

static void test_a_full_disk_delays_slices_and_loses_none(void **state)
{
	struct made_store store;

	skip_unless(geteuid() == 0 && unshare(CLONE_NEWNS) == 0, "it needs root and namespaces");
	shell("mount --make-rprivate / && mkdir store && mount -t tmpfs -o size=1m,mode=700 none store");
	begin_recorder(&store, T0, 0, 0);
	record_load(&store, T0, STORE_TICK, STORE_TICK, STEADY);
	assert_matches(attempt("cp /dev/zero store/filler").err, "No space");
	record_load(&store, T0 + STORE_TICK, 30 * MINUTE, MINUTE, SPIKING);
	assert_between(stored_seconds("store", "steady"), 5, 300);
	shell("rm store/filler");
	record_load(&store, T0 + HOUR, STORE_TICK, STORE_TICK, STEADY);
	assert_between(stored_seconds("store", "steady"), 1810, 1810);
	end_recorder(&store);

	assert_matches(attempt("cp /dev/zero store/filler").err, "No space");
	begin_recorder(&store, T0 + 2 * HOUR, 0, 0);
	record_load(&store, T0 + 2 * HOUR, STORE_TICK, STORE_TICK, STEADY);
	assert_false(made_store_close(&store));
	assert_matches(store.error.message, "could not be written .*No space left");
	begin_recorder(&store, T0 + DAY + MINUTE, DAY, 0);
	end_recorder(&store);
	assert_between(stored_seconds("store", "steady"), 1810, 1810);
	assert_int_equal(umount("store"), 0);
}

static void test_a_reader_that_never_ends_pushes_nothing_out(void **state)
{
	struct made_store store;

	make_store("store", T0, MINUTE, MINUTE, SPIKING);
	begin_recorder(&store, T0 + HOUR, 0, 2 * MIB);
	record_load(&store, T0 + HOUR, STORE_TICK, STORE_TICK, STEADY);
	start("sqlite3 -readonly store/000002*.heat 'BEGIN; SELECT count(*) FROM parts' '.shell echo ready; sleep 300'");
	record_load(&store, T0 + 2 * HOUR, 20 * MINUTE, STORE_TICK, STEADY);
	end_recorder(&store);
	assert_between(stored_seconds("store", "spike"), 180, 180);
	assert_between(stored_seconds("store", "steady"), 1265, 1265);
}

static void overwrite(const char *path, uint64_t offset, const void *bytes, size_t size)
{
	auto_close int fd = open(path, O_WRONLY);

	assert_int_equal(pwrite(fd, bytes, size, (off_t)offset), size);
}

static const char *first_file(void)
{
	return shell("set -- store/*.heat && printf %%s $1");
}

/* Returns the seconds of steady. What is left has its own name or none, and a notice says so. */
static double read_damaged(const struct result *whole)
{
	struct viewer viewer;
	uint64_t steady = 0;

	viewer_open(&viewer, "store");
	auto_result struct result *result = viewer_ask(&viewer, (struct query){ 0 });
	bool is_whole = result->window.all.weight == whole->window.all.weight;

	vec_foreach(row, &result->rows) {
		const struct row *same = whole->rows.items;

		while (same < &vec_last(&whole->rows) && same->id != row->id)
			same++;
		if (text_equal(row->facts.symbol, UNKNOWN_NAME))
			is_whole = false;
		else
			assert_true(same->id == row->id && row->self.weight <= same->self.weight);
		steady += text_equal(row->facts.symbol, "steady") ? row->self.weight : 0;
	}
	if (!is_whole)
		assert_matches(result->headline ? result->headline : "", "cannot be read");
	viewer_close(&viewer);
	return to_seconds(steady);
}

static void test_damage_costs_little_and_invents_nothing(void **state)
{
	struct made_load load = { .steady_cores = 1, .server_cores = 0.002 };
	struct viewer viewer;
	char good[PAGE], noise[PAGE];
	size_t mostly_kept = 0;

	make_store("store", T0, HOUR, 10 * MINUTE, load);
	make_store("store", T0 + HOUR, STORE_TICK, STORE_TICK, STEADY);
	viewer_open(&viewer, "store");
	auto_result struct result *whole = viewer_ask(&viewer, (struct query){ 0 });
	const char *path = first_file();
	auto_close int fd = open(path, O_RDONLY);
	size_t pages = (size_t)lseek(fd, 0, SEEK_END) / PAGE;

	viewer_close(&viewer);
	for (size_t page = 0; page < pages; page++) {
		file_read_at(fd, good, PAGE, page * PAGE);
		for (size_t i = 0; i < PAGE; i++)
			noise[i] = (char)(draw(255) + 1);
		overwrite(path, page * PAGE, noise, PAGE);
		double steady = read_damaged(whole);

		assert_between(steady, 5, 3605);
		mostly_kept += steady >= 1805;
		overwrite(path, page * PAGE, good, PAGE);
	}
	assert_between(mostly_kept, (double)pages * 0.4, (double)pages);
	assert_int_equal(truncate(path, (off_t)(pages * PAGE * 3 / 4)), 0);
	assert_between(read_damaged(whole), 1205, 3005);
}

static void test_the_recorder_goes_on_past_a_damaged_or_removed_file(void **state)
{
	struct made_store store;

	make_store("store", T0, MINUTE, MINUTE, STEADY);
	overwrite(first_file(), 0, "ruined", 6);
	begin_recorder(&store, T0 + HOUR, 0, 0);
	record_load(&store, T0 + HOUR, MINUTE, MINUTE, STEADY);
	assert_between(stored_seconds("store", "steady"), 60, 60);
	assert_matches(attempt("$HEATTOP -i store -o a.heat").err, "000001.* it is damaged");
	assert_matches(notices_of(stored_report("a.heat")), "000001.* it is damaged");

	shell("rm store/*");
	record_load(&store, T0 + 2 * HOUR, 30 * MINUTE, MINUTE, STEADY);
	assert_between(stored_seconds("store", "steady"), 1800, 1800);

	shell("for file in store/*; do dd if=/dev/zero of=$file bs=4096 count=16 conv=notrunc; done");
	record_load(&store, T0 + 3 * HOUR, 10 * MINUTE, 5 * MINUTE, STEADY);
	record_load(&store, T0 + 4 * HOUR, MINUTE, MINUTE, SPIKING);
	assert_between(stored_seconds("store", "spike"), 180, 180);

	shell("rm -r store");
	assert_false(made_store_record(&store, T0 + 5 * HOUR, MINUTE, MINUTE, STEADY));
	assert_matches(store.error.message, "has been removed");
	end_recorder(&store);
}

static void test_a_foreign_schema_is_never_run(void **state)
{
	static const char *const changes[] = {
		"DROP TABLE parts; CREATE VIEW parts AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id FROM n) SELECT id, 1 outline FROM n",
		"ALTER TABLE parts DROP outline; ALTER TABLE parts ADD outline AS (hex(zeroblob(400000000)))",
		"UPDATE parts SET outline = 'text'",
	};

	make_store("store", T0, STORE_TICK, STORE_TICK, STEADY);
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		shell("$HEATTOP -i store -o a.heat && sqlite3 a.heat \"%s\"", changes[i]);
		assert_matches(attempt("$HEATTOP -i a.heat").err,
			       "cannot read a.heat: it is damaged");
	}
	assert_matches(attempt("sqlite3 b.heat 'CREATE TABLE t (a)' && $HEATTOP -i b.heat").err,
		       "not written by heattop");
	assert_matches(attempt("truncate -s 2G a.heat && $HEATTOP -i a.heat").err,
		       "larger than 1 GiB");
	assert_matches(attempt("mkdir empty && $HEATTOP -i empty").err,
		       "nothing has been recorded in empty");
}

/* A snapshot may name any path as a source file. */
static void test_sources_are_read_only_on_request(void **state)
{
	make_store("store", T0, STORE_TICK, STORE_TICK,
		   (struct made_load){ .has_every_kind = true });
	write_file("root/srv/zoo.py", "1\n2\n3\n4\n5\n6\nreturn sheep\n");
	assert_matches(shell("$HEATTOP -i store --annotate Keeper.count"),
		       "A store has only line numbers");
	assert_matches(shell("$HEATTOP -i store --annotate Keeper.count --prefix root"),
		       "100.00%.* return sheep");
}

/* Queries follow a stack by recursion. */
static void test_a_stack_that_is_too_deep_is_refused(void **state)
{
	for (uint32_t depth = 4000; depth <= 8000; depth += 4000) {
		CLEANUP(profile_deinit) struct profile tables;
		CLEANUP(block_deinit) struct block block = { 0 };
		auto_buffer struct buffer bytes = { 0 };

		profile_init_tables(&tables);
		for (uint32_t parent = 0; parent < depth; parent++)
			profile_stack(&tables, parent, 1);
		block_encode(&tables, &(stored_slice_vec){ 0 }, &(struct block_marks){ 0 }, &bytes);
		put_number(&bytes, 0);
		assert_int_equal(block_decode(&block, &bytes, 1), depth == 4000);
	}
}

static void test_a_few_bytes_cannot_take_much_memory(void **state)
{
	CLEANUP(block_deinit) struct block block = { 0 };
	auto_buffer struct buffer bytes = { 0 }, numbers = { 0 };
	auto_free char *text = xcalloc(4 * MIB, 1);

	put_number(&bytes, 0);
	put_number(&bytes, 2 * MIB);
	buffer_append(&bytes, text, 4 * MIB);
	assert_false(block_decode(&block, &bytes, 1));
	assert_between(block_bytes(&block), 0, KIB);

	CLEANUP(names_deinit) struct names names = { 0 };
	id_vec references = { 0 }, copies = { 0 };
	struct dso_set dsos;

	memset(text, 'a', MIB);
	vec_push(&references, 0);
	for (int i = 0; i < 9; i++)
		vec_push(&references, names_add_text(&names, text));
	buffer_append(&numbers, text + MIB, 16);
	references.items[0] = names_add(&names, &references, &numbers);
	references.count = 1;
	dso_set_init(&dsos, &real_host, &(struct symbol_options){ 0 }, NULL,
		     (struct dso_workers){ 0 });
	assert_int_equal(stored_names_locate(stored_names_create(&dsos), &names,
					     names_add(&names, &references, &numbers), &copies,
					     false)
				 .dso,
			 dso_id(dsos.unknown));
	dso_set_deinit(&dsos);
	vec_free(&references);
	vec_free(&copies);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(test_a_kill_loses_no_commit),
		STORE_TEST(test_damage_costs_little_and_invents_nothing),
		STORE_TEST(test_the_recorder_goes_on_past_a_damaged_or_removed_file),
		STORE_TEST(test_a_foreign_schema_is_never_run),
		STORE_TEST(test_sources_are_read_only_on_request),
		STORE_TEST(test_a_stack_that_is_too_deep_is_refused),
		STORE_TEST(test_a_few_bytes_cannot_take_much_memory),
		STORE_TEST(test_a_reader_that_never_ends_pushes_nothing_out),
		STORE_TEST(test_a_full_disk_delays_slices_and_loses_none),
	};

	return RUN_TESTS(tests);
}
