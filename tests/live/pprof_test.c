/* What pprof makes of an export. */
#include "tests/support/support.h"

static void test_the_first_mapping_is_the_main_binary(void **state)
{
	skip_without("go");
	write_file("copies.c", "#include <stdio.h>\n#include <string.h>\nchar bytes[1 << 22];\n"
			       "int main(void) { puts(\"ready\"); fflush(stdout);\n"
			       "for (;;) memset(bytes, bytes[9] + 1, sizeof bytes); }\n");
	shell("gcc -fno-builtin -o copies copies.c");
	shell("$HEATTOP -e cpu-clock --duration 0.5 -o out.pb.gz -p %d", start("./copies"));
	assert_matches(shell("HOME=$PWD go tool pprof -top out.pb.gz"), "^File: copies$");
	const char *raw = shell("HOME=$PWD go tool pprof -raw out.pb.gz");

	assert_matches(raw, "^Mappings\n1: [^ ]+ /.*/copies ");
	assert_matches(raw, " M=1 main ");
	assert_lacks(raw, " M=1 _*(memset|libc_start)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_first_mapping_is_the_main_binary),
	};

	return RUN_TESTS(tests);
}
