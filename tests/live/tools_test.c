/* The project's own checks, on made-up input: tools/check-layers and tools/check-skips. */
#include "tests/support/support.h"

#define TOOLS "\"$PROGRAMS\"/../../tools/"

static void write_clean_tree(void)
{
	write_file("src/base/text.h", "#pragma once\n#include <stddef.h>\n");
	write_file("src/base/text.c", "#include \"base/text.h\"\n");
	write_file("src/api/query.h", "#pragma once\n#include \"base/text.h\"\n");
	write_file("src/machine/machine.h", "#pragma once\n#include \"arch/arch.h\"\n");
	write_file("src/sampling/rings/ring.h", "#pragma once\n#include \"base/text.h\"\n");
	write_file("src/engine/engine.h", "#pragma once\n#include \"api/query.h\"\n");
	write_file(
		"src/engine/engine.c",
		"#include \"engine/engine.h\"\n#include \"machine/machine.h\"\n#include \"sampling/rings/ring.h\"\n");
	write_file("arch/arch.h", "#pragma once\n");
	write_file("ui/views/list.c", "#include \"api/query.h\"\n");
}

static void expect_complaint(const char *pattern)
{
	struct outcome outcome = attempt(TOOLS "check-layers .");

	assert_matches(outcome.err, pattern);
	assert_int_equal(outcome.status, 1);
}

static void test_a_clean_tree_passes(void **state)
{
	write_clean_tree();
	assert_string_equal(shell(TOOLS "check-layers . 2>&1"), "");
}

static void test_a_forbidden_header_in_a_subfolder(void **state)
{
	write_clean_tree();
	write_file("ui/views/list.c", "#include \"sampling/rings/ring.h\"\n");
	expect_complaint("^ui/views/list.c reaches src/sampling/rings/ring.h");
}

static void test_a_forbidden_header_behind_another(void **state)
{
	write_clean_tree();
	write_file("src/api/query.h", "#include \"machine/machine.h\"\n");
	expect_complaint("^ui/views/list.c reaches src/machine/machine.h");
}

static void test_a_forbidden_header_by_a_relative_path(void **state)
{
	write_clean_tree();
	write_file("ui/views/list.c", "#include \"../../src/api/../machine/machine.h\"\n");
	expect_complaint("^ui/views/list.c reaches src/machine/machine.h");
}

static void test_a_folder_that_is_in_no_layer(void **state)
{
	write_clean_tree();
	write_file("src/stray/stray.c", "#include \"base/text.h\"\n");
	expect_complaint("^src/stray/stray.c is in no layer");
}

static void test_a_circle_within_a_layer(void **state)
{
	write_clean_tree();
	write_file("src/engine/feed.h", "#pragma once\n");
	write_file("src/engine/feed.c", "#include \"engine/engine.h\"\n");
	write_file("src/engine/engine.c", "#include \"engine/feed.h\"\n");
	expect_complaint("engine/feed");
}

static struct outcome check_skips(const char *stage, const char *output)
{
	write_file("expected", "# A comment.\n\nmemory test_heap The allocator is another.\n");
	write_file("output", output);
	return attempt(TOOLS "check-skips expected %s <output", stage);
}

static void test_only_the_skips_that_are_listed_for_a_stage_pass(void **state)
{
	const char *one_skip = "skipped: test_heap: why\n3 passed, 0 failed, 1 skipped\n";

	assert_int_equal(check_skips("memory", one_skip).status, 0);
	assert_int_equal(check_skips("memory", "4 passed, 0 failed, 0 skipped\n").status, 0);
	assert_int_equal(check_skips("check", one_skip).status, 1);
	assert_matches(check_skips("check", one_skip).err,
		       "unexpected skip in check: test_heap: why");
	assert_int_equal(
		check_skips("memory", "skipped: test_hea: why\n3 passed, 0 failed, 1 skipped\n")
			.status,
		1);
}

static void test_a_skip_without_a_name_fails(void **state)
{
	assert_int_equal(check_skips("memory", "3 passed, 0 failed, 1 skipped\n").status, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_clean_tree_passes),
		TEST(test_a_forbidden_header_in_a_subfolder),
		TEST(test_a_forbidden_header_behind_another),
		TEST(test_a_forbidden_header_by_a_relative_path),
		TEST(test_a_folder_that_is_in_no_layer),
		TEST(test_a_circle_within_a_layer),
		TEST(test_only_the_skips_that_are_listed_for_a_stage_pass),
		TEST(test_a_skip_without_a_name_fails),
	};

	return RUN_TESTS(tests);
}
