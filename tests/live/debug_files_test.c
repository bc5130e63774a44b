/* Names and inlined frames from debug information in its less usual forms and places. */
#include "tests/support/reports.h"

#define LONG_ID_START "000102030405060708090a0b0c0d0e0f10111213"
#define LONG_ID LONG_ID_START "1415161718191a1b1c1d1e1f"
#define OTHER_LONG_ID LONG_ID_START "ffffffffffffffffffffffff"

#define INLINED_FRAME "half;spin_.i.;"

static const char *stacks_with(const char *options)
{
	return folded("--duration 60 --dsos shares %s -- ./shares 1500", options);
}

static void assert_inlined(const char *stacks)
{
	assert_between(stack_share(stacks, INLINED_FRAME), 25, 75);
}

/* The functions keep their names, and a notice says why they have no inlined frames. */
static void assert_not_inlined(const char *notice)
{
	struct outcome run = attempt("$HEATTOP -e cpu-clock --format folded -- ./shares 1500");

	assert_matches(run.out, ";half [0-9]");
	assert_lacks(run.out, "spin_.i.");
	assert_matches(run.err, notice);
}

static void test_split_dwarf_that_is_missing_stale_or_elsewhere(void **state)
{
	need_sampling();
	shell("gcc -O2 -g -gsplit-dwarf -c $PROGRAMS/shares.c && gcc shares.o -o shares");
	assert_inlined(stacks_with(""));
	shell("mkdir elsewhere && mv shares.dwo elsewhere && mkfifo shares.dwo");
	assert_not_inlined("split DWARF in shares.dwo was not found");
	shell("rm shares.dwo && gcc -O2 -g -gsplit-dwarf -DIMPOSTOR -c $PROGRAMS/shares.c");
	assert_not_inlined("shares.dwo is from another build");
	assert_inlined(stacks_with("--debug-dir elsewhere"));
}

static void test_a_package_whose_skeletons_are_in_a_debug_file(void **state)
{
	need_sampling();
	skip_without("dwp");
	shell("gcc -O2 -gdwarf-4 -gsplit-dwarf -c $PROGRAMS/shares.c && gcc shares.o -o shares && "
	      "dwp -e shares && rm shares.dwo");
	shell("objcopy --only-keep-debug shares shares.debug && strip shares");
	assert_inlined(stacks_with(""));
}

static void test_a_debug_file_that_is_compressed_with_zstd(void **state)
{
	need_sampling();
	build("shares", "shares", "-g");
	skip_unless(
		attempt("objcopy --only-keep-debug --compress-debug-sections=zstd shares shares.debug")
				.status == 0,
		"objcopy does not know zstd");
	shell("strip shares");
#ifdef HAVE_ZSTD
	assert_inlined(stacks_with(""));
#else
	assert_not_inlined("compressed with zstd");
#endif
}

static void test_a_dwz_file_that_only_debuginfod_has(void **state)
{
	need_containers();
	skip_without("debuginfod");
	skip_without("dwz");
	skip_without("ip");
	build("shares", "shares", "-g -Wl,--build-id=0x" LONG_ID);
	shell("cp shares twin && dwz -m shared.dwz -M /nowhere/shared.dwz shares twin && "
	      "mkdir served && mv shared.dwz served && cp shares served");
	assert_not_inlined("lacks the dwz file");
#ifdef HAVE_DEBUGINFOD
	const char *client = format("%s -e cpu-clock --format folded --dsos shares",
				    debuginfod_client("served"));

	/* The server may still be indexing its files. */
	await("%s -- ./shares 500 | grep -q spin_.i.", client);
	assert_inlined(shell("%s -- ./shares 1500", client));

	/* As a distribution has it, the debug file comes from the server too. */
	shell("strip shares");
	await("%s -- ./shares 500 | grep -q spin_.i.", client);
#endif
}

/* Strips the program, and files its debug file below `directory` by the long build id. */
static void build_with_id(const char *id, const char *flags, const char *directory)
{
	build("shares", "shares", format("-g -Wl,--build-id=0x%s %s", id, flags));
	shell("mkdir -p %s/.build-id/00 && objcopy --only-keep-debug shares %s/.build-id/00/%s.debug && strip shares",
	      directory, directory, &LONG_ID[2]);
}

static void test_a_build_id_of_32_bytes(void **state)
{
	need_sampling();
	build_with_id(OTHER_LONG_ID, "-DIMPOSTOR", "wrong");
	build_with_id(LONG_ID, "", "right");
	json_t *json = report("--duration 60 --debug-dir wrong --dsos shares -- ./shares 1500");

	assert_between(share(json, "symbol=impostor"), 0, 0);
	assert_matches(notices_of(json), "build id " LONG_ID);
	assert_inlined(stacks_with("--debug-dir right --record perf.data"));

	/* A recording has room for only the start of the id. */
	static const char replay[] =
		"$HEATTOP -i perf.data --debug-dir right --dsos shares --format folded";

	assert_inlined(shell(replay));
	shell("mv shares right/.build-id/00/%s", &LONG_ID[2]);
	assert_inlined(shell(replay));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_split_dwarf_that_is_missing_stale_or_elsewhere),
		TEST(test_a_package_whose_skeletons_are_in_a_debug_file),
		TEST(test_a_debug_file_that_is_compressed_with_zstd),
		TEST(test_a_dwz_file_that_only_debuginfod_has),
		TEST(test_a_build_id_of_32_bytes),
	};

	return RUN_TESTS(tests);
}
