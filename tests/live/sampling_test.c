/* Whom and what heattop samples, on real programs. */
#include "tests/support/reports.h"

#include <signal.h>

static pid_t start_shares(const char *flags)
{
	build("shares", "shares", flags);
	return start("./shares");
}

static pid_t start_settled(const char *mode)
{
	pid_t pid = start_tasks(mode);

	await("grep -q started output-*");
	return pid;
}

static void test_a_known_split_comes_out_right(void **state)
{
	need_sampling();
	json_t *json = report("-p %d", start_shares(""));

	assert_shares(json);
	assert_between(number_in(json, "seconds"), 1, 1);
	assert_between(number_in(json, "samples"), 100, 1080);
	assert_between(number_in(json, "lost"), 0, 0);
}

static void test_a_loop_in_step_with_the_clock_is_seen_whole(void **state)
{
	need_x86_64();
	pid_t pid = start_tasks("metronome");
	const char *fast = folded("-F 1000 --duration 2.5 --from 0.5 -p %d", pid);
	const char *slow = folded("-F 200 --duration 4 --from 2 -p %d", pid);

	assert_between(stack_share(fast, ";tick;"), 30, 70);
	assert_between(stack_share(slow, ";tick;"), 25, 75);
}

static void test_samples_do_not_pull_a_loop_into_step(void **state)
{
	need_x86_64();
	const char *stacks = folded("--duration 3 --from 1 -p %d", start_tasks("budgets"));

	assert_between(stack_share(stacks, ";tock;"), 3, 20);
}

static void test_the_default_event_is_cycles_or_the_clock(void **state)
{
	need_sampling();
	assert_matches(shell("$HEATTOP --duration 0.2 -p %d", start_shares("")),
		       "shares \\([0-9]+\\), 1 thread +(cycles|cpu-clock) [0-9]+ Hz");
}

static void test_any_linkers_layout(void **state)
{
	need_sampling();
	skip_without("ld.lld");
	static const char *const flags[] = { "-no-pie", "-static", "-static-pie", "-fuse-ld=lld",
					     "-fuse-ld=gold" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("shares", "shares", flags[i]);
		assert_shares(report("-- ./shares 4000"));
	}
}

static void test_a_32_bit_program(void **state)
{
	need_sampling();
	skip_unless(attempt("gcc -m32 -O2 $PROGRAMS/shares.c -o shares && ./shares 1").status == 0,
		    "32-bit programs cannot be built and run");
	assert_shares(report("-- ./shares 5000"));
	assert_between(stack_share(folded("-- ./shares 5000"),
				   "^shares;_start;.*main;(half|third|sixth);"),
		       90, 100);
	/* It has a vDSO of its own, through which signals return. */
	build("stacks", "stacks", "-m32");
	assert_between(stack_share(folded("-p %d", start("./stacks signalled")),
				   "^stacks;_start;.*main;signalled;.*;handler;"),
		       90, 100);
}

static void test_all_cpus(void **state)
{
	need_containers();
	make_pid_namespace();
	build("shares", "shares", "");
	start("$INSIDE ./shares");
	assert_shares(report("-a --comms shares"));
}

/* Of all CPUs together, since the boot. */
static double idle_seconds(void)
{
	return strtod(shell("cut -d ' ' -f 2 /proc/uptime"), NULL);
}

/* Samples all CPUs for a second. NULL unless the kernel says that they were mostly idle in it. */
static json_t *report_if_idle(const char *options)
{
	double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t begin = clock_now();
	double idle_before = idle_seconds();
	json_t *json = report("-a %s", options);
	double idle = idle_seconds() - idle_before;

	return to_seconds(clock_now() - begin) - idle / cpus < 0.6 ? json : NULL;
}

static void test_idle_time_is_hidden_unless_asked_for(void **state)
{
	need_containers();
	need_kernel_addresses();
	make_pid_namespace();
	json_t *json = report_if_idle("--idle");

	skip_unless(json, "the machine is too busy to be idle");
	assert_between(number_in(json, "idle"), 0, 0);
	/* In a pid namespace, the idle task is one of those outside. */
	assert_between(share(json, "comm=.outside.;.*symbol=[a-z_]*(idle|halt)"), 5, 100);
	json = report_if_idle("");
	skip_unless(json, "the machine is too busy to be idle");
	assert_between(number_in(json, "idle"), 1, 1e9);
}

static void test_tasks_outside_the_pid_namespace_are_not_taken_for_idle(void **state)
{
	need_containers();
	start_tasks("in_kernel");
	assert_between(
		share(parse_report(shell(
			      "unshare -pf --mount-proc $HEATTOP -a --duration 1 -s comm --format json")),
		      "comm=.outside.;"),
		30, 100);
}

static void test_a_list_of_cpus(void **state)
{
	need_containers();
	make_pid_namespace();
	build("shares", "shares", "");
	start("$INSIDE taskset -c 0 ./shares");
	json_t *json = report("-C 0 --sort cpu,symbol --comms shares");

	assert_shares(json);
	assert_between(share(json, "cpu=0;"), 100, 100);
}

static void test_processes_by_name_and_in_lists(void **state)
{
	need_sampling();
	const char *name = format("shares-%d", getpid());

	build("shares", name, "");
	pid_t first = start("./%s", name), second = start("./%s", name);
	const char *lists[] = { name, format("'%d, %d'", first, second),
				format("%d %d", first, second) };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		assert_between(share(report("--duration 0.5 --sort tgid -p %s", lists[i]),
				     format("tgid=%d;", first)),
			       15, 85);
}

static void test_one_thread(void **state)
{
	need_sampling();
	pid_t pid = start_settled("two_threads");
	const char *tid = shell("cd /proc/%d/task; grep -l right */comm | tr -dc 0-9", pid);

	assert_between(share(report("-t %s", tid), "comm=right;.*symbol=right_work;"), 90, 100);
}

static void test_later_threads_and_children_are_followed(void **state)
{
	need_sampling();
	static const char *const modes[] = { "new_threads", "new_children" };

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		pid_t pid = start_tasks(modes[i]);

		assert_between(share(report("-p %d", pid), "symbol=brief_work;"), 50, 100);
		assert_between(
			share(report("--no-inherit -p %d", pid), format("symbol=%s;", modes[i])),
			20, 100);
		kill(pid, SIGKILL);
	}
}

static void test_no_sample_counts_twice_while_threads_are_born(void **state)
{
	need_sampling();
	json_t *json = report("-g -p %d", start_tasks("new_threads"));

	assert_between(number_in(json, "samples"), 100, 1100);
}

static void test_a_process_whose_leader_has_exited(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("no_leader");

	await("grep -q zombie /proc/%d/status", pid);
	assert_between(share(report("-p %d", pid), "symbol=left_work;"), 90, 100);
}

static void test_thousands_of_threads(void **state)
{
	need_root();
	pid_t pid = start_settled("crowd");

	assert_between(share(report("-p %d", pid), "symbol=(left|right)_work;"), 90, 100);
	/* Past the descriptor limit, whole CPUs are sampled and the target is picked out. */
	start_shares("");
	json_t *json = parse_report(
		shell("ulimit -n 1500; $HEATTOP --duration 1 --format json -p %d", pid));

	assert_between(share(json, "symbol=(left|right)_work;"), 90, 100);
}

static void test_tens_of_thousands_of_maps(void **state)
{
	need_sampling();
	assert_between(
		share(report("-p %d", start_settled("many_maps")), "symbol=(left|right)_work;"), 90,
		100);
}

static void test_libraries_that_share_an_address(void **state)
{
	need_sampling();
	build("plugin", "libone.so", "-shared -fPIC -DHOT=hot_one");
	build("plugin", "libtwo.so", "-shared -fPIC -DHOT=hot_two");
	json_t *json = report("-p %d", start_tasks("plugins"));

	assert_between(share(json, "dso=libone.so;symbol=hot_one;"), 30, 65);
	assert_between(share(json, "dso=libtwo.so;symbol=hot_two;"), 30, 65);
	/* A sample is not unwound in its ring by the rules of what was mapped there before. */
	build("plugin", "libtwo.so", "-shared -fPIC -DHOT=hot_two -O0");
	const char *stacks = folded("--no-inline -p %d", start_tasks("plugins"));

	assert_between(stack_share(stacks, ";hot_(one|two);"), 60, 100);
	assert_between(stack_share(stacks, ";hot_(one|two);") -
			       stack_share(stacks, "^tasks;_start;.*;plugin_run;hot_(one|two);"),
		       0, 1);
}

static void test_processes_that_live_for_milliseconds(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	json_t *json = report(
		"--duration 60 --comms shares --dsos shares -- sh -c 'for i in $(seq 150); do ./shares 40; done'");

	assert_shares(json);
}

static void test_processes_that_end_within_one_period(void **state)
{
	need_root();
	start_tasks("two_threads"); /* which must stay out of it */
	json_t *json =
		report("-F 100 --duration 3 --from 1 -- sh -c 'while :; do /bin/true; done'");

	assert_between(number_in(json, "samples"), 15, 400);
	assert_between(share(json, "comm=(sh|true);"), 100, 100);
}

static void test_a_users_processes_including_later_ones(void **state)
{
	need_containers();
	make_pid_namespace();
	build("tasks", "tasks", "-ldl");
	start("$INSIDE ./tasks two_threads");
	build("shares", "shares", "");
	json_t *json = report(
		"--duration 60 -u 54321 -- setpriv --reuid=54321 --regid=54321 --clear-groups ./shares 6000");

	assert_shares(json);
}

static void test_a_cgroup(void **state)
{
	need_root();
	const char *mount = shell("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'");
	const char *unit = format("heattop-test-%d.service", getpid());

	skip_unless(*mount && attempt("mkdir %s/%s", mount, unit).status == 0,
		    "no cgroup can be made");
	pid_t outside = start_tasks("two_threads"), inside = start_shares("");

	shell("echo %d >%s/%s/cgroup.procs", inside, mount, unit);
	const char *only = shell("$HEATTOP --duration 1 --format json -G %s", unit);
	const char *all = shell("$HEATTOP --duration 0.5 --format json -p %d,%d -s cgroup,comm",
				inside, outside);

	kill(inside, SIGKILL);
	await("rmdir %s/%s", mount, unit);
	assert_shares(parse_report(only));
	assert_between(share(parse_report(all), format("comm=shares;cgroup=%s;", unit)), 5, 75);
	assert_between(share(parse_report(all), format("comm=(left|right);cgroup=%s;", unit)), 0,
		       0);
}

static void test_the_kernel_by_name(void **state)
{
	need_root();
	need_kernel_addresses();
	assert_between(share(report("-p %d", start_tasks("in_kernel")),
			     "dso=.kernel.kallsyms.;symbol=[a-z_]"),
		       80, 100);
}

static void test_an_ordinary_user_without_locked_memory(void **state)
{
	need_nobody();
	build("shares", "shares", "");
	pid_t pid = start(AS_NOBODY "./shares");

	assert_shares(parse_report(shell(
		"ulimit -l 0; " AS_NOBODY "./heattop --duration 1 --format json -p %d", pid)));
	assert_between(stack_share(shell("ulimit -l 0; " AS_NOBODY
					 "./heattop --duration 1 --format folded -p %d",
					 pid),
				   "^shares;_start;.*;main;"),
		       90, 100);
}

static void test_an_ordinary_user_gets_their_own_processes_by_default(void **state)
{
	need_nobody();
	need_containers();
	skip_unless(!nobody_may_sample(SAMPLING_ALL_CPUS), "everyone may sample all CPUs");
	make_pid_namespace();
	build("shares", "shares", "");
	pid_t profiler = launch("$INSIDE " AS_NOBODY
				"./heattop --comms shares --format json --every 1 >reports");

	await("test -s reports");
	start("$INSIDE " AS_NOBODY "./shares");
	await("test $(grep -c half reports) -ge 2");
	kill(-profiler, SIGTERM);
	json_t *json = parse_report(shell("grep half reports | sed -n 2p"));

	assert_shares(json);
	assert_matches(notices_of(json), "Only your own processes");
}

static void test_several_events_and_a_fixed_period(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("touch_pages");
	json_t *json = report("-e page-faults,minor-faults:u -c 10 -p %d", pid),
	       *events = json_object_get(json, "events");
	json_t *top = json_array_get(json_object_get(json, "rows"), 0);

	assert_between(share(json, "symbol=touch_pages;"), 95, 100);
	assert_between(number_in(top, "period") / number_in(top, "samples"), 10, 10);
	assert_between(number_in(json, "samples"), 20, 1000); /* 50 faults in 5 ms, one in ten */
	assert_string_equal(json_string_value(json_object_get(json_array_get(events, 1), "name")),
			    "minor-faults:u");
	assert_between(number_in(json_array_get(events, 1), "samples") / number_in(json, "samples"),
		       0.8, 1.2);
}

static void test_a_tracepoint(void **state)
{
	need_root();
	skip_unless(has_tracepoint("sched/sched_switch"), "there are no tracepoints");
	assert_matches(shell("$HEATTOP --list-events"), "^sched:sched_switch$");
	assert_between(share(report("-e sched:sched_switch -p %d", start_tasks("touch_pages")),
			     "comm=tasks;"),
		       100, 100);
}

static void test_a_breakpoint(void **state)
{
	need_breakpoints();
	pid_t pid = start_tasks("touch_pages");
	const char *event =
		format("mem:0x%s:w:u", shell("nm tasks | awk '$3 == \"watched\" { printf $1 }'"));

	assert_between(share(report("-e %s -p %d", event, pid), "symbol=touch_pages;"), 100, 100);
}

static void test_lost_samples_are_counted(void **state)
{
	need_sampling();
	pid_t target = start_shares(""),
	      profiler = launch(
		      "$HEATTOP -e cpu-clock -F 10000 -m 1 --format json --every 0.2 -p %d >reports",
		      target);

	await("test -s reports");
	kill(profiler, SIGSTOP);
	shell("./shares 3000");
	kill(profiler, SIGCONT);
	await("grep -q '\"lost\": [1-9].*records were lost' reports");
	kill(profiler, SIGINT);
	assert_int_equal(await_exit(profiler), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_known_split_comes_out_right),
		TEST(test_a_loop_in_step_with_the_clock_is_seen_whole),
		TEST(test_samples_do_not_pull_a_loop_into_step),
		TEST(test_the_default_event_is_cycles_or_the_clock),
		TEST(test_any_linkers_layout),
		TEST(test_a_32_bit_program),
		TEST(test_all_cpus),
		TEST(test_idle_time_is_hidden_unless_asked_for),
		TEST(test_tasks_outside_the_pid_namespace_are_not_taken_for_idle),
		TEST(test_a_list_of_cpus),
		TEST(test_processes_by_name_and_in_lists),
		TEST(test_one_thread),
		TEST(test_later_threads_and_children_are_followed),
		TEST(test_no_sample_counts_twice_while_threads_are_born),
		TEST(test_a_process_whose_leader_has_exited),
		TEST(test_thousands_of_threads),
		TEST(test_tens_of_thousands_of_maps),
		TEST(test_libraries_that_share_an_address),
		TEST(test_processes_that_live_for_milliseconds),
		TEST(test_processes_that_end_within_one_period),
		TEST(test_a_users_processes_including_later_ones),
		TEST(test_a_cgroup),
		TEST(test_the_kernel_by_name),
		TEST(test_an_ordinary_user_without_locked_memory),
		TEST(test_an_ordinary_user_gets_their_own_processes_by_default),
		TEST(test_several_events_and_a_fixed_period),
		TEST(test_a_tracepoint),
		TEST(test_a_breakpoint),
		TEST(test_lost_samples_are_counted),
	};

	return RUN_TESTS(tests);
}
