/* Libraries that run in place in a zip archive. */
#include "tests/support/reports.h"

#include <signal.h>

#define need_zip()       \
	need_sampling(); \
	skip_without("zip")

/* Builds lib/libNAME.so, whose hot function is NAME. Returns the offset of its entry. */
static const char *build_library(const char *name)
{
	shell("mkdir -p lib");
	build("plugin", format("lib/lib%s.so", name),
	      format("-g -shared -fPIC -nostdlib -Wl,--build-id,-z,noseparate-code,-z,norelro -DHOT=%s",
		     name));
	return shell("nm lib/lib%s.so | awk '/ plugin_run/ { printf $1 }'", name);
}

static const char *build_both(const char *first, const char *second)
{
	return format("%s %s", build_library(first), build_library(second));
}

static json_t *replay(const char *options)
{
	return parse_report(
		shell("$HEATTOP -i perf.data --format json --sort dso,symbol %s", options));
}

static void assert_both(const json_t *json)
{
	assert_between(share(json, "dso=libone.so;.*symbol=one;"), 25, 75);
	assert_between(share(json, "dso=libtwo.so;.*symbol=two;"), 25, 75);
	assert_between(share(json, "symbol=(one|two);"), 95, 100);
}

static void test_members_have_names_callers_and_inlined_frames(void **state)
{
	need_zip();
	const char *entries = build_both("one", "two");

	build("from_archive", "loader", "");
	shell("$PROGRAMS/make_zip app.apk lib/libone.so lib/libtwo.so && rm -r lib");
	pid_t pid = start("./loader app.apk %s", entries);

	assert_between(stack_share(folded("--record perf.data -p %d", pid),
				   "main;plugin_run;(one|two);spin_.i.;"),
		       95, 100);
	kill(pid, SIGKILL);
	assert_both(replay(""));
	shell("mkdir -p root$PWD && mv app.apk root$PWD");
	assert_both(replay("--symfs root"));
}

static void test_one_map_of_a_whole_zip64_archive(void **state)
{
	need_zip();
	const char *entries = build_both("one", "two");

	build("from_archive", "loader", "-DAT_ONCE");
	shell("ZIP_FLAGS=-fz $PROGRAMS/make_zip app.zip lib/libone.so lib/libtwo.so");
	assert_both(report("--duration 0.5 -p %d", start("./loader app.zip %s", entries)));
}

static void test_stripped_members_that_follow_the_program(void **state)
{
	need_zip();
	const char *entries = build_both("one", "two");

	build("from_archive", "loader", "");
	shell("for name in libone.so libtwo.so; do cp lib/$name $name.debug && strip lib/$name; done");
	shell("$PROGRAMS/make_zip loader lib/libone.so lib/libtwo.so");
	pid_t pid = start("./loader loader %s", entries);

	assert_between(stack_share(folded("--duration 0.5 -p %d", pid),
				   "main;plugin_run;(one|two);spin_.i.;"),
		       95, 100);
}

static void test_a_replay_does_not_trust_members_by_the_build_id_of_their_program(void **state)
{
	need_zip();
	const char *entry = build_library("one");

	build_library("two");
	build("from_archive", "loader", "-Wl,--build-id");
	shell("cp loader other && $PROGRAMS/make_zip loader lib/libone.so && "
	      "$PROGRAMS/make_zip other lib/libtwo.so");
	report("--duration 0.3 --record perf.data -p %d", start("./loader loader %s", entry));
	assert_between(share(replay(""), "symbol=one;"), 90, 100);
	shell("rm loader && cp other loader");
	assert_between(share(replay(""), "libtwo|symbol=two;"), 0, 0);
}

static void test_the_code_of_a_member_is_annotated(void **state)
{
	need_x86_64();
	need_built_in_disassembler();
	skip_without("zip");
	const char *entry = build_library("one");

	build("from_archive", "loader", "");
	shell("$PROGRAMS/make_zip app.zip lib/libone.so");
	assert_matches(shell("$HEATTOP -e cpu-clock --duration 0.3 --annotate one -p %d",
			     start("./loader app.zip %s", entry)),
		       "value = value \\* value \\+ 7;\n.*imul +%e.., %e..");
}

static void test_an_archive_that_is_rewritten_in_place_gets_new_names(void **state)
{
	need_zip();
	const char *entry = build_library("one");

	build_library("two");
	build("from_archive", "loader", "");
	shell("for name in one two; do cp lib/lib$name.so libsame.so && cp loader run-$name && "
	      "$PROGRAMS/make_zip $name.zip libsame.so; done");
	/* Each runs until heattop has read the symbols of its library. */
	write_file("turns",
		   format("n=0; for name in one two; do n=$((n + 1))\n"
			  "cat $name.zip >app.zip; ./run-$name app.zip %s >/dev/null &\n"
			  "until [ $(grep -c 'libsame.so has' log) = $n ]; do sleep 0.05; done\n"
			  "kill $!; wait; done\n",
			  entry));
	json_t *json = report("--duration 30 --log log --dsos libsame.so -- sh turns");

	assert_between(share(json, "comm=run-one;.*symbol=one;"), 1, 99);
	assert_between(share(json, "comm=run-two;.*symbol=two;"), 1, 99);
	assert_between(share(json, "comm=run-one;.*symbol=two;|comm=run-two;.*symbol=one;"), 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_members_have_names_callers_and_inlined_frames),
		TEST(test_one_map_of_a_whole_zip64_archive),
		TEST(test_stripped_members_that_follow_the_program),
		TEST(test_a_replay_does_not_trust_members_by_the_build_id_of_their_program),
		TEST(test_the_code_of_a_member_is_annotated),
		TEST(test_an_archive_that_is_rewritten_in_place_gets_new_names),
	};

	return RUN_TESTS(tests);
}
