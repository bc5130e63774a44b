/* Output that nobody takes: heattop loses none of it, and a signal still ends the run. */
#include "tests/support/screen.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <termios.h>

/* For what takes a few seconds, and for ever if it is broken. */
#define SOON (20 * SECOND)

static pid_t start_shares(void)
{
	build("shares", "shares", "");
	return start("./shares");
}

/* ./pipe, which stays full until it is read. */
static int make_full_pipe(void)
{
	shell("mkfifo pipe");
	int pipe = open("pipe", O_RDWR | O_NONBLOCK | O_CLOEXEC);

	while (write(pipe, "\n", 1) > 0)
		continue;
	return pipe;
}

static void test_a_signal_ends_it_though_nobody_reads_its_output(void **state)
{
	static const struct {
		const char *output;
		int signal;
	} ways[] = { { "--every 0.1", SIGTERM },
		     { "--every 0.1", SIGINT },
		     { "", SIGTERM },
		     { "-o pipe", SIGINT } };

	need_sampling();
	pid_t target = start_shares();

	auto_close int pipe = make_full_pipe();
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		pid_t profiler = launch("$HEATTOP %s --record %zu.data -p %d >pipe 2>&1",
					ways[i].output, i, target);

		await("[ $(stat -c %%s %zu.data) -gt 20000 ]", i);
		kill(profiler, ways[i].signal);
		await_exit_within(profiler, SOON);
	}
}

static void test_a_signal_ends_it_though_the_terminal_is_stopped(void **state)
{
	need_sampling();
	auto_close int outer = -1, inner = -1;

	assert_int_equal(openpty(&outer, &inner, NULL, NULL, &(struct winsize){ 30, 100 }), 0);
	pid_t profiler = launch("env TERM=xterm $HEATTOP -d 0.1 -p %d <&%d >&%d 2>&1",
				start_shares(), inner, inner);

	launch("cat <&%d >screen", outer);
	await("grep -q half screen");
	tcflow(inner, TCOOFF);
	assert_int_equal(write(outer, "2", 1), 1);
	kill(profiler, SIGTERM);
	await_exit_within(profiler, SOON);
}

static void test_a_signal_ends_the_wait_for_a_reader_of_a_fifo(void **state)
{
	need_sampling();
	shell("mkfifo fifo");
	pid_t profiler = launch(
		"$HEATTOP -o fifo --log log -- sh -c 'trap \"touch ended\" TERM; touch begun; sleep 100 & wait' 2>err");

	await("test -e begun");
	kill(profiler, SIGTERM);
	assert_int_equal(await_exit_within(profiler, SOON), 1);
	assert_matches(shell("cat err"), "^heattop: cannot write fifo: ");
	assert_matches(shell("cat log"), "told to stop(.*\n)*.*cannot write to fifo");
	await("test -e ended");
}

static void test_a_signal_ends_it_though_stderr_takes_nothing(void **state)
{
	need_sampling();
	auto_close int pipe = make_full_pipe();
	pid_t profiler =
		launch("$HEATTOP --duration 0.1 --log log -p %d >/dev/full 2>pipe", start_shares());

	await("grep -qs 'error .*No space' log");
	kill(profiler, SIGINT);
	assert_int_equal(await_exit_within(profiler, SOON), 1);
}

static void test_no_interval_is_lost_while_the_output_is_blocked(void **state)
{
	need_sampling();
	int pipe = make_full_pipe();
	pid_t profiler =
		launch("$HEATTOP --every 0.1 --format json -- sh -c 'sleep 1.2; touch ran' >pipe");

	await("test -e ran");
	launch("cat pipe >out");
	assert_int_equal(await_exit_within(profiler, SOON), 0);
	await("grep -q '\"from\": 1.100' out");
	close(pipe);
	assert_matches(shell("grep -o '\"from\": [0-9.]*' out | cut -c9-11 | xargs"),
		       "^0.0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1.0 1.1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_signal_ends_it_though_nobody_reads_its_output),
		TEST(test_a_signal_ends_it_though_the_terminal_is_stopped),
		TEST(test_a_signal_ends_the_wait_for_a_reader_of_a_fifo),
		TEST(test_a_signal_ends_it_though_stderr_takes_nothing),
		TEST(test_no_interval_is_lost_while_the_output_is_blocked),
	};

	return RUN_TESTS(tests);
}
