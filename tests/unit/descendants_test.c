/* Which processes count as descendants. A mistake here would signal a stranger. */
#include "tests/support/support.h"

#include "os/descendants.h"

#include <signal.h>

static const struct host host = { "proc", "sys" };

static void add_process(pid_t directory, pid_t pid, pid_t parent, char state)
{
	write_file(format("proc/%d/status", directory),
		   format("Name:\tx\nState:\t%c\nTgid:\t%d\nPPid:\t%d\nThreads:\t1\n", state, pid,
			  parent));
}

static const char *list_below(pid_t root)
{
	CLEANUP(process_vec_free) process_vec found = { 0 };
	const char *list = "";

	descendants_list(&host, root, &found);
	vec_foreach(process, &found)
		list = format("%s %d", list, process->pid);
	return list;
}

static void test_only_living_descendants_are_listed(void **state)
{
	add_process(1, 1, 0, 'S');
	add_process(50, 50, 1, 'S');
	add_process(60, 60, 50, 'S');
	add_process(7, 7, 60, 'R'); /* after the ids have wrapped around */
	add_process(61, 61, 50, 'Z');
	add_process(62, 0, 50, 'S'); /* reaped while it was read */
	add_process(70, 70, 1, 'S');
	add_process(71, 71, 0, 'S');  /* entered from outside the namespace */
	add_process(80, 80, 81, 'S'); /* a cycle, through a reused id */
	add_process(81, 81, 80, 'S');
	shell("ln -s %d proc/self", getpid());
	assert_string_equal(list_below(50), " 60 7");
	assert_string_equal(list_below(0), "");
	assert_true(descends_from(&host, 7, 50));
	assert_false(descends_from(&host, 70, 50) || descends_from(&host, 71, 0) ||
		     descends_from(&host, 80, 50));

	/* This /proc is of another pid namespace. */
	shell("ln -sfn %d proc/self", getpid() + 1);
	assert_string_equal(list_below(50), "");
	assert_false(descends_from(&host, 7, 50));
}

/* Signal 0 only asks whether a signal could be sent. */
static void test_only_a_descendant_is_signalled(void **state)
{
	pid_t first = launch("sleep 600"), second = launch("sleep 600");
	const pid_t others[] = { 0, -1, 1, -first, first, second, getpid() };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_false(descendant_signal(first, others[i], 0));
	assert_false(descendant_signal(0, first, 0));
	assert_true(descendant_signal(getpid(), first, SIGKILL));
	assert_int_equal(await_exit(first), 128 + SIGKILL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_only_living_descendants_are_listed),
		TEST(test_only_a_descendant_is_signalled),
	};

	return RUN_TESTS(tests);
}
