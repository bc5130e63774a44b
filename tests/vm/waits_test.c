/* The tracer on Debian's kernels, for both CPUs. tests/vm/check runs it inside QEMU. */
#include "tests/support/waits.h"

/* The first seconds go by while the program and the kernel's names are loaded. */
#define ONCE_LOADED " --duration 4 --from 2"

static void test_reasons_resources_and_wakers(void **state)
{
	shell("/busybox ip link set lo up");
	pid_t pid = start("/programs/waits reasons");
	json_t *json = report(ALL_WAIT_KEYS ONCE_LOADED " -p %d", pid);

	assert_reasons(json);
	assert_resources_and_wakers(json);
}

static void test_a_quota_under_cgroup_v2(void **state)
{
	pid_t pid = start("/programs/shares");

	shell("mkdir v2 && /busybox mount -t cgroup2 none v2 && echo +cpu >v2/cgroup.subtree_control");
	shell("mkdir v2/web && echo 10000 100000 >v2/web/cpu.max && echo %d >v2/web/cgroup.procs",
	      pid);
	json_t *json = report("--off-cpu --sort reason" ONCE_LOADED " -p %d", pid);

	shell("kill -9 %d && /busybox umount -l v2", pid);
	assert_between(share(json, "reason=throttled;"), 60, 100);
	assert_matches(notices_of(json), "quota of 0.10 cores .* /web");
}

static void test_the_frames_of_a_script_that_waits(void **state)
{
	write_file("nap.py", "import time\n"
			     "def nap(): time.sleep(0.02)\n"
			     "print('ready', flush=True)\n"
			     "while True: nap()\n");
	pid_t pid = start("python3 -S nap.py");
	pid_t profiler = launch(
		"$HEATTOP --off-cpu --frames mixed --format folded --every 1 -p %d >stacks 2>notices",
		pid);

	await("grep -q '<module>_.j.;nap_.j.' stacks");
	shell("kill %d %d", profiler, pid);
	assert_int_equal(await_exit(profiler), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_reasons_resources_and_wakers),
		TEST(test_a_quota_under_cgroup_v2),
		TEST(test_the_frames_of_a_script_that_waits),
	};

	return RUN_TESTS(tests);
}
