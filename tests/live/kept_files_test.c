/* No run destroys a recording, one of its own inputs, or the intervals of an earlier run. */
#include "tests/support/files.h"
#include "tests/support/screen.h"

#include <signal.h>

#define THREE_INTERVALS "--every 0.1 --duration 0.3 -- sleep 30"

static void test_a_start_that_fails_leaves_the_recordings(void **state)
{
	static const struct {
		const char *arguments, *message;
		int status;
	} starts[] = {
		{ "-- ./misspelt", "misspelt", 1 },
		{ "-- ./not_executable", "not_executable", 1 },
		{ "-- ./no_interpreter", "no_interpreter", 1 },
		{ "-p 4194303", "4194303", 1 },
		{ "-e cylces -- true", "cylces", 2 },
		{ "--baseline absent -- true", "absent", 1 },
		{ "--baseline not_executable -- true", "not_executable", 1 },
		{ "-o no/such/file -- true", "no/such/file", 1 },
		{ "--log no/such/file -- true", "no/such/file", 1 },
	};

	need_sampling();
	make_recording("a.data");
	make_recording("a.data");
	write_file("not_executable", "some text that is no program\n");
	shell("echo '#!/no/such' >no_interpreter && chmod +x no_interpreter");
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		assert_refused(format("$HEATTOP --record a.data %s", starts[i].arguments),
			       starts[i].status, starts[i].message);
	assert_refused("$HEATTOP --record new.data -- ./misspelt", 1, "misspelt");
}

static void test_a_screen_that_cannot_open_leaves_the_recording(void **state)
{
	need_screen();
	shell("mkdir kept");
	make_recording("kept/a.data");
	const char *before = state_of("kept");

	screen_open(100, 24, "setsid -w $HEATTOP --record kept/a.data -p $$ </dev/null");
	shows("no terminal.*\nstatus=1", NULL);
	assert_string_equal(state_of("kept"), before);
}

static void test_a_run_that_begins_keeps_the_recording_before_it(void **state)
{
	need_sampling();
	make_recording("a.data");
	shell("cp a.data first");
	make_recording("a.data");
	shell("cmp first a.data.old && ! cmp a.data a.data.old && : >a.data");
	make_recording("a.data");
	shell("cmp first a.data.old && $HEATTOP -i a.data");
	assert_string_equal(shell("ls -A | xargs"), "a.data a.data.old first\n");
}

static void test_a_recording_that_cannot_be_moved_is_kept(void **state)
{
	need_sampling();
	make_recording("a.data");
	shell("mkdir a.data.old");
	assert_refused("$HEATTOP --record a.data -- touch ran", 1, "the ending \\.old");
}

static void test_a_recording_is_known_by_its_content(void **state)
{
	static const char *const outputs[] = { "-o perf.data",  "--format json -o perf.data",
					       "-o copy.txt",   "-o link",
					       "-o hard",       "--every 1 -o copy.txt",
					       "-o other_order" };

	need_sampling();
	make_recording("perf.data");
	shell("cp perf.data copy.txt && ln -s perf.data link && ln perf.data hard");
	write_file("other_order", "2ELIFREP and so on");
	for (size_t i = 0; i < COUNT_OF(outputs); i++)
		assert_refused(format("$HEATTOP %s -- touch ran", outputs[i]), 2, "recording");
	assert_refused("$HEATTOP --log perf.data -- touch ran", 1, "holds a recording");
}

static void test_a_recording_that_appears_during_the_run_is_kept(void **state)
{
	need_sampling();
	make_recording("a.data");
	assert_matches(attempt("$HEATTOP -o out -- cp a.data out").err, "holds a recording");
	shell("cmp a.data out");
}

static void test_two_names_of_a_new_file_are_one_file(void **state)
{
	static const char *const names[] = { "./a", "$PWD/a", "sub/../a", "here/a", "dangling" };

	need_sampling();
	shell("mkdir sub && ln -s . here && ln -s a dangling");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		assert_refused(format("$HEATTOP --record %s -o a -- true", names[i]), 2,
			       "would replace the recording");
		assert_refused(format("$HEATTOP --log %s --record a -- true", names[i]), 2,
			       "give --log another name");
	}
	assert_refused("$HEATTOP --record $(date +%Y) --every 1 -o %Y -- true", 2, "recording");
}

static void test_no_output_takes_the_place_of_an_input(void **state)
{
	static const char *const runs[] = {
		"--record b --baseline b.old -- true",
		"--record ./b --baseline link -- true",
		"--record b --baseline /dev/stdin -- true <b.old",
		"--record b -o b.old -- true",
		"--record program -- ./program",
		"-o program -- ./program",
		"-o names --symbols file://names -- true",
		"-i - -o b <b",
		"-i b >>b",
	};

	need_sampling();
	make_recording("b");
	make_recording("b");
	shell("ln -s b.old link && cp /bin/true program && echo main >names");
	for (size_t i = 0; i < COUNT_OF(runs); i++)
		assert_refused(format("$HEATTOP %s", runs[i]), 2, "another (name|file)");
}

static void test_a_baseline_lives_on_as_the_old_recording(void **state)
{
	need_sampling();
	make_recording("b.data");
	shell("cp b.data first");
	assert_non_null(
		json_object_get(report("--record b.data --baseline b.data -- true"), "baseline"));
	shell("cmp first b.data.old");
}

static void test_a_restart_adds_to_the_earlier_intervals(void **state)
{
	need_sampling();
	for (int run = 0; run < 2; run++) {
		shell("$HEATTOP -o all.json " THREE_INTERVALS);
		shell("$HEATTOP -o all.json.gz " THREE_INTERVALS);
	}
	assert_string_equal(interval_starts(shell("cat all.json")), "0 0.1 0.2 0 0.1 0.2");
	assert_string_equal(interval_starts(shell("zcat all.json.gz")), "0 0.1 0.2 0 0.1 0.2");
}

static void test_a_restart_begins_on_a_line_of_its_own(void **state)
{
	need_sampling();
	write_file("all.json", "{\"cut\": ");
	shell("$HEATTOP -o all.json " THREE_INTERVALS);
	assert_string_equal(shell("head -n 1 all.json"), "{\"cut\": \n");
	assert_string_equal(interval_starts(shell("tail -n +2 all.json")), "0 0.1 0.2");
}

/* "%%" makes a pattern that always gives one name. */
static void test_a_restart_moves_aside_what_it_cannot_add_to(void **state)
{
	need_sampling();
	write_file("%.pb.gz", "second\n");
	write_file("%.1.pb.gz", "first\n");
	shell("$HEATTOP -o %%%%.pb.gz " THREE_INTERVALS);
	assert_string_equal(shell("ls -A | xargs"), "%.1.pb.gz %.2.pb.gz %.pb.gz\n");
	assert_string_equal(shell("cat %%.?.pb.gz && gzip -t %%.pb.gz"), "first\nsecond\n");
}

static void test_intervals_wait_for_a_directory_that_is_away(void **state)
{
	need_sampling();
	shell("mkdir out");
	pid_t profiler = launch("$HEATTOP --every 0.1 -o out/all.json -- sleep 600 2>err");

	await("test -s out/all.json");
	shell("mv out away");
	await("grep -q 'No such file.*tried again' err");
	shell("mkdir out");
	await("[ $(wc -l <out/all.json) -ge 3 ]");
	kill(profiler, SIGTERM);
	assert_int_equal(await_exit(profiler), 0);
	const char *expected = "0";

	for (long i = 1, count = strtol(shell("cat */all.json | wc -l"), NULL, 10); i < count; i++)
		expected = format("%s %g", expected, (double)i / 10);
	assert_string_equal(interval_starts(shell("cat away/all.json out/all.json")), expected);
	assert_string_equal(shell("grep -c 'tried again' err"), "1\n");
}

static void test_intervals_that_never_get_written_are_an_error(void **state)
{
	need_sampling();
	shell("mkdir out");
	struct outcome outcome = attempt(
		"$HEATTOP --every 0.1 -o out/all.json -- sh -c 'mv out away; sleep 0.3; touch ended'");

	assert_int_equal(outcome.status, 1);
	assert_matches(outcome.err, "cannot write out/all.json: No such file or directory$");
	shell("test -e ended");
}

static void test_a_report_is_what_its_name_says(void **state)
{
	need_sampling();
	shell("for name in x.pb x.json.gz x.html.gz; do $HEATTOP -o $name -- true || exit; done");
	shell("zcat x.pb | grep -qa nanoseconds");
	assert_string_equal(interval_starts(shell("zcat x.json.gz")), "0");
	assert_matches(shell("zcat x.html.gz"), "<html");
	assert_refused("$HEATTOP -o x.csv -- touch ran", 2, "x\\.csv.*\\.json");
	shell("$HEATTOP --format json -o x.csv -- true");
	assert_string_equal(interval_starts(shell("cat x.csv")), "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_start_that_fails_leaves_the_recordings),
		TEST(test_a_screen_that_cannot_open_leaves_the_recording),
		TEST(test_a_run_that_begins_keeps_the_recording_before_it),
		TEST(test_a_recording_that_cannot_be_moved_is_kept),
		TEST(test_a_recording_is_known_by_its_content),
		TEST(test_a_recording_that_appears_during_the_run_is_kept),
		TEST(test_two_names_of_a_new_file_are_one_file),
		TEST(test_no_output_takes_the_place_of_an_input),
		TEST(test_a_baseline_lives_on_as_the_old_recording),
		TEST(test_a_restart_adds_to_the_earlier_intervals),
		TEST(test_a_restart_begins_on_a_line_of_its_own),
		TEST(test_a_restart_moves_aside_what_it_cannot_add_to),
		TEST(test_intervals_wait_for_a_directory_that_is_away),
		TEST(test_intervals_that_never_get_written_are_an_error),
		TEST(test_a_report_is_what_its_name_says),
	};

	return RUN_TESTS(tests);
}
