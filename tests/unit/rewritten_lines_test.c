/* What is believed of a command line that its process rewrites. */
#include "machine/command_line.h"
#include "tests/support/support.h"

/* Each step is a reading, a second after the last, and the text that it must lead to. */
static void follow(struct command_line *line, const char *const (*steps)[2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		command_line_note(line, steps[i][0], (i + 1) * SECOND);
		assert_string_equal(line->text, steps[i][1]);
	}
	command_line_deinit(line);
}

static void test_only_the_common_words_hold_between_two_lines(void **state)
{
	static const char *const steps[][2] = {
		{ "db port 10", "db port 10" },
		{ "db port 10", "db port 10" },
		{ "db port 11", "db port ..." },
		{ "db port 11", "db port 11" },
		{ "other", "" },
		{ "other", "other" },
	};

	follow(&(struct command_line){ 0 }, steps, COUNT_OF(steps));
}

static void test_a_line_that_comes_back_is_not_believed(void **state)
{
	static const char *const steps[][2] = {
		{ "db: ann idle", "db: ann idle" },
		{ "db: ann idle in transaction", "db: ann ..." },
		{ "db: ann idle", "db: ann ..." },
		{ "db: ann idle", "db: ann ..." },
		{ "db: ann idle", "db: ann ..." },
		{ "db: ann idle", "db: ann ..." },
		{ "db: ann idle", "db: ann ..." },
		{ "db: ann SELECT", "db: ann ..." },
	};

	follow(&(struct command_line){ 0 }, steps, COUNT_OF(steps));
}

static void test_a_child_begins_with_the_line_of_its_parent(void **state)
{
	static const char *const kept[][2] = { { "/bin/db -D x", "/bin/db -D x" } };
	static const char *const rewritten[][2] = { { "db: writer", "" },
						    { "db: writer", "db: writer" } };
	struct command_line parent = { 0 };

	command_line_note(&parent, "/bin/db -D x", 0);
	struct command_line child = command_line_for_fork(&parent);

	assert_null(child.text);
	follow(&child, kept, COUNT_OF(kept));
	child = command_line_for_fork(&parent);
	follow(&child, rewritten, COUNT_OF(rewritten));
	command_line_deinit(&parent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_only_the_common_words_hold_between_two_lines),
		TEST(test_a_line_that_comes_back_is_not_believed),
		TEST(test_a_child_begins_with_the_line_of_its_parent),
	};

	return RUN_TESTS(tests);
}
