/* The recorder and snapshots, on real programs. */
#include "tests/support/files.h"
#include "tests/support/stores.h"

#include <signal.h>

static void await_samples(const char *store)
{
	await("$HEATTOP -i %s --format json | grep -E '^\\{[^[]*\"samples\": [0-9]{3}'", store);
}

static void test_names_outlive_a_killed_recorder_and_the_program(void **state)
{
	need_sampling();
	build("shares", "shares", "-O2 -g");
	pid_t target = start("./shares -1 --tenant 'a b'");
	pid_t recorder = launch("$HEATTOP --daemon --store store -F 997 -p %d 2>log", target);

	await("grep -q 'recording into store' log");
	assert_matches(attempt("$HEATTOP --daemon --store store/ -p %d", target).err,
		       "another recorder is writing the store");
	await("$HEATTOP -i store --format json | grep -E '^\\{[^[]*\"samples\": [0-9]{4}'");
	kill(recorder, SIGKILL);
	kill(target, SIGKILL);
	await_exit(recorder);
	shell("rm shares");
	assert_shares(stored_report("store -s comm,dso,symbol"));
	assert_between(share(stored_report("store -s cmdline,srcfile"),
			     "cmdline=./shares -1 --tenant a b;.*(shares.c|work.h)"),
		       90, 100);
	assert_string_equal(shell("stat -c %%a store store/* | sort -u"), "600\n700\n");
}

static void test_a_stop_signal_keeps_the_open_slice(void **state)
{
	need_containers();
	build("shares", "shares", "-O2");
	make_pid_namespace();
	start("$INSIDE ./shares");
	struct outcome outcome =
		attempt("$INSIDE timeout --preserve-status 1.5 $HEATTOP --daemon --store store");

	assert_int_equal(outcome.status, 0);
	assert_matches(shell("$HEATTOP -i store --stdio -g"), "cpu-clock 49 Hz, stacks");
	assert_between(share(stored_report("store -s comm"), "comm=shares"), 10, 100);
}

/* A recording gives the same samples twice: once directly, and once through a snapshot. */
static void test_a_snapshot_answers_as_its_source_does(void **state)
{
	static const char *const questions[] = {
		"--format folded",
		"--format folded --no-inline -K",
		"--stdio -g -n -s comm,tid,cpu,dso,symbol",
		"--stdio -s srcline,language,cgroup",
		"--off-cpu --format folded",
		"--off-cpu --stdio -n -s tid,reason,caller,resource,waker",
	};

	need_sampling();
	build("shares", "shares", "-O2 -g");
	shell("$HEATTOP --off-cpu --lanes --record a.data -o a.txt -- sh -c './shares 300 | cat; sleep 0.1; ls -lR /usr/include'");
	shell("$HEATTOP -i a.data -o a.heat && $HEATTOP -i a.data --every 2 -o %%s.heat");
	for (size_t i = 0; i < COUNT_OF(questions); i++) {
		const char *ask =
			format("$HEATTOP %s -i $FILE | grep -v '^#' | sort", questions[i]);
		const char *direct = shell("FILE=a.data; %s", ask);

		assert_between(strlen(direct), 50, 1e9);
		assert_string_equal(shell("FILE=a.heat; %s", ask), direct);
	}
}

static void test_a_snapshot_of_scripts_opens_without_root_or_the_files(void **state)
{
	need_root();
	need_nobody();
	shell("cp $PROGRAMS/orders.py .");
	pid_t target = start("python3 orders.py threads");

	shell("$HEATTOP -p %d --duration 1 -o a.heat && kill %d && rm orders.py && chmod 644 a.heat",
	      target, target);
	json_t *json = parse_report(
		shell(AS_NOBODY "./heattop -i a.heat --frames mixed -s dso,srcline --format json"));

	assert_between(share(json, "dso=\\[python];.*orders.py:[0-9]+"), 50, 100);
}

static void test_waits_are_stored_on_request(void **state)
{
	need_root();
	shell("$HEATTOP --daemon --store store --off-cpu -- sh -c 'sleep 0.5; ls -lR /usr/include'");
	assert_between(
		share(stored_report("store --off-cpu -s comm,reason"), "comm=sleep;.*reason=timer"),
		10, 60);
	shell("$HEATTOP --daemon --store plain -- sleep 0.1");
	assert_refused("$HEATTOP -i plain --off-cpu --stdio", 1, "plain has no waits");
}

static void test_the_time_of_another_event_is_a_gap_in_a_snapshot_too(void **state)
{
	need_sampling();
	build("shares", "shares", "-O2");
	shell("$HEATTOP --daemon --store store -e page-faults -- sleep 0.3");
	shell("$HEATTOP --daemon --store store -F 997 -- ./shares 200 && $HEATTOP -i store -o a.heat");
	for (int event = 0; event < 2; event++) {
		const char *ask = format("$HEATTOP --group-sort-idx %d --format json -i", event);

		assert_string_equal(shell("%s a.heat", ask), shell("%s store", ask));
	}
}

static uint64_t clock_step;

static uint64_t stepped_time(void)
{
	return MADE_EPOCH + clock_now() + __atomic_load_n(&clock_step, __ATOMIC_RELAXED);
}

static struct span next_slice(struct engine *engine, uint64_t *done)
{
	struct engine_status status;

	for (engine_status(engine, &status); status.closed_until <= *done;
	     engine_status(engine, &status))
		usleep(1000);
	auto_excerpt struct excerpt *excerpt =
		engine_excerpt(engine, (struct span){ *done, status.closed_until });

	*done = status.closed_until;
	return vec_last(&excerpt->slices).slice.span;
}

/* A suspend looks the same: the time of day jumps, and the run's own does not. */
static void test_slices_follow_the_time_of_day_across_a_step(void **state)
{
	const uint64_t tick = 100 * MILLISECOND;
	struct host host = real_host;
	struct engine_settings settings = {
		&host,
		.sampling.scope = { SCOPE_PROCESSES,
				    { &(int){ getpid() }, 1 },
				    .no_inherit = true },
		.history = { MIB, tick, FOREVER },
		.is_recorder = true,
		.news_every = tick,
	};
	struct error error;
	uint64_t done = 0;

	need_sampling();
	host.wall_time = stepped_time;
	struct engine *engine = engine_start(&settings, &error);

	assert_non_null(engine);
	struct span before = next_slice(engine, &done), after = before;

	assert_int_equal(before.to % tick, 0);
	__atomic_store_n(&clock_step, HOUR + 33 * MILLISECOND, __ATOMIC_RELAXED);
	while (after.from < before.from + HOUR)
		after = next_slice(engine, &done);
	assert_int_equal(next_slice(engine, &done).to % tick, 0);
	engine_destroy(engine);
}

static void test_options_that_do_not_go_together(void **state)
{
	assert_refused("$HEATTOP --daemon --store s -o a.txt", 2, "writes no report");
	assert_refused("$HEATTOP --daemon --store s --keep 14", 2, "needs a unit");
	assert_refused("$HEATTOP --daemon --store s --keep-size 4K", 2, "at least 512K");
	assert_refused("$HEATTOP --daemon --store s --store-group no-such-group", 2, "no group");
	assert_refused("$HEATTOP --daemon --store s --past", 2, "leave out -i and --past");
	assert_refused("$HEATTOP --daemon --store a/b -- true", 1, "cannot write the store a/b");
	assert_refused("$HEATTOP --push http://127.0.0.1:1 -- true", 2, "needs --daemon");
	assert_refused("$HEATTOP --comms a -o a.heat -- true", 2, "when you open it");
	assert_refused("$HEATTOP --store s -- true", 2, "--store needs --past");
	assert_refused("$HEATTOP --keep 2d -- true", 2, "--keep is for the recorder");
	assert_refused("$HEATTOP --past --store s", 1, "no store at s; start the recorder");
}

/* The unit is beside the program that was built. A guest tries it on Debian's stricter kernel. */
static void test_the_unit_is_valid_and_its_capabilities_suffice(void **state)
{
	need_containers();
	skip_without("systemd-analyze");
	shell("sed \"s|^ExecStart=[^ ]*|ExecStart=$HEATTOP|\" \"$(dirname $HEATTOP)/heattop.service\" >heattop.service");
	struct outcome outcome = attempt("systemd-analyze verify --man=no ./heattop.service");

	assert_int_equal(outcome.status, 0);
	assert_lacks(outcome.err, "heattop");
	make_pid_namespace();
	shell("cp $PROGRAMS/orders.py .");
	start("$INSIDE " AS_NOBODY "/usr/bin/python3 orders.py threads");
	shell("$INSIDE setpriv --no-new-privs --bounding-set -all$(grep -o 'CAP_[A-Z_]*' heattop.service | grep -v SYS_ADMIN | "
	      "sed 's/CAP_/,+/' | tr -d '\\n' | tr A-Z a-z) "
	      "$HEATTOP --daemon --store store --store-group 65534 -F 499 --off-cpu --duration 1.5");
	await_samples("store");
	assert_matches(shell("$HEATTOP -i store --format folded"), "<module>_\\[j]");
	assert_matches(shell("$HEATTOP -i store --off-cpu --format folded"), "__schedule_\\[k]");
	assert_string_equal(shell("stat -c '%%a %%g' store store/*"), "2750 65534\n640 65534\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(test_names_outlive_a_killed_recorder_and_the_program),
		STORE_TEST(test_a_stop_signal_keeps_the_open_slice),
		STORE_TEST(test_a_snapshot_answers_as_its_source_does),
		STORE_TEST(test_a_snapshot_of_scripts_opens_without_root_or_the_files),
		STORE_TEST(test_waits_are_stored_on_request),
		STORE_TEST(test_the_time_of_another_event_is_a_gap_in_a_snapshot_too),
		STORE_TEST(test_slices_follow_the_time_of_day_across_a_step),
		STORE_TEST(test_options_that_do_not_go_together),
		STORE_TEST(test_the_unit_is_valid_and_its_capabilities_suffice),
	};

	return RUN_TESTS(tests);
}
