/* What the ending of a report's name stands for. */
#include "report/format.h"
#include "tests/support/support.h"

static void test_an_ending_gives_its_format(void **state)
{
	static const struct {
		const char *name;
		enum format format;
	} cases[] = {
		{ "x.pb", FORMAT_PPROF },
		{ "x.pb.gz", FORMAT_PPROF },
		{ "x.pprof", FORMAT_PPROF },
		{ "cpu.prof", FORMAT_PPROF },
		{ "x.json.gz", FORMAT_JSON },
		{ "X.JSON.GZ", FORMAT_JSON },
		{ "x.jsonl", FORMAT_JSON },
		{ "x.csv.json", FORMAT_JSON },
		{ "x.folded.gz", FORMAT_FOLDED },
		{ "x.collapsed", FORMAT_FOLDED },
		{ "x.svg", FORMAT_SVG },
		{ "x.Summary", FORMAT_SUMMARY },
		{ "x.summary.txt.gz", FORMAT_SUMMARY },
		{ "summary.txt", FORMAT_TEXT },
		{ "x.summary.json", FORMAT_JSON },
		{ "x.htm", FORMAT_HTML },
		{ "x.html.gz", FORMAT_HTML },
		{ "x.gz", FORMAT_TEXT },
		{ "x.log", FORMAT_TEXT },
		{ "json", FORMAT_TEXT },
		{ "x.json/report", FORMAT_TEXT },
		{ "x.csv/report", FORMAT_TEXT },
		{ "x.", FORMAT_TEXT },
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(format_for_file(cases[i].name), cases[i].format);
		assert_true(format_check_name(cases[i].name, &error));
	}
}

static void test_an_ending_of_another_format_is_refused_with_the_nearest(void **state)
{
	static const struct {
		const char *name, *remedy;
	} cases[] = {
		{ "x.csv", "\\.json gives" },     { "x.CSV.gz", "\\.json gives" },
		{ "x.png", "\\.svg or" },         { "x.json.zst", "\\.gz is compressed" },
		{ "x.tar.gz", "\\.gz is" },       { "perf.data", "--record" },
		{ "x.cpuprofile", "\\.pb\\.gz" },
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_false(format_check_name(cases[i].name, &error));
		assert_true(error.usage);
		assert_matches(error.message, cases[i].remedy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_ending_gives_its_format),
		TEST(test_an_ending_of_another_format_is_refused_with_the_nearest),
	};

	return RUN_TESTS(tests);
}
