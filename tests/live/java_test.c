/* The frames of the JVM that comes first on the path. `make check-runtimes` tries others. */
#include "tests/support/reports.h"

#define need_java()                           \
	do {                                  \
		need_x86_64();                \
		need_built_in_disassembler(); \
		skip_without("javac");        \
	} while (0)

#define METHOD(name) "Orders\\." name "_\\[[ji]][; ]"
#define SERVING ";" METHOD("main") METHOD("serve")
#define EXACT "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
#define JAVA "java -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions -cp . "

static void compile(const char *class)
{
	shell("javac -J-XX:TieredStopAtLevel=1 -d . $PROGRAMS/%s.java", class);
}

/*
 * The shares are of the thread that serves, as the JVM's own threads may be busy too. On a busy
 * machine, the first samples of a short run may have frames that could not be proved.
 */
static void assert_orders(const char *stacks)
{
	static const char *const parts[] = { METHOD("price"), METHOD("pack"), METHOD("refuse") };
	double serving = stack_share(stacks, "Orders\\.");
	const char *whole = "JavaCalls::call_helper;call_stub_\\[j]" SERVING;
	const char *whole_or_marked = format("%s|unknown]_.*Orders\\.|Orders\\..*unknown]_", whole);

	assert_between(percent(stack_share(stacks, whole), serving), 60, 101);
	assert_between(percent(stack_share(stacks, whole_or_marked), serving), 93, 101);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		assert_between(
			percent(stack_share(stacks, format(SERVING "%s", parts[i])), serving), 10,
			65);
	assert_matches(stacks, METHOD("price") METHOD("add\\(int\\)"));
	assert_matches(stacks, METHOD("refuse") METHOD("add\\(String\\)"));
	assert_matches(
		stacks,
		METHOD("pack") ".*;java.util.zip.Deflater.deflateBytes[^;]*;Java_java_util_zip_Deflater_deflateBytes");
	assert_lacks(stacks, METHOD("(price|pack|refuse)") "[^\n]*" METHOD(
				     "(price|pack|refuse|serve|main)"));
	assert_lacks(stacks, METHOD("(main|serve|pack)") "Orders\\.add");
}

static void test_every_tier_has_names_and_whole_stacks(void **state)
{
	static const struct {
		const char *flags, *sign;
		int rounds;
	} tiers[] = {
		{ "-Xint -XX:+UseSerialGC", METHOD("price") "Orders.add\\(int\\)_\\[j]", 10 },
		{ "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC -XX:+UseCompactObjectHeaders",
		  "_\\[i]", 400 },
		{ "-XX:-TieredCompilation -XX:CompileThreshold=200 -Xbatch " EXACT,
		  "Orders.add\\(int\\)_\\[i]", 600 },
	};

	need_java();
	compile("Orders");
	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		pid_t pid = start(JAVA "-XX:+DisableAttachMechanism %s Orders %d", tiers[i].flags,
				  tiers[i].rounds);
		const char *stacks = folded("-p %d", pid);

		shell("kill -KILL %d", pid);
		assert_orders(stacks);
		assert_matches(stacks, tiers[i].sign);
	}
}

/* This collector leaves no safepoint in the loop of add(), so that counts for a caller. */
static void test_inlined_code_without_a_safepoint_is_not_blamed_on_a_neighbour(void **state)
{
	need_java();
	compile("Orders");
	pid_t pid = start(
		JAVA
		"-XX:+UseParallelGC -XX:-TieredCompilation -XX:CompileThreshold=200 -Xbatch Orders 600");
	const char *stacks = folded("-p %d", pid);
	double serving = stack_share(stacks, SERVING);

	assert_between(percent(stack_share(stacks, METHOD("pack")), serving), 10, 55);
	assert_between(percent(stack_share(stacks, METHOD("refuse")), serving), 10, 55);
	assert_matches(notices_of(report("--duration 0.5 -p %d", pid)),
		       "approximate.*DebugNonSafepoints");
}

static void test_lines_without_stacks_and_without_reading(void **state)
{
	need_java();
	compile("Orders");
	pid_t pid = start(JAVA EXACT "Orders 400");

	assert_between(share(report("--call-graph none --sort dso,symbol,srcline -p %d", pid),
			     "dso=\\[jit];symbol=Orders.add\\(int\\);.*srcline=Orders.java:10;"),
		       5, 50);
	assert_lacks(folded("--no-runtimes --duration 0.5 -p %d", pid), "Orders");
	assert_matches(folded("--jvm-attach --duration 0.5 -p %d", pid),
		       ";void Orders.serve\\(long\\)_");
}

static void test_a_recording_says_that_it_lacks_the_names(void **state)
{
	need_java();
	compile("Orders");
	pid_t pid = start(JAVA "Orders 100");
	pid_t profiler =
		launch("$HEATTOP --record out.data --format folded -p %d >stacks 2>told", pid);

	await("grep -q 'recording will lack' told");
	await("test $(stat -c %%s out.data) -gt 100000");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
	assert_matches(shell("cat stacks"), SERVING);
	assert_between(stack_share(shell("$HEATTOP -i out.data --format folded"),
				   ";JavaCalls::call_helper;(\\[unknown]_\\[j];){2}"),
		       10, 100);
}

static void test_a_jvm_that_starts_later_in_a_container(void **state)
{
	need_java();
	need_containers();
	compile("Orders");
	make_pid_namespace();
	pid_t profiler =
		launch("$INSIDE $HEATTOP -a -e cpu-clock --format folded --every 0.5 >stacks");

	await("test -e stacks");
	start("$INSIDE unshare -Urpf --kill-child --mount-proc " JAVA "-XX:-UsePerfData Orders 1");
	await("grep -q 'call_stub_.j.;Orders.main_.j.;Orders.serve_...;Orders.pack' stacks");
	shell("kill %d", child_of(profiler));
	assert_int_equal(await_exit(profiler), 0);
}

static void test_an_ordinary_users_own_jvm(void **state)
{
	need_java();
	need_nobody();
	skip_unless(!attempt(AS_NOBODY "java -version").status, "only root may run this java");
	skip_unless(attempt("grep -q [1-3] /proc/sys/kernel/yama/ptrace_scope").status,
		    "Yama forbids reading other processes");
	compile("Orders");
	assert_orders(shell(AS_NOBODY "./heattop --duration 1 --format folded -p %d",
			    start(AS_NOBODY JAVA "Orders 400")));
}

static void assert_no_impossible_pairs(const char *stacks)
{
	for (int plugin = 0; plugin < 4; plugin++) {
		assert_lacks(stacks, format("(host|Plugin)%d[^\n]*Plugin[^%d]", plugin, plugin));
		assert_matches(stacks,
			       format("host%d_\\[j];Replace.serve_\\[j];Replace.Plugin%d.run",
				      plugin, plugin));
	}
	assert_lacks(stacks,
		     "(main|host.|work)_\\[.];Replace.Plugin|serve_\\[.];Replace.Plugin..work");
}

/* heattop is stopped for a while, so that it reads some samples long after they were taken. */
static void test_code_that_is_replaced_all_the_time(void **state)
{
	static const char *const flags[] = { "-Xbatch -XX:ReservedCodeCacheSize=4m", "-Xint" };

	need_java();
	compile("Replace");
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		pid_t pid = start(JAVA "-Xmx32m -XX:-Inline %s Replace", flags[i]);
		pid_t profiler =
			launch("$HEATTOP --format folded --every 0.5 -p %d >stacks%zu", pid, i);

		await("test -s stacks%zu", i);
		shell("kill -STOP %d && sleep 0.4 && kill -CONT %d", profiler, profiler);
		await("test $(grep -c 'host3_.*Plugin3.work_.j. ' stacks%zu) -ge 3", i);
		await("test $(grep -o 'host._.j.;Replace.serve_.j.;Replace.Plugin..run' stacks%zu | sort -u | wc -l) -ge 4",
		      i);
		shell("kill %d %d", profiler, pid);
		assert_int_equal(await_exit(profiler), 0);
		assert_no_impossible_pairs(shell("cat stacks%zu", i));
	}
}

static void test_a_damaged_jvm_has_native_frames_and_a_notice(void **state)
{
	need_x86_64();
	write_file("tables.c", "long none[8], *gHotSpotVMStructs = none;\n");
	build("shares", "shares", "tables.c -rdynamic");
	json_t *json = report("-p %d", start("./shares"));

	assert_shares(json);
	assert_matches(notices_of(json), "frames of HotSpot in shares .* its tables are damaged");
}

static void test_a_jvm_that_never_starts_up_gets_a_notice(void **state)
{
	need_x86_64();
	write_file("tables.c", "long *gHotSpotVMStructs;\n");
	build("shares", "shares", "tables.c -rdynamic");
	launch("$HEATTOP -e cpu-clock -g --every 0.5 -p %d >reports", start("nice -n 19 ./shares"));
	await("[ $(grep -c '^# heattop' reports) -ge 40 ]");
	await("grep -q 'frames of HotSpot in shares .* not found within 20 s' reports");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_tier_has_names_and_whole_stacks),
		TEST(test_inlined_code_without_a_safepoint_is_not_blamed_on_a_neighbour),
		TEST(test_lines_without_stacks_and_without_reading),
		TEST(test_a_recording_says_that_it_lacks_the_names),
		TEST(test_a_jvm_that_starts_later_in_a_container),
		TEST(test_an_ordinary_users_own_jvm),
		TEST(test_code_that_is_replaced_all_the_time),
		TEST(test_a_damaged_jvm_has_native_frames_and_a_notice),
		TEST(test_a_jvm_that_never_starts_up_gets_a_notice),
	};

	return RUN_TESTS(tests);
}
