/* Asking a JVM for its map: in a user namespace, and only with the option that is meant for it. */
#include "tests/support/reports.h"

#include <unistd.h>

#define JAVA "java -Xshare:auto -XX:TieredStopAtLevel=1 -XX:-Inline -XX:-UsePerfData "

static void test_a_jvm_in_a_user_namespace(void **state)
{
	need_containers();
	skip_unless(!attempt(AS_NOBODY "unshare -r true").status,
		    "ordinary users may not make user namespaces");
	need_x86_64();
	skip_without("javac");
	shell("javac -J-XX:TieredStopAtLevel=1 -d . $PROGRAMS/Spin.java; chmod -R a+rX .");
	pid_t pid = child_of(start(AS_NOBODY
				   "unshare -rpfm --mount-proc --kill-child sh -c '"
				   "mount -t tmpfs none /tmp && cp *.class /tmp && cd /tmp && "
				   "exec " JAVA "Spin'"));

	assert_lacks(notices_of(report("--no-runtimes --dotnet-attach --duration 0.2 -p %d", pid)),
		     "gave no method names");
	assert_int_not_equal(access(format("/proc/%d/root/tmp/.java_pid1", pid), F_OK), 0);
	launch("$HEATTOP -e cpu-clock --no-runtimes --jvm-attach --format json --every 0.2 -p %d "
	       ">reports",
	       pid);
	await("grep -q 'Spin.leaf\\|gave no method names' reports");
	assert_lacks(shell("cat reports"), "gave no method names");
}

static void test_a_jvm_that_forbids_it_gets_no_signal(void **state)
{
	need_x86_64();
	skip_without("javac");
	/* Compiling its own source keeps it busy from the start. */
	pid_t pid = launch(JAVA "-XX:+DisableAttachMechanism $PROGRAMS/Spin.java >output");

	launch("$HEATTOP -e cpu-clock --no-runtimes --jvm-attach --format json --every 0.2 -p %d "
	       ">reports",
	       pid);
	await("grep -q 'gave no method names' reports");
	assert_matches(shell("cat reports"), "it was started with -XX:.DisableAttachMechanism");
	assert_lacks(shell("cat output"), "thread dump");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_jvm_in_a_user_namespace),
		TEST(test_a_jvm_that_forbids_it_gets_no_signal),
	};

	return RUN_TESTS(tests);
}
