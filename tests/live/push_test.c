/* The recorder with --push, against a mock of the server. */
#include "tests/support/pyroscope.h"
#include "tests/support/reports.h"

#include "push/pusher.h"

#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdatomic.h>

#define ACCEPTED_SAMPLES "awk '$1 == 200 { n += $3 } END { print n + 0 }' requests"

static pid_t start_recorder(pid_t target, const char *options)
{
	return launch("\"$HEATTOP\" --daemon --store store -e cpu-clock -F 997 --every 1 %s "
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

static _Atomic uint64_t clock_step;
static struct host host;

static uint64_t stepped_wall_time(void)
{
	return clock_read(CLOCK_REALTIME) + clock_step;
}

/* As a restarted recorder would, but with short intervals and a clock that a test can set. */
static struct pusher *start_pusher(const char *url)
{
	struct error error;
	struct pusher *pusher = pusher_start(
		&(struct push_settings){ url, .every = 20 * MILLISECOND }, &host, "store", &error);

	if (!pusher)
		give_up("%s", error.message);
	pusher_wake(pusher);
	return pusher;
}

static void assert_all_arrives_once(const char *url)
{
	double stored = stored_samples();
	struct pusher *pusher = start_pusher(url);

	/* Stopping has it send an interval that is not over, but a busy machine leaves no time. */
	for (int i = 0; i < 30 && pusher; i++) {
		pusher_stop(pusher);
		pusher = strtod(shell(ACCEPTED_SAMPLES), NULL) < stored ? start_pusher(url) : NULL;
	}
	assert_between(strtod(shell(ACCEPTED_SAMPLES), NULL), MAX(stored, 1), stored);
	assert_lacks(pyroscope_statuses(), "400");
}

static void test_each_sample_arrives_once_despite_an_outage_and_a_kill(void **state)
{
	need_sampling();
	need_pushing();
	pid_t target = start_shares();
	const char *address = pyroscope_start("503", "");
	const char *options =
		format("--push 'http://yak:wombat@%s?key=kiwi' --push-headers headers "
		       "--label zone=a --label service_name=shop --log-level debug",
		       address);

	write_file("headers", "X-Scope-OrgID: zebra\n");
	pid_t recorder = start_recorder(target, options);

	await("grep -q 'cannot push to http://%s, .*HTTP 503' log", address);
	assert_lacks(shell("tr '\\0' ' ' </proc/%d/cmdline", recorder), "yak|wombat|kiwi");
	kill(recorder, SIGKILL);
	await_exit(recorder);
	pyroscope_answer("ok");
	assert_int_equal(await_exit(start_recorder(target, format("%s --duration 1.01", options))),
			 0);
	assert_all_arrives_once(format("http://%s", address));
	assert_matches(pyroscope_statuses(), "^(503 )+200( 200)+$");
	shell("cmp 1.json $(awk '$1 == 200 { print $2; exit }' requests).json");
	assert_matches(shell("head -n 1 requests"),
		       " __name__=process_cpu host=.+ service_name=shop workload=.+ zone=a$");
	const char *top = pyroscope_pprof("-top");

	assert_matches(top, "% +half$");
	assert_matches(top, " (9[0-9][0-9.]*|100)% +main$");
	assert_matches(shell("cat log"), "started as: .* http://\\*+@127.0.0.1:[0-9]+\\?\\*+ ");
	assert_lacks(shell("cat log"), "yak|wombat|kiwi|zebra");
}

static void test_neither_a_damaged_store_nor_a_server_that_hangs_stops_recording(void **state)
{
	need_sampling();
	need_pushing();
	write_file("store/000001-20260301T031200Z.heat", format("%04096d", 0));
	shell("chmod 700 store");
	pid_t recorder = start_recorder(start_shares(),
					format("--push http://%s", pyroscope_start("hang", "")));

	await_requests("hang", 1);
	await("[ $($HEATTOP -i store --format folded | cksum | tr -d ' ') != %s ]",
	      shell("printf %%s $($HEATTOP -i store --format folded | cksum)"));
	stop_recorder(recorder);
	assert_string_equal(pyroscope_statuses(), "hang");
	assert_matches(shell("cat log"), "nothing is pushed until the store can be read");
}

/* Leaves a store of which nothing has been accepted, and returns the URL of a working server. */
static const char *record_unsent(pid_t target, const char *options)
{
	const char *url = format("http://%s", pyroscope_start("503", ""));

	assert_int_equal(await_exit(start_recorder(
				 target, format("--push %s --duration 0.2 %s", url, options))),
			 0);
	pyroscope_answer("ok");
	return url;
}

static void test_a_restart_goes_on_within_an_interval(void **state)
{
	need_root();
	need_pushing();
	const char *url = record_unsent(start("python3 -uc 'import time\nprint(\"ready\")\n"
					      "while True: time.sleep(0.01); sum(range(300000))'"),
					"--off-cpu");

	pyroscope_answer("ok\n503");
	struct pusher *pusher = start_pusher(url);

	await("grep -A 1 ^200 requests | grep -q ^503");
	pusher_stop(pusher);
	pyroscope_answer("ok");
	pusher = start_pusher(url);
	await("grep -q '^200 .*=off_cpu' requests");
	pusher_stop(pusher);
	assert_lacks(pyroscope_statuses(), "400");
	assert_matches(shell("HOME=$PWD go tool pprof -tags "
			     "$(awk '/^200 .*=off_cpu/ { print $2 \".pb.gz\" }' requests)"),
		       "reason: Total(.*\n)+.*: timer$");
}

/* It takes the place of the C library's, for libcurl too: a resolver that never answers. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
		struct addrinfo **pai)
{
	close(open("resolving", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	for (;;)
		pause();
}

static void test_what_a_new_start_leaves_out(void **state)
{
	need_sampling();
	need_pushing();
	const char *url = record_unsent(start_shares(), "");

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

	/* A resolver that hangs neither delays the stop nor loses anything. */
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
	outcome = attempt("%s --push http://127.0.0.1:1 --push-headers headers", recorder);
	assert_int_equal(outcome.status, 1);
	assert_matches(outcome.err, "headers, line 2");
	assert_lacks(outcome.err, "hush");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_each_sample_arrives_once_despite_an_outage_and_a_kill),
		TEST(test_neither_a_damaged_store_nor_a_server_that_hangs_stops_recording),
		TEST(test_a_restart_goes_on_within_an_interval),
		TEST(test_mistakes_end_the_recorder_at_once),
		TEST(test_what_a_new_start_leaves_out),
	};

	host = real_host;
	host.wall_time = stepped_wall_time;
	return RUN_TESTS(tests);
}
