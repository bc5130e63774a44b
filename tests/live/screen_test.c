/* The screen, driven by keys and the mouse. */
#include "tests/support/screen.h"

#include "ui/ui.h"

#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/ttydefaults.h>
#include <termios.h>

/* For what takes two seconds at most, and for ever if it is broken. */
#define SOON (10 * SECOND)

/*
 * With the argument --scripted, this program shows the screen over the engine below. It has news
 * all the time and the same two rows, and its queries hang while the file "hang" exists.
 */
struct engine {
	int news;
};

int engine_fd(const struct engine *engine)
{
	return engine->news;
}

void engine_status(struct engine *engine, struct engine_status *status)
{
	*status = (struct engine_status){
		.now = MINUTE, .closed_until = MINUTE, .stacks = true, .event_count = 1
	};
	poll(NULL, 0, 2);
}

struct result *engine_query(struct engine *engine, const struct query *query)
{
	static const char *const names[] = { "first", "second" };
	struct result *result = xcalloc(1, sizeof *result);

	while (access("hang", F_OK) == 0) {
		close(creat("hanging", 0600));
		poll(NULL, 0, 10);
	}
	for (size_t i = 0; i < COUNT_OF(names); i++)
		vec_push(&result->rows,
			 { i + 1, .keys = query->shape == SHAPE_LIST ? query->keys : FUNCTION_KEYS,
			   .facts = { .dso = names[i], .symbol = names[i] } });
	return result;
}

void engine_hold(struct engine *engine, const struct span spans[MAX_HELD])
{
}

void engine_confirm_start(struct engine *engine)
{
}

void engine_allow_jvm_attach(struct engine *engine)
{
}

void engine_details(struct engine *engine, struct location location, struct details *details)
{
	*details = (struct details){ 0 };
}

void engine_process_details(struct engine *engine, pid_t pid, uint64_t serial,
			    struct process_details *details)
{
}

bool engine_include_descendants(struct engine *engine, size_t *count, struct error *error)
{
	return true;
}

uint64_t engine_cut(struct engine *engine)
{
	return MINUTE;
}

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error)
{
	return true;
}

static void ignore_quitting(void *context, bool by_ctrl_c)
{
}

static void show_scripted_screen(void)
{
	static const struct scope scope;
	static struct engine engine;
	struct ui_settings settings = { &scope, .window = SECOND, .tick = SECOND,
					.signals = { -1, -1 }, .begin_quitting = ignore_quitting };
	struct error error;

	engine.news = eventfd(1, 0);
	setlocale(LC_CTYPE, "");
	_exit(!ui_run(&engine, &settings, &(struct buffer){ 0 }, &error));
}

static void open_scripted_and_hang(void)
{
	screen_open(100, 24, "/proc/%d/exe --scripted", getpid());
	shows("first\n.*second", NULL);
	write_file("hang", "");
	await("test -e hanging");
}

static void open_on(const char *options, pid_t pid)
{
	screen_open(120, 30, "$HEATTOP -d 0.25 %s -p %d", options, pid);
}

static pid_t start_shares(void)
{
	build("shares", "shares", "");
	return start("./shares");
}

/* Until there are enough samples for the order to hold still. */
static void await_settled_shares(void)
{
	shows("[0-9]{4} samples(.*\n)*.*half\n.*third\n.*sixth", NULL);
}

static void assert_terminal_restored(void)
{
	assert_string_equal(
		shell(TMUX "display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}'"),
		"0 1 0\n");
	press("'echo typed$((1 + 1))' Enter");
	shows("^typed2", NULL);
}

static void test_the_header_and_the_first_view(void **state)
{
	need_screen();
	open_on("", start_shares());
	const char *text = shows("half\n.*third\n.*sixth", NULL);

	assert_matches(
		text,
		"^heattop  shares \\([0-9]+\\), 1 thread +[a-z-]+ [0-9]+ Hz.*stacks +..:..:..  live$");
	assert_matches(
		text,
		"^[0-9.]+ cores +user [0-9]+% +kernel [0-9]+% +[0-9]+ samples in [0-9.]+ s +lost 0");
	assert_matches(text, "Self +Total +Cores +Trend +Shared object +Symbol");
	press("q");
	shows("status=0", NULL);
	assert_terminal_restored();
}

static void test_drilling_down_and_back(void **state)
{
	need_screen();
	open_on("", start_tasks("two_threads"));
	shows("right_work", NULL);
	press("2");
	shows("Process / Thread\n.*tasks \\(.*\n.*(left|right) \\(.*\n.*(left|right) \\(", NULL);
	press("/ lef Enter Down Enter");
	shows("thread left.*\n.*Shared object *\n.*tasks", NULL);
	press("/ C-u Enter Enter");
	shows("thread left \\([0-9]+\\) › tasks\n.*\n.*left_work", "right_work");
	press("Enter");
	shows("Callers ↑ and callees", NULL);
	press("Left Left Left Left Left Left");
	shows("This is the top", NULL);
	shows("^all$", NULL);
	shows("right_work", NULL);
}

static void test_a_row_that_threads_share_offers_a_choice(void **state)
{
	need_screen();
	pid_t pid = start_tasks("twins");

	await("grep -q started output-*");
	open_on("", pid);
	shows("left_work", NULL);
	shows(" in [1-9]", NULL);
	press("t");
	shows("Zoom to:\n +[0-9.]+% +(castor|pollux).*\n +[0-9.]+% +(castor|pollux)", NULL);
	press("Enter");
	shows("all › thread (castor|pollux)", NULL);
}

static void test_filters_zooms_and_sort_keys(void **state)
{
	need_screen();
	open_on("", start_shares());
	shows("sixth", NULL);
	press("/ thi");
	shows("third", "half");
	press("Escape");
	shows("half", "Filter");
	press("d");
	shows("all › shares", "libc");
	press("s Space Enter");
	shows("Command +Shared object +Symbol", NULL);
	press("H");
	shows("Command / Shared object / Symbol", NULL);
	press("U");
	shows("no user", "half");
	press("U Tab");
	shows("Only one event", NULL);
	press("'?'");
	shows("Keys.*\n.*Moving", NULL);
}

static void test_the_cursor_stays_on_its_row_and_details_name_the_file(void **state)
{
	need_screen();
	open_on("--window 0.5", start_tasks("weather"));
	shows("Symbol\n.* calm$", NULL);
	press("Home");
	write_file("storm", "");
	shows("Symbol\n.* storm$", NULL);
	shell("rm storm");
	shows("Symbol\n.* calm$", "storm");
	press("i");
	shows("Symbol +... calm\n(.*\n)* Path +/tmp/.*/tasks\n Build id +[0-9a-f]{40}\n Names from +the file's symbol table",
	      NULL);
}

static void test_callers_the_tree_and_the_flame_graph(void **state)
{
	need_screen();
	need_x86_64();
	open_on("--no-inline", start_shares());
	await_settled_shares();
	press("+");
	shows("half\n.*main\n", NULL);
	press("c");
	shows("↑ ... main\n.*half", NULL);
	press("Home Enter");
	shows("... main\n.*↓ ... half\n.*↓ ... third", NULL);
	press("4");
	shows("top-down\n.*_start\n(.*\n)*.*main\n.*half\n", NULL);
	press("r");
	shows("bottom-up\n.*half\n.*main\n", NULL);
	press("5");
	shows("^\\|main.*\n\\|half +.*\\|sixth +.*\\|third", NULL);
	press("/ third Enter");
	shows("/third matches [234][0-9]\\.[0-9]%", NULL);
	press("Down Down Down Down Enter");
	shows("^\\|half *$", "\\|third");
}

static void test_the_mouse(void **state)
{
	need_screen();
	screen_open(120, 30, "TERM=xterm $HEATTOP -p %d", start_shares());
	await_settled_shares();
	press("f");
	shows("half\n.*third\n.*sixth", "live");
	click(60, 6);
	press("i");
	shows("Symbol +... third", NULL);
	press("q");
	click(15, 29);
	shows("Process / Thread", NULL);
	press("l");
	shows("live", NULL);
	click(10, 2);
	shows("frozen", NULL);
}

static void test_rewinding_to_a_spike_finds_its_function_and_its_caller(void **state)
{
	need_screen();
	need_x86_64();
	open_on("--window 1 --no-inline", start_tasks("weather"));
	shows("calm", NULL);
	shows("\\[.+\\]", " in 0\\.");
	press("b");
	shows("against", NULL);
	write_file("storm", "");
	shows("Change +Before.*\n +\\+[01]\\.[0-9]+ +0.00 .*storm", NULL);
	press("b");
	shows("Symbol\n +(9.|100)\\..% .*storm", "Change");
	shell("rm storm");
	shows("calm", "storm");
	shows("[▁▂]{12}.*\\]", NULL);
	press("S");
	shows("frozen\n(.*\n)*.*Symbol\n.*storm", NULL);
	press("c");
	shows("↑ ... weather\n.*storm", NULL);
	press("Escape");
	shows("Symbol\n.*storm", NULL);
	press("l");
	shows("live", "storm");
	press("[ '}' '}' '}' '}' '}'");
	shows("frozen\n(.*\n)*.*storm", NULL);
}

static void test_a_sleeping_target_points_to_its_waits(void **state)
{
	need_screen();
	open_on("", start_tasks("contention"));
	shows("hardly runs. Press w", NULL);
	press("w");
	shows("threads waiting(.*\n)*.*lock +rival +take_lock", NULL);
	press("w");
	shows("cores", "waiting");
}

static void test_starting_afresh_leaves_out_all_that_came_before(void **state)
{
	need_screen();
	pid_t pid = start_shares();

	/* After two quiet seconds, many batches of samples wait for the engine at most times. */
	screen_open(120, 30, "$HEATTOP --window 60 -e cpu-clock -F 20000 --call-graph none -p %d",
		    pid);
	shows(" in ([3-9]|[1-6][0-9])(\\.[0-9])? s", NULL);
	shell("sleep 0.5");
	kill(pid, SIGSTOP);
	await("grep -q stopped /proc/%d/status", pid);
	press("z");
	shows(" 0 samples in [2-9]", "half");
}

static void test_a_jvm_is_asked_for_its_names_only_after_a_yes(void **state)
{
	need_screen();
	skip_without("javac");
	shell("javac -d . $PROGRAMS/Spin.java");
	pid_t pid = start("java -XX:-Inline -XX:-UsePerfData Spin");

	open_on("--no-runtimes", pid);
	shows("Symbol\n.*jit.*unknown", NULL);
	press("J");
	shows("Ask the sampled JVMs", NULL);
	press("Enter '!'");
	shows("press J", NULL);
	assert_int_not_equal(access(format("/tmp/.java_pid%d", pid), F_OK), 0);
	press("Escape");
	shows("Symbol", NULL);
	press("J Down Enter");
	shows("Spin.leaf", NULL);
}

static void test_a_hang_up_ends_it(void **state)
{
	need_screen();
	screen_open(80, 24, "trap '' HUP; $HEATTOP -p %d", start_shares());
	shows("half", NULL);
	pid_t pid = screen_program();

	shell(TMUX "kill-server");
	await("! grep -qs '^State:.[RS]' /proc/%d/status", pid);
}

static void test_saving_a_view(void **state)
{
	need_screen();
	open_on("", start_shares());
	await_settled_shares();
	press("/ half Enter P C-u view.json Enter");
	shows("Saved view.json", NULL);
	assert_between(share(parse_report(shell("cat view.json")), "symbol=half;"), 100, 100);
	press("P C-u view.json Enter");
	shows("cannot write view.json: File exists", NULL);
}

static void test_the_data_outlives_the_target_and_its_output_comes_last(void **state)
{
	need_screen();
	build("shares", "shares", "");
	screen_open(100, 24, "$HEATTOP -- sh -c 'echo spoken; ./shares 3000; exit 5'");
	shows("exited\n(.*\n)*.*half(.*\n)*.*data is kept", "spoken");
	press("C-c");
	shows("^spoken\nstatus=5", NULL);
}

static void test_plain_at_80_by_24_without_colours_or_unicode(void **state)
{
	need_screen();
	pid_t pid = start_tasks("odd_name");

	screen_open(80, 24, "NO_COLOR=1 LC_ALL=C $HEATTOP -s comm,symbol -p %d", pid);
	assert_lacks(shows("x1b]0;x.*left_work(.*\n)*1 Functions.*\\? help", NULL), "[^ -~]");
	assert_lacks(shell(TMUX "capture-pane -pe"), "\033\\[([0-9]+;)*(3[0-8]|4[0-8])[;m]");
}

static void test_alive_at_any_size_under_any_keys(void **state)
{
	need_screen();
	static const char *const keys[] = {
		"1",    "2",     "3", "4", "5",   "Up",  "Down", "Left", "Right", "Enter", "End",
		"Home", "NPage", "c", "t", "p",   "g",   "d",    "k",    "+",     "e",     "E",
		"C",    "f",     "[", "]", "'{'", "'}'", "l",    "b",    "w",     "S",     "K",
		"U",    "F",     "z", "i", "'!'", "h",   "s",    "H",    "o",     "r",     "/",
	};

	open_on("", start_tasks("two_threads"));
	shows("right_work", NULL);
	for (int round = 0; round < 40; round++) {
		auto_buffer struct buffer typed = { 0 };

		shell(TMUX "resize-window -x %d -y %d", 1 + (int)draw(round % 2 ? 12 : 200),
		      1 + (int)draw(round % 3 ? 12 : 60));
		for (int i = 0; i < 12; i++)
			buffer_printf(&typed, " %s", keys[draw(COUNT_OF(keys))]);
		press(typed.bytes);
	}
	shell(TMUX "resize-window -x 100 -y 30");
	shows("^heattop  tasks.{60}", NULL);
	press("C-c");
	shows("status=0", NULL);
}

static void test_the_terminal_is_restored_on_every_way_out(void **state)
{
	need_screen();
	static const struct {
		int signal;
		const char *status;
	} ways[] = { { SIGTERM, "status=0" },
		     { SIGINT, "status=0" },
		     { SIGUSR1, "status=138" },
		     { SIGABRT, "status=134" } };

	open_on("", start_shares());
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shows("half", NULL);
		kill(screen_program(), ways[i].signal);
		shows(ways[i].status, NULL);
		assert_terminal_restored();
		press("'clear; eval \"$(<command)\"; echo status=$?' Enter");
	}
	shows("half", NULL);
	press("C-z");
	shows("Stopped", NULL);
	assert_terminal_restored();
	press("fg Enter");
	shows("half", "Stopped");
	press("2");
	shows("Process / Thread", NULL);
}

static void test_keys_that_need_no_query_act_while_one_hangs(void **state)
{
	skip_without("tmux");
	open_scripted_and_hang();
	shows("working(.*\n)*.*first\n.*second", NULL);
	press("Down i");
	shows("Symbol +... second", NULL);
	press("Escape");
	shows("first", "Details");
	press("/ typed");
	shows("Filter: typed", NULL);
	press("Enter");
	shell(TMUX "resize-window -x 70 -y 20");
	shows("^1 Functions.{45,55}help$", NULL);
	press("q");
	shows("status=0", NULL);
	assert_terminal_restored();
}

static void test_keys_that_are_typed_ahead_act_in_order(void **state)
{
	skip_without("tmux");
	open_scripted_and_hang();
	press("3 Down Enter / quiq Enter");
	shows("^all +working.*\n.*Shared object +Symbol", NULL);
	shell("rm hang");
	shows("^all › second › /quiq$", NULL);
	write_file("hang", "");
	press("2 / q C-c");
	shows("status=0", NULL);
}

static void test_a_view_is_saved_though_q_follows_at_once(void **state)
{
	need_screen();
	open_on("", start_shares());
	shows("sixth", NULL);
	press("P C-u view.txt Enter q");
	/* Only a busy machine may be too slow for it, and then the user is told. */
	if (!matches(shows("status=0", NULL), "may be incomplete"))
		assert_matches(shell("cat view.txt"), "sixth");
}

static void test_a_stopped_terminal_keeps_nothing_from_ending(void **state)
{
	need_screen();
	build("shares", "shares", "");
	screen_open(
		100, 24,
		"$HEATTOP -d 0.1 --record out.data -- sh -c 'trap \"touch ended\" TERM; ./shares & wait'");
	auto_close int terminal = open(text_trim((char *)shell(TMUX "display -p '#{pane_tty}'")),
				       O_RDWR | O_NOCTTY | O_CLOEXEC);

	/* First a signal, then Ctrl-C during a write, and then Ctrl-C as a key, before the last
	 * write. */
	for (int way = 0; way < 3; way++) {
		struct termios modes;

		shows("half", NULL);
		if (way == 2) {
			press("f");
			shows("frozen", NULL);
		}
		pid_t pid = screen_program();

		assert_int_equal(tcflow(terminal, TCOOFF), 0);
		if (way < 2)
			await("grep -q '^%d 0x1 ' /proc/%d/syscall", SYS_write, pid);
		if (way == 0)
			kill(pid, SIGTERM);
		else
			press("C-c");
		await("! test -e /proc/%d && rm ended", pid);
		assert_int_equal(tcgetattr(terminal, &modes), 0);
		assert_true(modes.c_lflag & ICANON && modes.c_lflag & ECHO &&
			    modes.c_cc[VSUSP] == CTRL('z'));
		assert_lacks(notices_of(parse_report(shell("$HEATTOP -i out.data --format json"))),
			     "cut|damaged");
		assert_int_equal(tcflow(terminal, TCOON), 0);
		shows("status=0", NULL);
		press("'clear; eval \"$(<command)\"; echo status=$?' Enter");
		shows("half", "status=0");
	}
}

int main(int count, char **arguments)
{
	if (count > 1 && text_equal(arguments[1], "--scripted"))
		show_scripted_screen();
	const struct CMUnitTest tests[] = {
		TEST(test_the_header_and_the_first_view),
		TEST(test_drilling_down_and_back),
		TEST(test_a_row_that_threads_share_offers_a_choice),
		TEST(test_filters_zooms_and_sort_keys),
		TEST(test_the_cursor_stays_on_its_row_and_details_name_the_file),
		TEST(test_callers_the_tree_and_the_flame_graph),
		TEST(test_the_mouse),
		TEST(test_rewinding_to_a_spike_finds_its_function_and_its_caller),
		TEST(test_a_sleeping_target_points_to_its_waits),
		TEST(test_starting_afresh_leaves_out_all_that_came_before),
		TEST(test_a_jvm_is_asked_for_its_names_only_after_a_yes),
		TEST(test_a_hang_up_ends_it),
		TEST(test_saving_a_view),
		TEST(test_the_data_outlives_the_target_and_its_output_comes_last),
		TEST(test_plain_at_80_by_24_without_colours_or_unicode),
		TEST(test_alive_at_any_size_under_any_keys),
		TEST(test_the_terminal_is_restored_on_every_way_out),
		TEST(test_keys_that_need_no_query_act_while_one_hangs),
		TEST(test_keys_that_are_typed_ahead_act_in_order),
		TEST(test_a_view_is_saved_though_q_follows_at_once),
		TEST(test_a_stopped_terminal_keeps_nothing_from_ending),
	};

	return RUN_TESTS(tests);
}
