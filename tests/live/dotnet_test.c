/* .NET: whole stacks through each kind of its frames, their names, and asking it for its map. */
#include "tests/support/reports.h"

#include <signal.h>
#include <unistd.h>

/* Its sockets and its map stay in the test's directory. */
#define QUIET "env DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "
#define HERE "TMPDIR=$PWD DOTNET_PerfMapJitDumpPath=$PWD "

/* In a folded stack: a method of tests/programs/Frames.cs, and generated code without a name. */
#define METHOD(name) "[^;]*::" name "\\([^;]*;"
#define UNKNOWN "\\[unknown]_\\[j];"

#define need_dotnet()                                                                  \
	do {                                                                           \
		need_x86_64();                                                         \
		skip_without("dotnet");                                                \
		skip_unless(*sdk_version(), "no SDK of .NET 8 or later is installed"); \
		build_frames();                                                        \
	} while (0)

static const char *sdk_version(void)
{
	return shell(QUIET
		     "dotnet --list-sdks | awk '$1 + 0 >= 8 { v = $1 } END { printf \"%%s\", v }'");
}

/* The compiler is slow to start, so its output is kept for the later tests. */
static void build_frames(void)
{
	static char assembly[128 * KIB];

	if (!*assembly) {
		shell("root=$(dirname \"$(realpath \"$(command -v dotnet)\")\"); version=%s; "
		      "for pack in \"$root\"/packs/Microsoft.NETCore.App.Ref/${version%%%%.*}.*; do :; done; "
		      "printf -- '-r:%%s\\n' \"$pack\"/ref/*/*.dll >references; " QUIET
		      "dotnet \"$root/sdk/$version/Roslyn/bincore/csc.dll\" -nologo -unsafe -o+ "
		      "-out:frames.dll @references $PROGRAMS/Frames.cs",
		      sdk_version());
		snprintf(assembly, sizeof assembly, "%s", shell("base64 frames.dll"));
	}
	write_file("frames.base64", assembly);
	shell("base64 -d frames.base64 >frames.dll");
	write_file("frames.runtimeconfig.json",
		   format("{\"runtimeOptions\": {\"framework\": "
			  "{\"name\": \"Microsoft.NETCore.App\", \"version\": \"%d.0.0\"}}}",
			  atoi(sdk_version())));
}

static bool is_method(const char *frame, const char *name)
{
	const char *rest = strstr(frame, "::");

	return rest && (rest = text_after(rest + 2, name)) && *rest == '(';
}

/* `callee` must have samples, and no named caller but `caller`. */
static void assert_only_caller(const char *stacks, const char *caller, const char *callee)
{
	auto_free char *copy = xstrdup(stacks);
	const char *outer = "";
	bool is_seen = false;

	for (char *rest = copy, *frame; (frame = strsep(&rest, ";\n")); outer = frame) {
		if (!is_method(frame, callee))
			continue;
		is_seen = true;
		if (!is_method(outer, caller) && !text_equal(outer, "[truncated]") &&
		    !text_after(outer, "[unknown]"))
			give_up("%s is called by %s", callee, outer);
	}
	if (!is_seen)
		give_up("%s has no samples", callee);
}

static void assert_no_caller_is_skipped(const char *stacks, const char *outermost, const char *kind)
{
	assert_only_caller(stacks, outermost, format("%s_0", kind));
	assert_only_caller(stacks, format("%s_0", kind), format("%s_1", kind));
	assert_only_caller(stacks, format("%s_1", kind), format("%s_2", kind));
}

static void assert_proper_callers(const char *stacks)
{
	assert_no_caller_is_skipped(stacks, "Round", "small");
	assert_no_caller_is_skipped(stacks, "Round", "edges");
	assert_no_caller_is_skipped(stacks, "Round", "alloca");
	assert_only_caller(stacks, "funclet_1", "funclet_2");
	assert_only_caller(stacks, "Forever", "Round");
	assert_only_caller(stacks, "Main", "Forever");
}

static double whole_share(const char *stacks)
{
	return 100 - stack_share(stacks, "\\[truncated]");
}

static void test_every_kind_of_frame_leads_to_its_caller(void **state)
{
	need_dotnet();
	pid_t pid = start(QUIET HERE "DOTNET_PerfMapEnabled=3 dotnet frames.dll");
	const char *stacks = folded("--call-graph dwarf,32768 --duration 2 -t %d", pid);

	assert_between(whole_share(stacks), 97, 100);
	assert_proper_callers(stacks);
	assert_between(stack_share(stacks, METHOD("native_1") ".*qsort.*" METHOD("native_2")), 0.1,
		       60);
	assert_between(stack_share(stacks, UNKNOWN), 0, 3);
	assert_matches(stacks, "\\[(Optimized|QuickJitted)");

	/* Without the runtime's unwind data, a stack may be cut, but it is never wrong. */
	assert_proper_callers(folded("--no-runtimes --duration 1.5 -t %d", pid));
}

static void test_precompiled_methods_need_no_map(void **state)
{
	need_dotnet();
	pid_t pid = start(QUIET HERE "DOTNET_TieredCompilation=0 dotnet frames.dll");
	const char *stacks = folded("--call-graph dwarf,32768 -t %d", pid);

	assert_between(whole_share(stacks), 97, 100);
	assert_matches(stacks,
		       ";instance void \\[System.Private.CoreLib] System.Collections.Generic."
		       "List`1\\[System.__Canon]::Sort\\(int32,int32,class "
		       "System.Collections.Generic.IComparer`1<!0>\\)_\\[j];");
	assert_matches(notices_of(report("--jvm-attach --duration 0.5 -p %d", pid)),
		       "has no names.*--dotnet-attach");
	assert_int_not_equal(access(format("perf-%d.map", pid), F_OK), 0);
}

static void test_replaced_code_is_never_misnamed(void **state)
{
	need_dotnet();
	pid_t pid = start(QUIET HERE "dotnet frames.dll churn");
	pid_t profiler = launch(
		"$HEATTOP -e cpu-clock --format folded --every 0.5 --dotnet-attach -t %d >stacks",
		pid);
	const char *colours[] = { "red", "green", "blue" };

	await("grep -q '::blue_2(' stacks");
	write_file("listed", "");
	await("test $(grep -c 'Plugin::red_1(' stacks) -ge 8");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
	const char *stacks = shell("cat stacks");

	for (size_t i = 0; i < COUNT_OF(colours); i++) {
		const char *first = format(METHOD("%s_0"), colours[i]);

		assert_no_caller_is_skipped(stacks, "Churn", colours[i]);
		assert_lacks(stacks, format(METHOD("Churn") UNKNOWN METHOD("%s_2"), colours[i]));
		assert_lacks(stacks, format("%s[^;]*;[^;]*::(%s|%s)_", first, colours[(i + 1) % 3],
					    colours[(i + 2) % 3]));
	}
	assert_lacks(stacks, ";stub_\\[j];[^;]*::");
	assert_between(whole_share(stacks), 50, 100);
}

static void test_a_replay_has_the_names_of_the_map(void **state)
{
	need_dotnet();
	pid_t pid = start(QUIET "TMPDIR=$PWD dotnet frames.dll");

	folded("--dotnet-attach --record out.data -t %d", pid);
	kill(pid, SIGKILL);
	await_exit(pid);
	const char *stacks = shell("$HEATTOP -i out.data --format folded");

	unlink(format("/tmp/perf-%d.map", pid));
	assert_between(stack_share(stacks, METHOD("Main") METHOD("Forever") METHOD("Round")), 80,
		       100);
}

static void test_a_refusal_gives_its_cause(void **state)
{
	need_dotnet();
	pid_t pid = start(QUIET HERE "DOTNET_EnableDiagnostics=0 dotnet frames.dll");

	assert_matches(notices_of(report("--dotnet-attach --duration 0.5 -p %d", pid)),
		       "gave no method names: it was started with DOTNET_EnableDiagnostics=0");
	kill(pid, SIGKILL);
	pid = start(QUIET HERE "DOTNET_PerfMapJitDumpPath=$PWD/none dotnet frames.dll");
	assert_matches(notices_of(report("--dotnet-attach --duration 0.5 -p %d", pid)),
		       "gave no method names: it cannot create .*/none/perf-");
}

/* It is pid 1 and root in namespaces of its own, with its own /tmp, and starts after heattop. */
static void test_in_a_container_that_starts_later(void **state)
{
	need_dotnet();
	need_containers();
	skip_unless(!attempt(AS_NOBODY "unshare -r dotnet --list-runtimes").status,
		    "ordinary users may not make user namespaces, or run dotnet");
	make_pid_namespace();
	shell("mkdir inner; chmod -R a+rX .");
	pid_t profiler = launch("$INSIDE $HEATTOP -a -e cpu-clock --dotnet-attach --format folded "
				"--every 0.5 >reports 2>notices");

	await("test -s reports");
	start("$INSIDE " AS_NOBODY
	      "unshare -rpfm --mount-proc --kill-child sh -c 'mount -t tmpfs none inner && "
	      "exec " QUIET
	      "TMPDIR=$PWD/inner DOTNET_PerfMapJitDumpPath=$PWD/inner dotnet frames.dll'");
	await("grep -q '__libc_start.*::Main(.*::Round(.*::small_1(' reports");
	kill(child_of(profiler), SIGINT);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_without_root(void **state)
{
	need_dotnet();
	need_nobody();
	skip_unless(!attempt(AS_NOBODY "dotnet --list-runtimes").status,
		    "nobody may not run dotnet");
	shell("chmod -R a+rwX .");
	const char *stacks = shell(AS_NOBODY QUIET HERE
				   "./heattop -e cpu-clock --dotnet-attach --format folded "
				   "--duration 2 -- sh -c 'exec dotnet frames.dll >/dev/null'");

	assert_between(stack_share(stacks, "__libc_start.*" METHOD("Main") METHOD("Forever")
						   METHOD("Round")),
		       20, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_kind_of_frame_leads_to_its_caller),
		TEST(test_precompiled_methods_need_no_map),
		TEST(test_replaced_code_is_never_misnamed),
		TEST(test_a_replay_has_the_names_of_the_map),
		TEST(test_a_refusal_gives_its_cause),
		TEST(test_in_a_container_that_starts_later),
		TEST(test_without_root),
	};

	return RUN_TESTS(tests);
}
