/* The BPF program on Debian's kernels, for both CPUs. tests/vm/check runs it inside QEMU. */
#include "tests/support/reports.h"

/* The kernel is left out, as its names take long to load here. */
static void assert_frames(const char *command, const char *pattern)
{
	pid_t pid = start("%s", command);
	pid_t profiler = launch(
		"$HEATTOP -e cpu-clock:u -F 99 --frames mixed --format folded --every 1 -p %d >stacks",
		pid);

	await("grep -q '%s' stacks", pattern);
	shell("kill %d %d", profiler, pid);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_python(void **state)
{
	write_file("spin.py", "import _thread, time\n"
			      "class Shop:\n"
			      "    def spin(self):\n"
			      "        print('ready', flush=True)\n"
			      "        while True: pass\n"
			      "def work(): Shop().spin()\n"
			      "_thread.start_new_thread(work, ())\n"
			      "time.sleep(1000)\n");
	assert_frames("python3 -S spin.py", "^python3;[^[].*;work_.j.;Shop.spin_.j. ");
}

static void test_ruby(void **state)
{
	write_file("spin.rb", "def spin = ($stdout.syswrite(\"ready\\n\"); nil while true)\n"
			      "1.times { spin }\n");
	assert_frames("ruby --disable-gems spin.rb",
		      "^ruby;[^[].*;Integer#times_.j.;block in <main>_.j.;Object#spin_.j. ");
}

static void test_php(void **state)
{
	write_file("spin.php",
		   "<?php function spin() { echo \"ready\\n\"; while (true); } spin();");
	assert_frames("/usr/bin/php8.? -n spin.php", "^php[^;]*;[^[].*;{main}_.j.;spin_.j. ");
}

int main(void)
{
	const struct CMUnitTest tests[] = { TEST(test_python), TEST(test_ruby), TEST(test_php) };

	return RUN_TESTS(tests);
}
