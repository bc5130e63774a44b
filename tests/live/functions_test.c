/* One function is one row: namesakes stay apart, parts are joined, and folded code says so. */
#include "tests/support/reports.h"

#define PROFILE "\"$HEATTOP\" -e cpu-clock --duration 1 "
#define FOLD "-ffunction-sections -fuse-ld=lld -Wl,--icf=all"
#define ALL_TWINS "a_idle \\| often \\| seldom \\[shared\\]"

static pid_t start_namesakes(const char *compiler)
{
	shell("%s -O2 \"$PROGRAMS/namesakes.cc\" -o namesakes", compiler);
	return start("./namesakes");
}

static void assert_pair(const char *stacks, const char *longer, const char *shorter)
{
	assert_between(stack_share(stacks, format(";%s(_.i.)?;", longer)), 8, 22);
	assert_between(stack_share(stacks, format(";%s(_.i.)?;", shorter)), 1, 10);
}

static void test_overloads_are_rows_that_their_bare_name_selects(void **state)
{
	need_sampling();
	skip_without("g++");
	pid_t pid = start_namesakes("g++");
	json_t *json = report("-p %d --symbols Codec::put", pid);

	assert_between(share(json, "symbol=Codec::put\\(int\\);"), 65, 85);
	assert_between(share(json, "symbol=Codec::put\\(double\\);"), 15, 35);
	json = report("-p %d --symbols 'Codec::put(double)'", pid);
	assert_between(share(json, "symbol=Codec::put\\(double\\);"), 99, 100);
	const char *listing = shell(PROFILE "-p %d --stdio --annotate Codec::put", pid);

	assert_matches(listing, "Codec::put\\(int\\)");
	assert_matches(listing, "Codec::put\\(double\\)");
}

static void test_inlined_namesakes_keep_their_scope_and_stay_apart(void **state)
{
	need_sampling();
	skip_without("g++");
	const char *stacks = folded("-p %d", start_namesakes("g++ -g"));

	assert_pair(stacks, "main;Codec::get\\(int\\)", "main;Codec::get\\(double\\)");
	assert_pair(stacks, "main;Codec::skip\\(int\\)", "main;Codec::skip(\\(double\\))?");
	assert_pair(stacks, "main;app::\\(anonymous namespace\\)::Reader::run",
		    "main;app::\\(anonymous namespace\\)::Writer::run");
	assert_pair(stacks, "lambdas\\(\\)::\\{lambda\\}::operator\\(\\) .namesakes.cc:33:[0-9]+.",
		    "lambdas\\(\\)::\\{lambda\\}::operator\\(\\) .namesakes.cc:34:[0-9]+.");
	assert_between(stack_share(stacks, ";spin_.i.;"), 90, 100);
}

static void test_inlined_statics_of_two_files_stay_apart(void **state)
{
	static const char *const source =
		"#include \"work.h\"\n"
		"static inline __attribute__((always_inline)) void step(void) { spin(%d * SEVERAL_PERIODS); }\n%s\n";

	need_sampling();
	write_file("a.c", format(source, 3, "void a(void) { step(); }"));
	write_file("b.c",
		   format(source, 1,
			  "void a(void); int main(void) { announce(); for (;;) a(), step(); }"));
	shell("gcc -O2 -g -flto -I \"$PROGRAMS\" a.c b.c -o both");
	const char *stacks = folded("-p %d", start("./both"));

	assert_between(stack_share(stacks, ";step \\[a.c:2\\]_.i.;"), 65, 85);
	assert_between(stack_share(stacks, ";step \\[b.c:2\\]_.i.;"), 15, 35);
}

static void test_the_parts_of_a_function_are_one_row_and_one_frame(void **state)
{
	need_sampling();
	build("parts", "parts", "-freorder-blocks-and-partition");
	assert_matches(shell("nm parts"), "parse\\.cold");
	pid_t pid = start("./parts");
	const char *stacks = folded("-p %d", pid);

	assert_between(stack_share(stacks, ";main;parse;$"), 40, 60);
	assert_between(stack_share(stacks, ";main;check;$"), 40, 60);
}

static void test_folded_code_is_shown_as_shared(void **state)
{
	need_sampling();
	skip_without("ld.lld");
	build("twins", "twins", FOLD);
	assert_between(share(report("-g -p %d --symbols often", start("./twins")),
			     "symbol=" ALL_TWINS ";"),
		       99, 100);
}

static void test_the_caller_decides_which_folded_function_it_called(void **state)
{
	static const char *const forms[] = { "-g", "-gdwarf-4", "-g -gsplit-dwarf" };

	need_sampling();
	skip_without("ld.lld");
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		build("twins", "twins", format("%s " FOLD, forms[i]));
		pid_t pid = start("./twins");
		json_t *json = report("-g --no-children -p %d", pid);

		assert_between(share(json, "symbol=often;"), 40, 60);
		assert_between(share(json, "symbol=seldom;"), 15, 35);
		assert_between(share(json, "symbol=" ALL_TWINS ";"), 15, 35);
		if (!i) {
			assert_between(stack_share(folded("-p %d", pid), ";main;often;$"), 40, 60);
			/* In pprof's table of strings, a name follows its length. */
			assert_matches(
				shell(PROFILE "-p %d --format pprof | zcat | tr -d '\\0'", pid),
				"\005often");
		}
		shell("kill %d; rm twins", pid);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_overloads_are_rows_that_their_bare_name_selects),
		TEST(test_inlined_namesakes_keep_their_scope_and_stay_apart),
		TEST(test_inlined_statics_of_two_files_stay_apart),
		TEST(test_the_parts_of_a_function_are_one_row_and_one_frame),
		TEST(test_folded_code_is_shown_as_shared),
		TEST(test_the_caller_decides_which_folded_function_it_called),
	};

	return RUN_TESTS(tests);
}
