/*
 * heattop's layouts and decoders, against the headers and the own answers of the python3, ruby and
 * php that come first on the path.
 */
#include "runtime/interpreter/function_table.h"
#include "runtime/python/lines.h"
#include "runtime/python/scopes.h"
#include "tests/support/support.h"

#define CHECK_LAYOUT "$PROGRAMS/../../tools/make-layout --check "

static void test_python_layout(void **state)
{
	skip_without("python3");
	const char *headers =
		shell("python3 -c 'import sysconfig; print(end=sysconfig.get_path(\"include\"))'");

	skip_unless(access(format("%s/Python.h", headers), R_OK) == 0, "it needs Python's headers");
	assert_string_equal(shell(CHECK_LAYOUT "python %s", headers), "");
}

/* Up to 3.2, Ruby installs its internal headers as one file, for a JIT that it had then. */
static void test_ruby_layout(void **state)
{
	skip_without("ruby");
	const char *headers = shell("ruby -e 'print RbConfig::CONFIG[\"rubyarchhdrdir\"]'");

	skip_unless(!attempt("cp %s/rb_mjit_min_header-*.h vm_core.h", headers).status,
		    "this Ruby does not install its internal headers");
	shell("mkdir internal ruby && touch internal/class.h iseq.h && "
	      "ruby -e 'RUBY_VERSION.split(\".\").zip(%%w[MAJOR MINOR]) "
	      "{ |n, part| puts \"#define RUBY_API_VERSION_#{part} #{n}\" }' >ruby/version.h");
	assert_string_equal(shell(CHECK_LAYOUT "ruby ."), "");
}

static void test_php_layout(void **state)
{
	skip_without("php-config");
	assert_string_equal(shell(CHECK_LAYOUT "php $(php-config --includes | sed 's/-I//g')"), "");
}

/* Takes the words that tests/programs/functions.py prints after a function's names. */
static void check_lines(struct description *description, char *words)
{
	const char *hex = strsep(&words, " ") + 1;
	size_t size = MIN(strlen(hex) / 2, LONGEST_TABLE);
	struct described_function described = { .has_lines = true };

	for (size_t i = 0; i < size; i++)
		description->bytes[i] =
			(uint8_t)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	description->parts[PART_LINES].size = (uint16_t)size;
	python_read_lines(description, &described.lines);
	for (uint32_t position = 0; words; position += 2) {
		uint32_t line = described_line(&described, position);
		uint32_t wanted = (uint32_t)strtoul(strsep(&words, " "), NULL, 10);

		assert_int_equal(line, size == LONGEST_TABLE && !line ? 0 : wanted);
	}
	vec_free(&described.lines);
}

static void test_python_lines_and_qualified_names_of_a_large_module(void **state)
{
	skip_without("python3");
	shell("cp $(python3 -c 'import inspect; print(inspect.__file__)') module.py");
	const char *source = shell("cat module.py");
	auto_free char *output = xstrdup(shell("python3 $PROGRAMS/functions.py module.py"));
	auto_free struct description *description = xcalloc(1, sizeof *description);
	char *rest = output;
	size_t count = 0;

	description->flags = (uint16_t)strtoul(strsep(&rest, "\n"), NULL, 10);
	for (char *words; *(words = strsep(&rest, "\n")); count++) {
		description->first_line = (uint32_t)strtoul(strsep(&words, " "), NULL, 10);
		const char *name = strsep(&words, " "), *qualified = strsep(&words, " ");
		auto_free char *ours = python_qualify(source, description->first_line, name);

		if (!text_equal(qualified, "?"))
			assert_string_equal(ours ? ours : "none", qualified);
		check_lines(description, words);
	}
	assert_between(count, 100, 1000);
}

static void test_scopes_in_source_that_misleads(void **state)
{
	const char *source = "class Größe(\n"
			     "Base):\n"
			     "\ttext = '''\n"
			     "class Wrong:\n"
			     "\\''' ''' # ( '\n"
			     "# a comment\n"
			     "\n"
			     "\t@wrap(\n"
			     "\t1)\n"
			     "\tasync def run(self, key=lambda: 0):\n"
			     "\t\treturn \\\n"
			     "[x for x in self]\n"
			     "def last(): pass";
	const struct {
		unsigned line;
		const char *name, *qualified;
	} cases[] = {
		{ 8, "run", "Größe.run" }, { 12, "<listcomp>", "Größe.run.<locals>.<listcomp>" },
		{ 13, "last", "last" },    { 10, "<lambda>", "none" },
		{ 8, "ru", "none" },       { 4, "Wrong", "none" },
		{ 14, "last", "none" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		auto_free char *ours = python_qualify(source, cases[i].line, cases[i].name);

		assert_string_equal(ours ? ours : "none", cases[i].qualified);
	}
}

static struct script_function *name_at_length(const struct description *description)
{
	return script_function_create(format("%4000d", (int)description->id), "");
}

static void test_the_table_of_functions_forgets_only_those_of_the_time_before_last(void **state)
{
	static const struct interpreter interpreter = { .name = name_at_length };
	CLEANUP(function_table_deinit) struct function_table table = { 0 };
	auto_free struct description *description = xcalloc(1, sizeof *description);
	size_t size = offsetof(struct description, bytes);

	for (int trims = 0; trims < 2; trims += function_table_trim(&table)) {
		description->id++;
		function_table_add(&table, &interpreter, description, size);
		assert_non_null(function_table_find(&table, 1));
	}
	assert_null(function_table_find(&table, 1));
	assert_non_null(function_table_find(&table, description->id++));
	description->parts[PART_NAME].size = 1;
	function_table_add(&table, &interpreter, description, size);
	assert_null(function_table_find(&table, description->id));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_python_layout),
		TEST(test_ruby_layout),
		TEST(test_php_layout),
		TEST(test_python_lines_and_qualified_names_of_a_large_module),
		TEST(test_scopes_in_source_that_misleads),
		TEST(test_the_table_of_functions_forgets_only_those_of_the_time_before_last),
	};

	return RUN_TESTS(tests);
}
