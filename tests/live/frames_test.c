/* The modes of frames, tiers and source lines of real runtimes, in reports and on the screen. */
#include "tests/support/screen.h"

#define ANY "(.|\n)*"

static const char *const java_source =
	"package shop.orders;\n"
	"public class Till {\n"
	"    static Object[] kept = new Object[200000];\n"
	"    static long sum;\n"
	"    static void add_up() {\n"
	"        for (int i = 0; i < 300000; i++) sum += sum * 31 + i;\n"
	"    }\n"
	"    static void litter() {\n"
	"        for (int i = 0; i < 5000; i++) kept[(int) (sum++ >>> 1 & 0x1ffff)] = new long[20];\n"
	"    }\n"
	"    public static void main(String[] args) {\n"
	"        for (int i = 0; ; i++) {\n"
	"            add_up();\n"
	"            litter();\n"
	"            if (i == 100) System.out.println(\"ready\");\n"
	"        }\n"
	"    }\n"
	"}\n";

/* Given a source file, java compiles it itself. */
static pid_t start_till(void)
{
	write_file("src/main/java/shop/orders/Till.java", java_source);
	return start("java -Xmx128m -XX:-UsePerfData src/main/java/shop/orders/Till.java");
}

static void test_a_jvm_on_a_small_screen(void **state)
{
	need_screen();
	skip_without("javac");
	screen_open(80, 24, "$HEATTOP -p %d", start_till());
	shows("frames: mixed" ANY "Till.add_up", NULL);
	shows("libjvm.so +.garbage collection.", NULL);
	press("/ add_up Enter");
	shows("Till.add_up", "garbage");
	press("i");
	shows("Language +java\n.*shop/orders/Till.java" ANY "Self by tier +(C1|C2|interpreter)",
	      NULL);
	press("Escape");
	shows("Symbol", "Details");
	press("a");
	shows("[0-9]% +for .int i = 0; i < 300000.*Till.java:6", NULL);
	press("Escape");
	shows("Symbol", NULL);
	press("Escape");
	shows("Symbol", "/add_up");
	press("/ garbage Enter x");
	shows("frames: all" ANY " 0.0+%.*.garbage collection.", NULL);
	press("x");
	shows("frames: native", "garbage collection");
}

static const char *const node_source =
	"const { deflateSync } = require('zlib');\n"
	"const items = Array.from({ length: 2000 }, (_, id) => ({ id, name: 'item ' + id }));\n"
	"function encode() {\n"
	"  return JSON.stringify(items);\n"
	"}\n"
	"for (let i = 0; ; i++) {\n"
	"  for (let again = 0; again < 5; again++) encode();\n"
	"  deflateSync(encode());\n"
	"  if (i == 100) require('fs').writeSync(1, 'ready\\n');\n"
	"}\n";

static void test_nodes_builtins_count_for_their_caller_and_its_libraries_stay(void **state)
{
	need_sampling();
	skip_without("node");
	write_file("service.js", node_source);
	pid_t pid = start("node service.js");
	const char *mixed = folded("--frames mixed --duration 1.5 --from 0.5 -t %d", pid);

	assert_between(stack_share(mixed, ";encode_.[ij].;$"), 15, 100);
	assert_between(stack_share(mixed, "_.[ij].;deflate;"), 2, 85);
	assert_between(stack_share(mixed, ";encode_.[ij].;.*(Builtins_|v8::)"), 0, 0);
	assert_between(stack_share(folded("--duration 1.5 --from 0.5 -t %d", pid),
				   ";encode_.[ij].;.*(Builtins_|v8::|libnode)"),
		       15, 100);
	assert_matches(shell("$HEATTOP --frames mixed --annotate encode --duration 1 -t %d", pid),
		       "[0-9]% .*service.js:4 +return JSON.stringify");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_jvm_on_a_small_screen),
		TEST(test_nodes_builtins_count_for_their_caller_and_its_libraries_stay),
	};

	return RUN_TESTS(tests);
}
