/* On a full disk, each file is written whole or stays as it was. */
#include "tests/support/files.h"
#include "tests/support/screen.h"

/* Mounts ./disk for the commands that begin with $INSIDE. */
static void mount_disk(void)
{
	make_pid_namespace();
	shell("mkdir disk && $INSIDE mount -t tmpfs -o size=1m none disk");
}

static void fill_disk(void)
{
	assert_matches(attempt("$INSIDE cp /dev/zero disk/filler").err, "No space");
}

/* Its one line ends so near the end of a page that only the start of a report fits after it. */
static void write_almost_a_page(const char *path)
{
	shell("printf '%%%lds\\n' '{}' | $INSIDE tee %s", sysconf(_SC_PAGESIZE) - 40, path);
}

static void test_every_file_stays_as_it_was(void **state)
{
	static const char *const runs[] = {
		"-o disk/new.html",
		"-o disk/old.html",
		"-o link.html",
		"-o disk/hard.html",
		"--every 1 -o disk/lines.json",
		"--every 1 -o disk/new.json",
		"--format json >>disk/lines.json",
		"--record disk/a.data",
	};

	need_containers();
	skip_unless(sysconf(_SC_PAGESIZE) == 4096, "an HTML report fits in one page of memory");
	mount_disk();
	write_almost_a_page("disk/lines.json disk/old.html disk/hard.html");
	shell("ln -s disk/old.html link.html && $INSIDE ln disk/hard.html disk/other.html");
	shell("$INSIDE $HEATTOP --record disk/a.data -- true");
	fill_disk();
	for (size_t i = 0; i < COUNT_OF(runs); i++)
		assert_refused(format("$INSIDE sh -c '$HEATTOP %s -- true'", runs[i]), 1,
			       "No space left");
}

static void test_a_limit_on_file_size_leaves_whole_lines(void **state)
{
	need_sampling();
	assert_int_equal(
		attempt("prlimit --fsize=1500 $HEATTOP -s comm --every 0.1 -o all.json -- sleep 600")
			.status,
		1);
	assert_matches(interval_starts(shell("cat all.json")), "^0( |$)");
}

static void test_intervals_wait_for_room(void **state)
{
	need_containers();
	mount_disk();
	write_almost_a_page("disk/all.json");
	fill_disk();
	pid_t profiler = launch(
		"$INSIDE $HEATTOP --every 0.1 -o disk/all.json -- sh -c 'until [ -e enough ]; do sleep 0.1; done; sleep 0.2' 2>err");

	await("grep -q 'No space.*tried again' err");
	shell("$INSIDE rm disk/filler && touch enough");
	assert_int_equal(await_exit(profiler), 0);
	assert_matches(interval_starts(shell("$INSIDE tail -n +2 disk/all.json")), "^0 0.1 0.2");
}

static void test_the_log_has_only_whole_lines(void **state)
{
	need_containers();
	mount_disk();
	write_almost_a_page("disk/log");
	fill_disk();
	shell("$INSIDE $HEATTOP --log disk/log -- true");
	assert_string_equal(shell("$INSIDE tail -c 3 disk/log"), "{}\n");
}

static void test_a_view_that_is_not_saved_leaves_no_file(void **state)
{
	need_screen();
	need_containers();
	mount_disk();
	fill_disk();
	const char *before = state_of("disk");

	screen_open(100, 24, "$INSIDE $HEATTOP -- sleep 600");
	shows("\\? help", NULL);
	press("P C-u disk/view.html Enter");
	shows("cannot write disk/view.html: No space", NULL);
	assert_string_equal(state_of("disk"), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_file_stays_as_it_was),
		TEST(test_a_limit_on_file_size_leaves_whole_lines),
		TEST(test_intervals_wait_for_room),
		TEST(test_the_log_has_only_whole_lines),
		TEST(test_a_view_that_is_not_saved_leaves_no_file),
	};

	return RUN_TESTS(tests);
}
