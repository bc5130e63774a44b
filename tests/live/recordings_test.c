/* perf.data both ways, beside perf; and the exports, in the programs that read them. */
#include "tests/support/made_report.h"
#include "tests/support/screen.h"

#include <signal.h>

#define need_perf()                                                                   \
	do {                                                                          \
		need_x86_64();                                                        \
		skip_unless(attempt("perf record -N -o probe.data true").status == 0, \
			    "perf is not installed, or cannot record");               \
	} while (0)

#define PERF_RECORD "HOME=$PWD perf record -q -e cpu-clock -F 997 "

static json_t *replay(const char *options)
{
	return parse_report(shell("HOME=$PWD $HEATTOP --format json %s", options));
}

static void assert_replays_alike(const char *options, const char *target)
{
	json_t *live = json_deep_copy(report("%s --record out.data %s", options, target));
	json_t *again = replay(format("%s -i out.data", options));
	static const char *const members[] = { "rows",    "events", "samples",
					       "seconds", "stacks", "lost" };

	assert_between(number_in(live, "samples"), 10, 1e6);
	for (size_t i = 0; i < COUNT_OF(members); i++)
		assert_string_equal(
			keep(json_dumps(json_object_get(live, members[i]), JSON_ENCODE_ANY)),
			keep(json_dumps(json_object_get(again, members[i]), JSON_ENCODE_ANY)));
	json_decref(live);
}

static void test_a_replay_equals_the_live_report(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-g");
	build("kernel", "kernel", "");
	assert_replays_alike("-g --sort comm,cpu,cgroup,dso,symbol,srcline",
			     "-- sh -c './stacks signalled & ./stacks vdso & ./stacks coroutine'");
	assert_replays_alike("--data --sort symbol_daddr,symbol",
			     format("-e faults -c 1 -p %d", start("./kernel faults")));
	assert_replays_alike("--off-cpu --sort comm,state,symbol",
			     format("-p %d", start("./kernel faults")));
	assert_string_equal(shell("stat -c %%a out.data"), "600\n");
	assert_matches(shell("$HEATTOP -i out.data"), "threads waiting");
	assert_matches(shell("$HEATTOP -i out.data.old"), "faults every 1");
}

static void test_stacks_survive_a_recording_and_perf_reads_them(void **state)
{
	need_perf();
	build("stacks", "stacks", "");
	const char *live = folded("--record out.data -p %d", start("./stacks shallow"));

	assert_string_equal(shell("$HEATTOP -i - --format folded < <(cat out.data)"), live);
	assert_matches(shell("perf script -i out.data -F ip,sym | awk '{ printf \"%%s;\", $2 }'"),
		       ";leaf;(small_frame;){5}shallow;main;");
	assert_matches(shell("perf report -i out.data --stdio --no-children -g none 2>&1"),
		       "(9[0-9]|100)\\...% +stacks +stacks +\\[.] leaf");
	assert_matches(
		shell("perf buildid-list -i out.data"),
		format("%.40s .*/stacks", shell("readelf -n stacks | sed -n 's/.*Build ID: //p'")));
	assert_between(strtod(shell("stat -c %%s out.data"), NULL), 1000, 400000);
}

static void test_perf_names_the_kernel_in_our_recording(void **state)
{
	need_perf();
	need_root();
	need_kernel_addresses();
	report("--record out.data -p %d", launch("dd if=/dev/urandom of=/dev/null"));
	assert_lacks(notices_of(replay("-i out.data")), "no names");
	json_t *top = json_array_get(json_object_get(replay("-U -i out.data"), "rows"), 0);
	assert_between(strtod(shell("perf script -i out.data -F ip,sym | grep -cw %s",
				    json_string_value(json_object_get(top, "symbol"))),
			      NULL),
		       number_in(top, "samples"), number_in(top, "samples"));
}

/* Compares the first fields of "symbol samples total", for the program's own functions. */
static void assert_counts_are_perfs(int fields)
{
	const char *perfs = shell(
		"perf report -i in.data --stdio --children --no-inline -g none -n --sort dso,sym 2>/dev/null | awk '$4 == \"stacks\" { print $6, $3, $1 }' | sort | cut -d ' ' -f -%d",
		fields);
	json_t *json = replay("-g -i in.data"), *row;
	size_t index;

	write_file("ours", "");
	json_array_foreach(json_object_get(json, "rows"), index, row)
	{
		const char *line = format("%s %.0f %.2f%%\n",
					  json_string_value(json_object_get(row, "symbol")),
					  number_in(row, "samples"), number_in(row, "total"));

		if (text_equal(json_string_value(json_object_get(row, "dso")), "stacks"))
			append_file("ours", line, strlen(line));
	}
	assert_matches(perfs, "^middle [0-9]+");
	assert_string_equal(shell("sort ours | cut -d ' ' -f -%d", fields), perfs);
}

static void test_samples_of_each_function_are_perf_reports(void **state)
{
	static const char *const ways[] = { "-g", "-g -z", "--call-graph dwarf,4096" };

	need_perf();
	build("stacks", "stacks", "-fno-omit-frame-pointer");
	pid_t pid = start("./stacks edges");

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shell(PERF_RECORD "-N --all-user %s -o in.data -p %d -- sleep 0.5", ways[i], pid);
		/* From a stack copy, perf 6.1 loses the callers in epilogues. */
		assert_counts_are_perfs(strstr(ways[i], "dwarf") ? 2 : 3);
	}
	assert_between(stack_share(shell("$HEATTOP -i in.data --format folded"),
				   "^stacks;_start;.*;main;"),
		       99, 100);
}

static void test_shares_of_each_instruction_are_perf_annotates(void **state)
{
	need_perf();
	need_built_in_disassembler();
	build("shares", "shares", "-no-pie");
	shell(PERF_RECORD "-N -o in.data ./shares 3000");
	json_t *function = json_array_get(
		       json_object_get(replay("-i in.data --annotate half"), "annotations"), 0),
	       *line;
	auto_buffer struct buffer ours = { 0 };
	size_t index;

	assert_between(json_array_size(json_object_get(function, "instructions")), 1, 100);
	json_array_foreach(json_object_get(function, "instructions"), index, line)
	{
		buffer_printf(&ours, "%.2f %s:\n", number_in(line, "self"),
			      json_string_value(json_object_get(line, "address")) + 2);
	}
	assert_string_equal(
		shell("perf annotate -i in.data --stdio --no-source half 2>/dev/null | awk '$1 ~ /^[0-9.]+$/ && $2 == \":\" && $3 ~ /^[0-9a-f]+:$/ { print $1, $3 }'"),
		ours.bytes);
}

static void test_a_pipe_with_several_events(void **state)
{
	need_perf();
	build("shares", "shares", "");
	json_t *json = parse_report(
		shell(PERF_RECORD
		      "-e '{task-clock,faults}' -o - ./shares 4000 | $HEATTOP -i - --format json"));

	assert_shares(json);
	assert_int_equal(json_array_size(json_object_get(json, "events")), 3);
}

static void test_only_the_file_that_was_recorded_gives_names(void **state)
{
	need_perf();
	build("shares", "shares", "");
	shell(PERF_RECORD "-o in.data ./shares 3000 && " PERF_RECORD
			  "-B -o bare.data ./shares 3000");
	assert_shares(replay("-i bare.data"));
	shell("mkdir -p root/$PWD && mv shares root/$PWD && sleep 0.02");
	build("shares", "shares", "-DIMPOSTOR -O1");
	assert_shares(replay("-i in.data"));
	shell("rm -r .debug");
	assert_between(share(replay("-i in.data"), "dso=shares;symbol=\\[unknown]"), 90, 100);
	assert_matches(notices_of(replay("-i in.data")),
		       "shares with build id [0-9a-f]{40} is not here");
	assert_between(share(replay("-i bare.data"), "impostor"), 0, 0);
	assert_shares(replay("-i in.data --symfs root"));
}

static void test_another_machines_recording_gets_no_names_from_this_one(void **state)
{
	need_perf();
	skip_unless(may_unshare(), "it needs namespaces");
	shell("unshare -u sh -c 'hostname elsewhere; " PERF_RECORD
	      "-B -o in.data -- dd if=/dev/urandom of=/dev/null count=200000'");
	json_t *json = replay("-i in.data");

	assert_between(share(json, "symbol=\\[unknown];"), 100, 100);
	assert_matches(notices_of(json), "recording is of another kernel");
}

static void test_a_killed_run_keeps_its_recording(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	pid_t profiler =
		launch("$HEATTOP -e cpu-clock --record out.data --every 0.5 -p %d >reports",
		       start("./shares"));

	await("[ $(grep -c 'samples in' reports) -ge 4 ]");
	kill(profiler, SIGKILL);
	await_exit(profiler);
	json_t *json = replay("-i out.data");

	assert_between(number_in(json, "seconds"), 1, 60);
	assert_shares(json);
	assert_matches(shell("$HEATTOP -i out.data --every 0.5 --format folded | grep -c ';half '"),
		       "^([2-9]|[0-9]{2,})$");
}

static void test_a_full_disk_ends_only_the_recording(void **state)
{
	need_screen();
	build("shares", "shares", "");
	screen_open(120, 30,
		    "prlimit --fsize=200000 $HEATTOP -e cpu-clock -d 0.25 --record out.data -p %d",
		    start("./shares"));
	await("[ $(stat -c %%s out.data) = 200000 ]");
	open_notices("The recording out.data ends after .*File too large");
	close_notices();
	shows("live\n(.*\n)*.*half", NULL);
	press("q");
	shows("recording out.data ends early(.*\n)*status=1", NULL);
	assert_shares(replay("-i out.data"));
	assert_lacks(notices_of(replay("-i out.data")), "cut|damaged");
}

static void test_a_recording_on_the_screen_and_saved_from_it(void **state)
{
	need_screen();
	build("stacks", "stacks", "");
	report("-g --duration 2.5 --record out.data -p %d", start("./stacks shallow"));
	screen_open(120, 30, "cat out.data | $HEATTOP -i -");
	shows("recording$\n.*samples in 2.5 s(.*\n)*.*leaf", NULL);
	press("{ { [");
	shows("samples in 1 s", NULL);
	press("w");
	shows("the recording has no context switches", NULL);
	press("P C-u a.html Enter P C-u a.pb.gz Enter");
	await("grep -q small_frame a.html && zgrep -q small_frame a.pb.gz");
}

static void test_a_comparison_with_an_earlier_recording(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	report("--record before.data -- ./shares");
	build("shares", "other", "-DIMPOSTOR");
	pid_t pid = start("./other");
	const char *text = shell(
		"$HEATTOP -e cpu-clock --duration 1 --baseline before.data --record after.data -p %d",
		pid);

	assert_matches(text, "compared with before.data");
	assert_matches(text, "^ +\\+0\\.[0-6][0-9] +0.00 .* impostor_a");
	assert_matches(text, "^ +-(0\\.[0-6][0-9]) +\\1 +0.00% .* half");
	assert_matches(shell("$HEATTOP -i after.data --baseline after.data"),
		       "~0.00 .* impostor_a");
	assert_matches(
		attempt("$HEATTOP -e faults --duration 1 --baseline before.data -p %d", pid).err,
		"has no samples of faults");
	assert_matches(attempt("$HEATTOP -i after.data -o ./after.data").err,
		       "would replace the recording");
}

static void test_pprof_reads_the_export(void **state)
{
	need_x86_64();
	skip_without("go");
	build("shares", "shares", "-g");
	shell("$HEATTOP -e cpu-clock --duration 1 -o out.pb.gz -p %d", start("./shares"));
	const char *raw = shell("HOME=$PWD go tool pprof -raw out.pb.gz");

	assert_matches(raw, "^samples/count cpu/nanoseconds");
	assert_matches(raw, "host:\\[.+] process:\\[shares] thread:\\[shares]");
	assert_matches(raw, " spin .*/work.h:[0-9]+ .*\n +half .*/shares.c:12 ");
	assert_matches(raw, format("/shares %.40s \\[FN]",
				   shell("readelf -n shares | sed -n 's/.*Build ID: //p'")));
	assert_matches(shell("HOME=$PWD go tool pprof -top -noinlines out.pb.gz"),
		       " [3-6][0-9][0-9.]*% .* half$");
}

/* It clicks and types, and leaves what it saw in an element. */
#define VISITOR                                                                                                             \
	"<script>const seen = [];\n"                                                                                        \
	"const block = (name) => [...document.querySelectorAll('.frame')].find((b) => b.textContent.startsWith(name));\n"   \
	"seen.push(document.title.slice(0, 7), document.images.length, block('<' + '/script>').textContent.length);\n"      \
	"block('third').click();\n"                                                                                         \
	"seen.push(block('third').style.width, block('<' + '/script>') === undefined);\n"                                   \
	"block('all').click();\n"                                                                                           \
	"const box = document.querySelector('input');\n"                                                                    \
	"box.value = 'script'; box.dispatchEvent(new Event('input'));\n"                                                    \
	"seen.push(block('<' + '/script>').classList.contains('match'), document.querySelector('#matched').textContent);\n" \
	"seen.push(document.querySelector('tbody tr:nth-child(2)').lastChild.textContent);\n"                               \
	"document.body.textContent = 'seen ' + seen.join(' ');</script>"

static void test_the_page_in_a_browser(void **state)
{
	need_x86_64();
	skip_without("chromium");
	build("shares", "shares", "");
	shell("objcopy --redefine-sym \"half=%s\" shares",
	      "</script><script>document.title:'broken'</script><img>");
	shell("$HEATTOP -e cpu-clock --duration 1 -o page.html -p %d", start("./shares"));
	assert_lacks(shell("cat page.html"), "https?:|src=");
	append_file("page.html", VISITOR, strlen(VISITOR));
	assert_matches(browse("page.html"),
		       "seen heattop 0 54 100% true true matches [3-6][0-9]\\...% third");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_replay_equals_the_live_report),
		TEST(test_stacks_survive_a_recording_and_perf_reads_them),
		TEST(test_perf_names_the_kernel_in_our_recording),
		TEST(test_samples_of_each_function_are_perf_reports),
		TEST(test_shares_of_each_instruction_are_perf_annotates),
		TEST(test_a_pipe_with_several_events),
		TEST(test_only_the_file_that_was_recorded_gives_names),
		TEST(test_another_machines_recording_gets_no_names_from_this_one),
		TEST(test_a_killed_run_keeps_its_recording),
		TEST(test_a_full_disk_ends_only_the_recording),
		TEST(test_a_recording_on_the_screen_and_saved_from_it),
		TEST(test_a_comparison_with_an_earlier_recording),
		TEST(test_pprof_reads_the_export),
		TEST(test_the_page_in_a_browser),
	};

	return RUN_TESTS(tests);
}
