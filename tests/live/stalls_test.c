/*
 * heattop beside things that never answer: a file system, and a target's /proc files.
 *
 * tests/programs/faulty_disk.c serves ./backing at ./disk, in a mount namespace of this program's
 * own. The tests never touch ./disk while it hangs, and every wait of theirs has a limit. Most have
 * a bystander, a process that must keep its names and stacks whatever happens to the other target.
 */
#include "tests/support/screen.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>

/* For what takes a few seconds, and for ever if it is broken. */
#define SOON (20 * SECOND)

#define LIBRARY "/disk/libremote.so"
#define BYSTANDERS_STACK "^bystander;_start;.*;main;(repeat[^;]*;)?bystander;bystander_work;"

#define DISK_TEST(function) cmocka_unit_test_setup_teardown(function, scratch_enter, remove_disk)

/* It ends the disk's server too, which releases all who wait for it. */
static int remove_disk(void **state)
{
	unlink("fault");
	umount2("disk", MNT_DETACH | UMOUNT_NOFOLLOW);
	return scratch_leave(state);
}

/* Tries an empty mount, after it has moved this program into a mount namespace of its own. */
static bool may_mount_fuse(void)
{
	auto_close int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	const char *options = format("fd=%d,rootmode=40000,user_id=0,group_id=0", device);

	shell("mkdir backing disk");
	return device >= 0 && unshare(CLONE_NEWNS) == 0 &&
	       mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	       mount("probe", "disk", "fuse", 0, options) == 0 && umount2("disk", MNT_DETACH) == 0;
}

#define need_disk()                                                      \
	do {                                                             \
		need_screen();                                           \
		skip_unless(may_mount_fuse(), "it needs root and FUSE"); \
		build("faulty_disk", "faulty_disk", "");                 \
		start("./faulty_disk backing disk");                     \
		build("stalls", "bystander", "-ldl");                    \
	} while (0)

/* One of the faults that faulty_disk.c describes. */
static void break_disk(const char *fault)
{
	shell("rm -f held && echo %s >next-fault && mv next-fault fault", fault);
}

static void await_held_request(void)
{
	await("test -s held");
}

static void mend_disk(void)
{
	assert_int_equal(unlink("fault"), 0);
}

static pid_t start_bystander(void)
{
	return start("$INSIDE ./bystander bystander");
}

/* The padding keeps the symbol table off the pages that are mapped, and so out of the cache. */
static pid_t start_library_user(void)
{
	build("plugin", "plain.so", "-shared -fPIC -DHOT=remote_work");
	shell("truncate -s 256K padding && objcopy --add-section .padding=padding plain.so backing/libremote.so && cp bystander spared");
	return start("./spared library");
}

static void load_library(void)
{
	write_file("load", "");
	await("grep -q loaded output-*");
}

/* Its output goes through pipes, so this ends only when heattop and all of its children have closed
 * them. */
static pid_t launch_piped(const char *options)
{
	return launch(
		"bash -c 'set -o pipefail; { $INSIDE $HEATTOP %s | cat >out; } 2>&1 | cat >err'",
		options);
}

static struct outcome await_piped(pid_t pid)
{
	int status = await_exit_within(pid, SOON);

	return (struct outcome){ status, shell("cat out"), shell("cat err") };
}

static const char *timely_output(const char *options)
{
	struct outcome outcome = await_piped(launch_piped(format("-e cpu-clock %s", options)));

	if (outcome.status)
		give_up("heattop exited with %d: %s", outcome.status, outcome.err);
	return outcome.out;
}

static json_t *timely_report(const char *target)
{
	json_t *json = parse_report(timely_output(
		format("-g --duration 2 --format json --sort comm,dso,symbol %s", target)));

	assert_between(number_in(json, "seconds"), 2, 2);
	assert_between(number_in(json, "lost"), 0, 0);
	return json;
}

/* Its share of all depends on what else runs, so this takes that of the process's own samples. */
static void assert_mostly(const json_t *json, const char *comm, const char *pattern)
{
	double all = share(json, format("comm=%s;", comm));

	assert_between(all, 0.1, 100);
	/* Dividing first gives exactly 100 for equal shares; percent() can round above it. */
	assert_between(100 * (share(json, format("comm=%s;.*%s", comm, pattern)) / all), 70, 100);
}

static void assert_bystander_is_named(const json_t *json)
{
	assert_mostly(json, "bystander", "symbol=bystander_work;");
}

static void assert_bystander_has_stacks(const char *target)
{
	const char *stacks =
		timely_output(format("--duration 1 --format folded --comms bystander %s", target));

	assert_between(stack_share(stacks, BYSTANDERS_STACK), 70, 100);
}

/* The shell prints "status=" only once heattop has been reaped and its pipe is closed. */
static void open_screen(const char *options)
{
	screen_open(
		200, 40,
		"set -o pipefail; $INSIDE $HEATTOP -e cpu-clock -d 0.25 --window 2 %s 2>&1 >/dev/tty | cat",
		options);
}

/* Leaves the list of functions on the screen. */
static void assert_screen_is_alive(void)
{
	press("2");
	shows("Process / Thread(.*\n)*.*bystander", NULL);
	press("4");
	shows("top-down(.*\n)*.*bystander_work", NULL);
	press("1 z");
	shows("Shared object +Symbol(.*\n)*.*bystander_work", NULL);
}

static void assert_q_quits(void)
{
	press("q");
	shows("status=0", NULL);
}

/* Waits for a whole report of those that --every writes to ./out, with the one and without the
 * other. */
static json_t *await_report(const char *present, const char *absent)
{
	await("head -n -1 out | tail -n 1 >latest; grep -qE '%s' latest && ! grep -qE '%s' latest",
	      present, absent ? absent : "^$");
	return parse_report(shell("cat latest"));
}

static pid_t launch_reporter(const char *target)
{
	return launch_piped(
		format("-e cpu-clock --format json --every 0.5 --sort comm,dso,symbol %s", target));
}

static void test_a_report_ends_on_time_though_a_library_hangs(void **state)
{
	static const char *const faults[] = { "read", "open", "all" };

	need_disk();
	const char *targets = format("-p %d,%d", start_library_user(), start_bystander());

	load_library();
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		break_disk(faults[i]);
		json_t *json = timely_report(targets);

		assert_bystander_is_named(json);
		assert_mostly(json, "spared", "dso=libremote.so;");
		assert_matches(notices_of(json), LIBRARY);
	}
	assert_bystander_has_stacks(targets);
}

static void open_screen_on_hung_library(const char *fault)
{
	const char *targets = format("-p %d,%d", start_library_user(), start_bystander());

	load_library();
	break_disk(fault);
	open_screen(targets);
	shows("libremote.so", "remote_work");
	assert_screen_is_alive();
	open_notices(LIBRARY);
	close_notices();
}

static void test_the_screen_works_though_a_library_cannot_be_read(void **state)
{
	need_disk();
	open_screen_on_hung_library("read");
	assert_q_quits();
}

static void test_the_screen_works_though_a_librarys_disk_answers_nothing(void **state)
{
	need_disk();
	open_screen_on_hung_library("all");
	assert_q_quits();
}

static void test_names_come_and_the_notice_goes_when_the_disk_answers(void **state)
{
	need_disk();
	open_screen_on_hung_library("open");
	open_notices(LIBRARY);
	mend_disk();
	shows("\nNotices\n", "libremote");
	close_notices();
	shows("libremote.so +... remote_work", NULL);
	assert_q_quits();
}

static void test_a_library_that_hangs_as_it_is_mapped_in_mid_run(void **state)
{
	need_disk();
	launch_reporter(format("-p %d,%d", start_library_user(), start_bystander()));
	await_report("bystander_work", NULL);
	break_disk("all");
	load_library();
	json_t *json = await_report("\"dso\": \"libremote.so\"", NULL);

	assert_bystander_is_named(json);
	await_report(LIBRARY, "remote_work");
	mend_disk();
	await_report("remote_work", LIBRARY);
}

static void test_a_library_that_hangs_after_it_was_named(void **state)
{
	need_disk();
	const char *targets = format("-p %d,%d", start_library_user(), start_bystander());

	load_library();
	open_screen(targets);
	shows("remote_work", NULL);
	break_disk("all");
	/* Details and a listing want more of the file. */
	press("/ remote_w Enter");
	shows("remote_work", "bystander_work");
	press("i");
	shows("Path +.*" LIBRARY, NULL);
	press("q a 1 / C-u Enter");
	assert_screen_is_alive();
	shows("remote_work", NULL);
	assert_q_quits();
}

static void test_a_perf_map_on_a_tmp_that_hangs(void **state)
{
	need_x86_64();
	need_disk();
	build("loaders", "spared", "");
	pid_t jit = start("unshare -m sh -c 'mount --bind disk /tmp && exec ./spared perf_map'");
	const char *targets = format("-p %d,%d", jit, start_bystander());
	const char *path = format("/proc/%d/root/tmp|/tmp/perf-%d.map", jit, jit);

	await("test -s backing/perf-%d.map", jit);
	break_disk("all");
	json_t *json = timely_report(targets);

	assert_bystander_is_named(json);
	assert_matches(notices_of(json), path);
	launch_reporter(targets);
	await_report(path, "generation 0");
	mend_disk();
	await_report("generation 0", path);
	/* And once more while the map is being followed. */
	break_disk("all");
	write_file("next", "");
	await_held_request();
	assert_bystander_is_named(await_report(path, NULL));
	mend_disk();
	await_report("generation 1", path);
}

static pid_t start_locker(void)
{
	shell("truncate -s 1M backing/data && cp bystander locker");
	pid_t pid = start("$INSIDE ./locker locked");

	pid = getenv("INSIDE") ? child_of(pid) : pid;
	await("grep -qx 'Threads:.3' /proc/%d/status", pid);
	return pid;
}

static void block_proc_files(pid_t locker)
{
	break_disk("read");
	write_file("lock", "");
	await("timeout 0.3 cat /proc/%d/maps; [ $? = 124 ]", locker);
	await("timeout 0.3 cat /proc/%d/cmdline; [ $? = 124 ]", locker);
}

static void assert_only_the_locker_suffers(const char *targets, pid_t locker)
{
	json_t *json = timely_report(targets);

	assert_bystander_is_named(json);
	assert_matches(notices_of(json), format("/proc/%d/", locker));
}

static void test_a_target_whose_proc_files_block(void **state)
{
	need_disk();
	pid_t locker = start_locker();
	const char *targets = format("-p %d,%d", locker, start_bystander());

	block_proc_files(locker);
	assert_only_the_locker_suffers(targets, locker);
	assert_bystander_has_stacks(targets);
}

static void test_the_screen_on_a_target_whose_proc_files_block(void **state)
{
	need_disk();
	pid_t locker = start_locker();
	const char *targets = format("-p %d,%d", locker, start_bystander());

	block_proc_files(locker);
	open_screen(targets);
	shows("bystander_work", NULL);
	assert_screen_is_alive();
	open_notices(format("/proc/%d/", locker));
	close_notices();
	assert_q_quits();
}

static void test_names_come_when_proc_files_answer_again(void **state)
{
	need_disk();
	pid_t locker = start_locker();
	const char *targets = format("-p %d,%d", locker, start_bystander());
	const char *path = format("/proc/%d/", locker);

	block_proc_files(locker);
	launch_reporter(targets);
	await_report(path, NULL);
	mend_disk();
	await_report("locked_work", path);
}

static void test_names_and_all_cpus_beside_proc_files_that_block(void **state)
{
	need_containers();
	need_disk();
	make_pid_namespace();
	pid_t locker = start_locker();
	pid_t inner = (pid_t)strtol(shell("awk '/^NSpid/ { print $NF }' /proc/%d/status", locker),
				    NULL, 10);

	start_bystander();
	block_proc_files(locker);
	assert_bystander_is_named(timely_report("-p bystander"));
	assert_only_the_locker_suffers("-p locker,bystander", inner);
	assert_only_the_locker_suffers("-a", inner);
}

static void await_some_recording(void)
{
	await("[ $(stat -c %%s backing/out.data) -gt 20000 ]");
}

static void test_the_screen_goes_on_when_the_recordings_disk_hangs(void **state)
{
	need_disk();
	open_screen(format("--record disk/out.data -p %d", start_bystander()));
	await_some_recording();
	break_disk("all");
	await_held_request();
	assert_screen_is_alive();
	open_notices("disk/out.data");
	close_notices();
	press("q");
	shows("recording disk/out.data ends early(.*\n)*status=1", NULL);
}

static void test_a_report_is_whole_when_the_recordings_disk_hangs(void **state)
{
	need_disk();
	pid_t profiler = launch_piped(format(
		"-e cpu-clock -s comm,symbol --every 0.5 -o reports.json --record disk/out.data -p %d -- sh -c \"until [ -e enough ]; do sleep 0.1; done\"",
		start_bystander()));

	await_some_recording();
	break_disk("all");
	await_held_request();
	await("[ $(wc -l <reports.json) -gt %s ]",
	      shell("echo -n $(($(wc -l <reports.json) + 4))"));
	assert_bystander_is_named(parse_report(shell("tail -n 2 reports.json | head -n 1")));
	write_file("enough", "");
	struct outcome outcome = await_piped(profiler);

	assert_matches(outcome.err, "the recording disk/out.data ends early");
	assert_int_equal(outcome.status, 1);
	assert_between(share(parse_report(shell("$HEATTOP -i backing/out.data --format json")),
			     "symbol=bystander_work;"),
		       70, 100);
}

static void test_a_recording_on_a_slow_disk_is_whole(void **state)
{
	need_disk();
	break_disk("slow");
	json_t *json = timely_report(format("--record disk/out.data -p %d", start_bystander()));
	double samples = number_in(json, "samples");

	assert_bystander_is_named(json);
	json = parse_report(shell("$HEATTOP -i backing/out.data --format json"));
	assert_between(number_in(json, "samples"), samples, samples);
	assert_between(number_in(json, "seconds"), 2, 2);
	assert_lacks(notices_of(json), "cut|damaged");
}

/* A report of what was read, or an error: either will do, as long as it ends. */
static void test_a_signal_ends_the_reading_of_a_recording_that_hangs(void **state)
{
	static const char *const faults[] = { "all", "read" };

	need_disk();
	report("--record backing/in.data -p %d", start_bystander());
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		break_disk(faults[i]);
		pid_t profiler = launch("$HEATTOP -i disk/in.data >out 2>err");

		await_held_request();
		kill(profiler, SIGTERM);
		await_exit_within(profiler, SOON);
	}
}

static void test_the_screen_goes_on_when_the_recording_that_it_reads_hangs(void **state)
{
	need_disk();
	report("-g -F 20000 --duration 3 --record backing/in.data -p %d", start_bystander());
	/* Only the middle of the file is missing from the cache. */
	shell("head -c 300K disk/in.data >/dev/null; tail -c 32K disk/in.data >/dev/null");
	break_disk("read");
	screen_open(200, 40, "set -o pipefail; $HEATTOP -i disk/in.data 2>&1 >/dev/tty | cat");
	await_held_request();
	shows("reading", NULL);
	press("2");
	shows("Process / Thread", NULL);
	press("q");
	shows("status=[01]$", NULL);
}

static void test_saving_a_view_on_a_disk_that_hangs(void **state)
{
	need_disk();
	open_screen(format("-p %d", start_bystander()));
	shows("bystander_work", NULL);
	break_disk("all");
	press("P C-u disk/first.json Enter");
	await_held_request();
	assert_screen_is_alive();
	mend_disk();
	await("grep -qs bystander_work backing/first.json");
	break_disk("read");
	press("P C-u disk/second.json Enter");
	await_held_request();
	assert_screen_is_alive();
	press("q");
	shows("status=[01]$", NULL);
}

static void test_a_signal_ends_it_though_the_reports_disk_hangs(void **state)
{
	static const struct {
		const char *fault, *output;
	} ways[] = { { "all", "-o disk/report" },
		     { "read", "-o disk/report" },
		     { "read", ">disk/stdout" } };

	need_disk();
	pid_t target = start_bystander();

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		break_disk(ways[i].fault);
		pid_t profiler = launch("$HEATTOP --every 0.1 -p %d %s", target, ways[i].output);

		await_held_request();
		await("grep -qx heattop-write /proc/%d/task/*/comm", profiler);
		kill(profiler, SIGTERM);
		assert_int_equal(await_exit_within(profiler, SOON), *ways[i].output == '-');
	}
}

static void test_a_log_on_a_disk_that_hangs(void **state)
{
	need_disk();
	const char *options = format("--log disk/log --log-level debug -p %d", start_bystander());

	break_disk("read");
	assert_bystander_is_named(timely_report(options));
	await_held_request();
	break_disk("all");
	struct outcome outcome = await_piped(launch_piped(format("--duration 1 %s", options)));

	assert_matches(outcome.err, "^heattop: cannot write disk/log");
	assert_int_equal(outcome.status, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		DISK_TEST(test_a_report_ends_on_time_though_a_library_hangs),
		DISK_TEST(test_the_screen_works_though_a_library_cannot_be_read),
		DISK_TEST(test_the_screen_works_though_a_librarys_disk_answers_nothing),
		DISK_TEST(test_names_come_and_the_notice_goes_when_the_disk_answers),
		DISK_TEST(test_a_library_that_hangs_as_it_is_mapped_in_mid_run),
		DISK_TEST(test_a_library_that_hangs_after_it_was_named),
		DISK_TEST(test_a_perf_map_on_a_tmp_that_hangs),
		DISK_TEST(test_a_target_whose_proc_files_block),
		DISK_TEST(test_the_screen_on_a_target_whose_proc_files_block),
		DISK_TEST(test_names_come_when_proc_files_answer_again),
		DISK_TEST(test_names_and_all_cpus_beside_proc_files_that_block),
		DISK_TEST(test_the_screen_goes_on_when_the_recordings_disk_hangs),
		DISK_TEST(test_a_report_is_whole_when_the_recordings_disk_hangs),
		DISK_TEST(test_a_recording_on_a_slow_disk_is_whole),
		DISK_TEST(test_a_signal_ends_the_reading_of_a_recording_that_hangs),
		DISK_TEST(test_the_screen_goes_on_when_the_recording_that_it_reads_hangs),
		DISK_TEST(test_saving_a_view_on_a_disk_that_hangs),
		DISK_TEST(test_a_signal_ends_it_though_the_reports_disk_hangs),
		DISK_TEST(test_a_log_on_a_disk_that_hangs),
	};

	return RUN_TESTS(tests);
}
