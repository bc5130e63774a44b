/* The recorder with --push, against a mock of the server. */
#include "tests/support/pyroscope.h"
#include "tests/support/reports.h"

#include "push/pusher.h"

#include <netdb.h>
#include <signal.h>
#include <stdatomic.h>

#define ACCEPTED_SAMPLES "awk '$1 == 200 { n += $3 } END { print n + 0 }' requests"

static pid_t start_recorder(pid_t target, const char *options)
{
	return launch("\"$HEATTOP\" --daemon --store store -e cpu-clock -F 997 --every 0.2 %s "
		      "-p %d 2>>log",
		      options, target);
}

static void stop_recorder(pid_t recorder)
{
	kill(recorder, SIGTERM);
	assert_int_equal(await_exit_within(recorder, 5 * SECOND), 0);
}

static pid_t start_shares(void)
{
	build("shares", "shares", "-O2");
	return start("./shares");
}

static void await_requests(const char *status, int count)
{
	await("[ $(grep -c '^%s ' requests) -ge %d ]", status, count);
}

static double stored_samples(void)
{
	return sum_of_rows(parse_report(shell("$HEATTOP -i store --format json")), "samples");
}

static void test_each_sample_arrives_once_despite_an_outage_and_restarts(void **state)
{
	need_sampling();
	need_pushing();
	pid_t target = start_shares();
	const char *options =
		format("--push 'http://yak:wombat@%s?key=kiwi' --push-headers headers "
		       "--label zone=a --label service_name=shop",
		       pyroscope_start("503", ""));

	write_file("headers", "X-Scope-OrgID: zebra\n");
	pid_t recorder = start_recorder(target, options);

	await_requests("503", 2);
	kill(recorder, SIGKILL);
	await_exit(recorder);
	pyroscope_answer("ok\nok\n503\nok");
	recorder = start_recorder(target, options);
	await_requests("200", 4);
	stop_recorder(recorder);
	recorder = start_recorder(target, options);
	await_requests("200", (int)strtol(shell("grep -c ^200 requests"), NULL, 10) + 1);
	stop_recorder(recorder);

	/* A busy machine may have left the last attempt no time. */
	struct push_settings settings = { format("http://127.0.0.1:%s", shell("cat port")),
					  .every = 200 * MILLISECOND };
	struct pusher *pusher = pusher_start(&settings, &real_host, "store", &(struct error){ 0 });

	assert_non_null(pusher);
	await("[ $(" ACCEPTED_SAMPLES ") -ge %.0f ]", stored_samples());
	pusher_stop(pusher);
	assert_int_equal(strtol(shell(ACCEPTED_SAMPLES), NULL, 10), stored_samples());
	assert_matches(pyroscope_statuses(), "^(503 )+200 200 503( 200)+$");
	shell("cmp 1.json $(awk '$1 == 200 { print $2; exit }' requests).json");
	assert_matches(shell("head -n 1 requests"),
		       " __name__=process_cpu host=.+ service_name=shop workload=.+ zone=a$");
	const char *top = pyroscope_pprof("-top");

	assert_matches(top, "% +half\n.*% +third\n.*% +sixth$");
	assert_matches(top, "(9[0-9.]+|100)% +main$");
	assert_matches(shell("cat log"), "cannot push to http://127.0.0.1:[0-9]+, .*HTTP 503");
	assert_lacks(shell("cat log"), "yak|wombat|kiwi|zebra");
	assert_string_equal(shell("stat -c %%a store/pushed"), "600\n");
}

static void test_a_server_that_hangs_holds_up_nothing(void **state)
{
	need_sampling();
	need_pushing();
	pid_t recorder = start_recorder(start_shares(),
					format("--push http://%s", pyroscope_start("hang", "")));

	await_requests("hang", 1);
	for (double before = stored_samples(), deadline = to_seconds(clock_now()) + 30;
	     stored_samples() <= before;)
		assert_true(to_seconds(clock_now()) < deadline);
	stop_recorder(recorder);
	assert_string_equal(pyroscope_statuses(), "hang");
}

static void test_waits_are_pushed_with_their_reasons(void **state)
{
	need_root();
	need_pushing();
	const char *options = format("--off-cpu --push http://%s", pyroscope_start("ok", ""));
	pid_t recorder = start_recorder(
		start("python3 -uc 'import time\nprint(\"ready\")\nwhile True: time.sleep(0.01)'"),
		options);

	await("grep -q '^200 .*=off_cpu' requests");
	stop_recorder(recorder);
	assert_matches(shell("HOME=$PWD go tool pprof -tags "
			     "$(awk '/=off_cpu/ { print $2 \".pb.gz\" }' requests)"),
		       "reason: Total(.*\n)+.*: timer$");
}

static _Atomic uint64_t clock_step;

static uint64_t stepped_wall_time(void)
{
	return clock_read(CLOCK_REALTIME) + clock_step;
}

/* It takes the place of the C library's, for libcurl too: a resolver that never answers. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		struct addrinfo **found)
{
	write_file("resolving", name);
	for (;;)
		pause();
}

static struct pusher *start_pusher(const char *url)
{
	static struct host host;
	struct error error;

	host = real_host;
	host.wall_time = stepped_wall_time;
	struct pusher *pusher = pusher_start(&(struct push_settings){ url, .every = SECOND }, &host,
					     "store", &error);

	if (!pusher)
		give_up("%s", error.message);
	return pusher;
}

static void test_where_a_new_start_goes_on(void **state)
{
	need_sampling();
	need_pushing();
	const char *url = format("http://%s", pyroscope_start("503", ""));
	pid_t recorder = start_recorder(start_shares(), format("--push %s", url));

	await_requests("503", 1);
	stop_recorder(recorder);
	pyroscope_answer("ok");
	shell("cp store/pushed unsent && echo damaged >store/pushed");
	pusher_stop(start_pusher(url));
	assert_lacks(pyroscope_statuses(), "200");

	shell("cp unsent store/pushed");
	clock_step = 2 * HOUR;
	struct pusher *pusher = start_pusher(url);

	await("! cmp -s unsent store/pushed");
	pusher_stop(pusher);
	clock_step = 0;
	assert_lacks(pyroscope_statuses(), "200");

	shell("cp unsent store/pushed");
	pusher = start_pusher("http://pyroscope.invalid");
	await("test -e resolving");
	uint64_t began = clock_now();

	pusher_stop(pusher);
	assert_between(to_seconds(clock_now() - began), 0.5, 1.5);
	pusher = start_pusher(url);
	await_requests("200", 1);
	pusher_stop(pusher);
}

static void test_mistakes_end_the_recorder_at_once(void **state)
{
	need_sampling();
	need_pushing();
	const char *recorder = format("timeout 10 $HEATTOP --daemon --store store -p %d", getpid());
	struct outcome outcome = attempt("%s --push me:hush@127.0.0.1:1", recorder);

	assert_int_equal(outcome.status, 2);
	assert_matches(outcome.err, "begins with http://");
	assert_lacks(outcome.err, "hush");
	write_file("headers", "\nBearer hush\n");
	outcome = attempt("%s --push http://me:hush@127.0.0.1:1 --push-headers headers --log log",
			  recorder);
	assert_int_equal(outcome.status, 1);
	assert_matches(outcome.err, "headers, line 2");
	assert_matches(shell("cat log"), "started as: .* http://\\*+@127.0.0.1:1 ");
	assert_lacks(format("%s%s", outcome.err, shell("cat log")), "hush");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_each_sample_arrives_once_despite_an_outage_and_restarts),
		TEST(test_a_server_that_hangs_holds_up_nothing),
		TEST(test_waits_are_pushed_with_their_reasons),
		TEST(test_mistakes_end_the_recorder_at_once),
		TEST(test_where_a_new_start_goes_on),
	};

	return RUN_TESTS(tests);
}
