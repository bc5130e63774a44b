/* Records that find their ring full, because the profiler is stopped while its target works. */
#include "tests/support/reports.h"

#include <signal.h>

static void work_while_stopped(pid_t profiler)
{
	kill(profiler, SIGSTOP);
	await("grep -q '^State:.T' /proc/%d/status", profiler);
	/* Intervals that lose nothing are then reported together with those that do. */
	shell("sleep 0.5");
	write_file("go", "");
	await("test ! -e go");
	kill(profiler, SIGCONT);
}

/* Leaves the intervals in ./reports, with two that began after the loss. */
static void lose(const char *work, const char *options)
{
	build("tallies", "tallies", "");
	pid_t target = start("./tallies %s go", work);
	pid_t profiler =
		launch("$HEATTOP --format json --every 0.2 --record out.data %s -p %d >reports",
		       options, target);

	await("test -s reports");
	work_while_stopped(profiler);
	await("grep -q '\"lost\": [1-9]' reports && tail -n 2 reports | grep -c '\"lost\": 0' | grep -q 2");
	kill(profiler, SIGTERM);
	assert_int_equal(await_exit(profiler), 0);
}

static double sum_of_intervals(const char *member)
{
	auto_free char *lines = xstrdup(shell("cat reports"));
	double sum = 0;

	for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
		sum += number_in(parse_report(line), member);
	return sum;
}

#define need_counts_of_losses()                                                                \
	skip_unless(may_sample(SAMPLING_OWN_CODE) && strtol(shell("uname -r"), NULL, 10) >= 6, \
		    "it needs sampling on Linux 6.0")

static void test_each_event_is_sampled_or_lost_once(void **state)
{
	need_counts_of_losses();
	lose("faults 30000", "-e page-faults -c 1 -m 16");
	double lost = sum_of_intervals("lost"), samples = sum_of_intervals("samples");

	assert_between(lost, 20000, 30000);
	assert_between(lost + samples, 30000, 30100);
	assert_int_equal(
		number_in(parse_report(shell("$HEATTOP -i out.data --format json")), "lost"), lost);
}

static void assert_only_losses_have_a_notice(const char *reports)
{
	const char *lossy = shell("grep '\"lost\": [1-9]' %s", reports);

	assert_string_equal(shell("grep 'maps and tasks were lost' %s", reports), lossy);
	assert_lacks(shell("grep '\"lost\": 0' %s", reports), "were lost");
	/* Neither -F nor -m would help. */
	assert_lacks(lossy, "enlarge the buffers");
}

static void test_lost_maps_are_reported_though_no_record_follows(void **state)
{
	need_counts_of_losses();
	lose("maps 20000", "-e cpu-clock -F 10");
	assert_between(sum_of_intervals("lost"), 10000, 20000);
	assert_only_losses_have_a_notice("reports");
	shell("$HEATTOP -i out.data --format json --every 0.2 >replayed");
	assert_only_losses_have_a_notice("replayed");
}

static void test_a_loss_in_a_recording_of_perfs_counts_once(void **state)
{
	need_counts_of_losses();
	skip_unless(attempt("perf record -N -o probe.data true").status == 0,
		    "perf is not installed, or cannot record");
	build("tallies", "tallies", "");
	pid_t target = start("./tallies faults 30000 go");

	shell("mkfifo control ack");
	pid_t perf = launch(
		"perf record -q -N --no-bpf-event -e page-faults -c 1 -m 16 -o in.data --control fifo:control,ack -p %d",
		target);

	shell("echo ping >control && head -n 1 ack");
	work_while_stopped(perf);
	/* Its next fault makes the kernel report the loss. */
	shell("echo ping >control && head -n 1 ack && kill -USR1 %d", target);
	await_exit(target);
	assert_int_equal(await_exit(perf), 0);
	json_t *json = parse_report(shell("$HEATTOP -i in.data --format json"));

	assert_between(number_in(json, "lost"), 20000, 30000);
	assert_between(number_in(json, "lost") + number_in(json, "samples"), 30000, 30200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_each_event_is_sampled_or_lost_once),
		TEST(test_lost_maps_are_reported_though_no_record_follows),
		TEST(test_a_loss_in_a_recording_of_perfs_counts_once),
	};

	return RUN_TESTS(tests);
}
