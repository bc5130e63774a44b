/*
 * The frames of the python3, ruby and php that come first on the path. `make check-runtimes` tries
 * others, each with the tests that start with its language's name.
 */
#include "tests/support/screen.h"
#include "tests/support/scripts.h"

#define PYTHON "python3 $PROGRAMS/orders.py "
#define RUBY "ruby $PROGRAMS/orders.rb "
#define PHP "php $PROGRAMS/orders.php "
#define WITH_OPCACHE "-d opcache.enable_cli=1 -d opcache.file_update_protection=0 "

#define F(name) name "_\\[j][; ]"
#define NATIVE "([^;]*[^];];|[^;]*[^j]];)*" /* any frames but a script's */
#define QUICKLY "--duration 0.6 -F 4000 "

/* In mixed mode. The program is ended. */
static const char *stacks_of(const char *options, pid_t pid)
{
	const char *stacks = folded(QUICKLY "--frames mixed %s -p %d", options, pid);

	shell("kill -KILL -%d", pid);
	return stacks;
}

static void assert_parts(const char *stacks, const char *const *patterns)
{
	for (; *patterns; patterns++)
		assert_between(stack_share(stacks, *patterns), 0.5, 95);
	assert_between(stack_share(stacks, "truncated|unknown]_"), 0, 5);
}

#define PARTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void assert_hottest_line(pid_t pid, const char *language, const char *extension)
{
	const char *line =
		shell("grep -n 'the hottest line' $PROGRAMS/orders.%s | cut -d : -f 1 | tr -d '\n'",
		      extension);
	json_t *json = report(QUICKLY "--frames mixed --sort dso,symbol,srcline -p %d", pid);
	const char *price = format("dso=\\[%s];symbol=[^;]*Shop[.#:]+price;", language);

	assert_between(
		percent(share(json, format("%s.*srcline=orders.%s:%s;", price, extension, line)),
			share(json, price)),
		40, 100);
}

static void assert_deep_stacks(const char *command)
{
	const char *stacks = stacks_of("-F 499", start("%s descend 600", command));
	const char *count =
		"awk '{ n = gsub(/descend_/, \"\") } n > most { most = n } END { print most }'";

	write_file("stacks", stacks);
	assert_int_equal(strtol(shell("%s stacks", count), NULL, 10), 601);
	stacks = stacks_of("-F 499 --max-stack 4000", start("%s descend 1500", command));
	write_file("stacks", stacks);
	assert_between(strtol(shell("%s stacks", count), NULL, 10), 1000, 1024);
	assert_string_equal(shell("grep descend_ stacks | grep -cv '^[^;]*;.truncated' || true"),
			    "0\n");
}

/*
 * heattop is stopped for a while, so that it takes some samples in long after their code has gone.
 */
static void assert_no_impossible_pairs(pid_t pid)
{
	pid_t profiler = launch(
		"$HEATTOP -F 5000 --frames mixed --format folded --every 0.3 -p %d >stacks", pid);

	await("grep -q 'host3.*run3.*work3' stacks");
	shell("kill -STOP %d && sleep 0.1 && kill -CONT %d", profiler, profiler);
	await("test $(grep -c 'host3.*run3.*work3_.j. ' stacks) -ge 6");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
	/* An interrupt can add the kernel's bpf_trace_run1 to any stack. */
	const char *stacks = shell("sed 's/;[^;]*_.k]//g' stacks");

	for (int plugin = 0; plugin < 4; plugin++) {
		assert_matches(stacks, format("host%d[^\n]*run%d", plugin, plugin));
		assert_lacks(stacks,
			     format("(host|run|items|Item|fail|work)%d[^\n]*"
				    "(host|run|items|Item|fail|work|[Pp]lugin|eval)[%s]",
				    plugin,
				    (const char *[]){ "123", "023", "013", "012" }[plugin]));
	}
	assert_lacks(stacks, "(work|fail)._\\[j][^\n]*(run|items|Item|work|fail)[0-3]");
	assert_lacks(stacks, "(host.|serve)_\\[j];[^;]*(items|work|fail)[0-3]");
}

static void test_python_functions_among_native_ones(void **state)
{
	need_script("python3");
	pid_t pid = start(PYTHON "serve");

	assert_hottest_line(pid, "python", "py");
	const char *stacks = stacks_of("", pid);

	assert_parts(stacks,
		     PARTS(F("<module>") F("main") ".*" F("Handle._run") NATIVE F("handle")
				   F("Shop.price") "$",
			   F("handle") F("Shop.pack") NATIVE "deflate;",
			   F("handle") F("sort") NATIVE "[_a-z]*qsort(_r)?;" NATIVE F("compare"),
			   F("handle") F("größe") F("inventory") F("stock")));
	assert_between(stack_share(stacks, "_PyEval_EvalFrameDefault"), 0, 2);
	assert_lacks(stacks, F("compare") "[^\n]*qsort|qsort[^\n]*" F("sort"));
}

static void test_python_threads_without_the_gil_and_forked_workers(void **state)
{
	need_script("python3");
	assert_parts(stacks_of("", start(PYTHON "threads")),
		     PARTS(F("work") F("spin") F("Shop.price"),
			   F("Thread.run") F("pack_forever") F("Shop.pack") NATIVE "deflate;"));
	const char *stacks = stacks_of("", start(PYTHON "fork"));

	assert_between(
		percent(stack_share(stacks, F("fork_workers") F("Shop.pack") NATIVE "deflate;"),
			stack_share(stacks, "deflate;")),
		60, 100);
}

static void test_python_deep_stacks(void **state)
{
	need_script("python3");
	assert_deep_stacks(PYTHON);
}

static void test_python_code_that_is_replaced_all_the_time(void **state)
{
	need_script("python3");
	assert_no_impossible_pairs(start("python3 $PROGRAMS/replace.py"));
}

static void test_python_trampolines_name_each_function_once(void **state)
{
	need_script("python3");
	skip_unless(!attempt("python3 -c 'import sys; sys.activate_stack_trampoline'").status,
		    "it needs Python 3.12 or later");
	pid_t pid = start("python3 -X perf $PROGRAMS/orders.py threads");
	const char *stacks = stacks_of("", pid);

	shell("rm /tmp/perf-%d.map", pid);
	assert_between(stack_share(stacks, ";py::spin:[^;]*;py::Shop.price:"), 20, 100);
	assert_between(stack_share(stacks, ";Shop.price_"), 0, 5);
}

/*
 * Each interpreter numbers its code objects from the start, and may get the addresses of the last.
 */
static void test_python_interpreters_that_come_and_go(void **state)
{
	need_script("python3");
	write_file(
		"host.py",
		"try: import _interpreters as module; run, kind = module.exec, ['legacy']\n"
		"except ImportError: import _xxsubinterpreters as module; run, kind = module.run_string, []\n"
		"print('ready', flush=True)\n"
		"for n in range(9999):\n"
		"    one = module.create(*kind)\n"
		"    run(one, 'def workN(): sum(range(400000))\\ndef runN(): workN()\\nrunN()'"
		".replace('N', str(n % 3)))\n"
		"    module.destroy(one)\n");
	const char *stacks = stacks_of("", start("python3 host.py"));

	for (int n = 0; n < 3; n++) {
		assert_matches(stacks, format(F("run%d") F("work%d"), n, n));
		assert_lacks(stacks, format(F("run%d") "work[^%d]", n, n));
	}
}

static void test_python_generator_that_is_thrown_into_keeps_its_root_or_says_so(void **state)
{
	need_script("python3");
	write_file("throw.py", "def inner():\n"
			       "    try: yield\n"
			       "    except KeyError:\n"
			       "        print('ready', flush=True)\n"
			       "        while True: pass\n"
			       "def outer(): yield from inner()\n"
			       "def main(): it = outer(); next(it); it.throw(KeyError)\n"
			       "main()\n");
	assert_between(stack_share(stacks_of("", start("python3 throw.py")),
				   "(truncated].*|" F("main") ")" F("outer") F("inner")),
		       90, 100);
}

static void assert_ruby_orders(const char *stacks)
{
	assert_parts(stacks,
		     PARTS(F("<main>") F("Object#handle") F("Store::Shop#price") "$",
			   F("Store::Shop.pack") F("Zlib::Deflate.deflate") NATIVE "deflate;",
			   F("Object#sort")
				   F("StringIO#each_line") "[^;]*(stringio|strio_)[^;]*;" NATIVE F(
					   "block in Object#sort") F("Object#compare"),
			   F("Object#handle") F("Store::Shop#größe") ".*" F("Integer#times")
				   F("block \\(2 levels\\) in Store::Shop#stock")));
}

static void test_ruby_methods_among_native_functions(void **state)
{
	need_script("ruby");
	pid_t pid = start(RUBY "serve");

	assert_hottest_line(pid, "ruby", "rb");
	assert_ruby_orders(stacks_of("", pid));
	assert_between(stack_share(stacks_of("", start(RUBY "threads")),
				   "^[^;]*;[^[].*" F("Object#(spin|pack_forever)")),
		       90, 100);
}

static void test_ruby_with_yjit(void **state)
{
	need_script("ruby");
	skip_unless(!attempt("ruby --yjit -v | grep -q YJIT").status, "this Ruby has no YJIT");
	pid_t pid = start("ruby --yjit --yjit-call-threshold=1 $PROGRAMS/orders.rb serve");

	assert_between(stack_share(folded(QUICKLY "-p %d", pid),
				   "^ruby;[^[].*" F("Store::Shop#price") ".*generated code"),
		       0.5, 100);
	assert_ruby_orders(stacks_of("", pid));
}

/* Its instructions reach far into the second part of the index of lines. */
static void test_ruby_line_in_a_long_method(void **state)
{
	need_script("ruby");
	shell("{ echo 'def long(n)'; seq -f 'n += %%g' 300; echo 'n = 1 while true'; echo end; "
	      "echo '$stdout.syswrite(\"ready\\n\"); long(0)'; } >long.rb");
	assert_between(share(report(QUICKLY "--frames mixed --sort symbol,srcline -p %d",
				    start("ruby long.rb")),
			     "symbol=Object#long;.*srcline=long.rb:302;"),
		       90, 100);
}

static void test_ruby_method_that_outlives_its_classes(void **state)
{
	need_script("ruby");
	write_file(
		"reload.rb",
		"class Base; def work = 30_000.times {}; end\n"
		"$stdout.syswrite(\"ready\\n\")\n"
		"(0..2).cycle do |n|\n"
		"  eval \"class K#{n} < Base; alias again work; end; def top#{n} = K#{n}.new.again\"\n"
		"  send(:\"top#{n}\"); Object.send(:remove_const, :\"K#{n}\"); GC.start\n"
		"end\n");
	const char *stacks = stacks_of("", start("ruby reload.rb"));

	for (int n = 0; n < 3; n++) {
		assert_matches(stacks, format(F("Object#top%d") F("(K%d|Base)#work"), n, n));
		assert_lacks(stacks, format(F("Object#top%d") "K[^%d]", n, n));
	}
}

static void test_ruby_deep_stacks(void **state)
{
	need_script("ruby");
	assert_deep_stacks(RUBY);
}

static void test_ruby_code_that_is_replaced_all_the_time(void **state)
{
	need_script("ruby");
	assert_no_impossible_pairs(start("ruby $PROGRAMS/replace.rb"));
}

#define STORE "Store\\\\"

static void assert_php_orders(const char *stacks)
{
	assert_parts(stacks,
		     PARTS(F("\\{main}") F(STORE "handle") F(STORE "Shop::price") "$",
			   F(STORE "Shop::pack") F("strcoll") "[^;]*strc",
			   F(STORE "sort") F("usort") F("[^;]*\\{closure[^;]*") F(STORE "compare"),
			   F(STORE "größe") F(STORE "inventory") F(STORE "stock")));
}

static void test_php_functions_among_native_ones(void **state)
{
	need_script("php");
	pid_t pid = start(PHP "serve");

	assert_hottest_line(pid, "php", "php");
	assert_php_orders(stacks_of("", pid));
}

/* Some builds have it built in, and others load it only when they are told to. */
static const char *php_with_opcache(void)
{
	return attempt("php -m | grep -q OPcache").status
		       ? "php -d zend_extension=opcache " WITH_OPCACHE
		       : "php " WITH_OPCACHE;
}

static void test_php_with_its_jit(void **state)
{
	need_script("php");
	skip_unless(!attempt("%s -m | grep -q OPcache", php_with_opcache()).status,
		    "this PHP has no opcache");
	pid_t pid = start("%s -d opcache.jit=tracing -d opcache.jit_buffer_size=8M "
			  "$PROGRAMS/orders.php serve",
			  php_with_opcache());

	assert_between(
		stack_share(folded(QUICKLY "-p %d", pid),
			    "zend_execute;.*" F("Shop::price") "execute_ex;\\(generated code"),
		0.5, 100);
	assert_php_orders(stacks_of("", pid));
}

static void test_php_through_a_compiled_regular_expression(void **state)
{
	need_script("php");
	skip_unless(!attempt("php -r 'exit((int) !PCRE_JIT_SUPPORT);'").status,
		    "this PHP has no such JIT");
	write_file("match.php", "<?php echo \"ready\\n\"; $text = str_repeat('order ', 200);\n"
				"while (true) preg_match('/(\\w+ )*paid|\\d/', $text);");
	assert_between(stack_share(folded(QUICKLY "-p %d", start("php match.php")),
				   "^php;[^[].*" F("\\{main}") ".*;\\(regular expression"),
		       60, 100);
}

static void test_php_frames_are_not_given_to_an_extensions_thread(void **state)
{
	need_script("php");
	write_file("thread.c",
		   "#include <pthread.h>\n"
		   "void *background(void *unused) { for (;;); }\n"
		   "__attribute__((constructor)) void begin(void)\n"
		   "{ pthread_t thread; pthread_create(&thread, 0, background, 0); }\n");
	shell("gcc -shared -fPIC -pthread thread.c -o thread.so");
	const char *stacks = stacks_of("", start("env LD_PRELOAD=./thread.so " PHP "descend 0"));

	assert_parts(stacks, PARTS(";background;", F(STORE "Shop::price")));
	assert_lacks(stacks, "_\\[j][^\n]*;background");
}

static void test_a_jvm_keeps_its_frames_beside_an_interpreter(void **state)
{
	need_bpf();
	need_x86_64();
	need_built_in_disassembler();
	skip_without("java");
	const char *library =
		attempt("ls /usr/lib/*/libpython3.*.so.1.0 | head -n 1 | tr -d '\n'").out;

	skip_unless(*library, "it needs libpython");
	write_file("Host.java",
		   "public class Host { static volatile long sink;\n"
		   "public static void main(String[] library) { System.load(library[0]);\n"
		   "System.out.println(\"ready\"); for (;;) sink++; } }\n");
	assert_matches(stacks_of("", start("java -Xint Host.java %s", library)), F("Host.main"));
}

static void test_php_deep_stacks(void **state)
{
	need_script("php");
	assert_deep_stacks(PHP);
}

static void test_php_code_that_is_replaced_at_each_request(void **state)
{
	need_script("php");
	pid_t server =
		launch("php -d opcache.enable=0 -q -S 127.0.0.1:0 $PROGRAMS/replace.php 2>told");

	await("grep -q 'http://127.0.0.1:[1-9]' told");
	launch("php -r 'while (true) file_get_contents($argv[1]);' $(grep -o 'http://[0-9.:]*' told)");
	assert_no_impossible_pairs(server);
}

/* The workers get opcache's shared memory without its page tables. */
static void test_php_workers_that_share_their_code(void **state)
{
	need_script("php");
	skip_unless(!attempt("%s -m | grep -q OPcache", php_with_opcache()).status,
		    "this PHP has no opcache");
	write_file("library.php", "<?php function count_up() { for ($i = 0; $i < 1e6; $i++); }");
	write_file("preload.php", "<?php opcache_compile_file('library.php');");
	write_file("page.php", "<?php count_up();");
	pid_t server = launch("env PHP_CLI_SERVER_WORKERS=2 %s -d opcache.preload=preload.php "
			      "-d opcache.preload_user=root -q -S 127.0.0.1:0 page.php 2>told",
			      php_with_opcache());

	await("grep -q 'http://127.0.0.1:[1-9]' told");
	launch("php -r 'while (true) file_get_contents($argv[1]);' $(grep -om 1 'http://[0-9.:]*' told)");
	pid_t profiler = launch("$HEATTOP --frames mixed --format folded --every 0.3 "
				"-p %d,$(pgrep -d , -P %d) >stacks",
				server, server);

	await("grep -q '{main}_.j.;count_up_.j. ' stacks");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_each_mode_of_frames_on_the_screen(void **state)
{
	need_script("python3");
	need_screen();
	screen_open(80, 24, "$HEATTOP -p %d", start(PYTHON "descend 0"));
	shows("\\[python] +\\[j] Shop.price", NULL);
	press("a");
	shows("[0-9]%.*total \\+= i \\* i", NULL);
	press("Escape");
	shows("1 Functions", "total");
	press("x");
	shows("\\[.] _PyEval_EvalFrameDefault", NULL);
	press("x");
	shows("_PyEval_EvalFrameDefault", "Shop.price");
}

static void test_waits_have_the_frames_of_scripts(void **state)
{
	need_script("python3");
	need_x86_64();
	const char *stacks = stacks_of("--off-cpu", start(PYTHON "wait"));

	assert_between(stack_share(stacks, F("main") F("nap") ".*schedule_\\[k]"), 20, 80);
	assert_between(stack_share(stacks, F("Thread.run") F("hibernate") ".*asleep before"), 20,
		       80);
}

static void test_interpreters_that_start_later_in_containers(void **state)
{
	need_script("ruby");
	need_script("php");
	need_containers();
	make_pid_namespace();
	pid_t profiler =
		launch("$INSIDE $HEATTOP -a -e cpu-clock --format folded --every 0.3 >stacks");

	await("test -e stacks");
	start("$INSIDE unshare -pf --kill-child --mount-proc " RUBY "descend 0");
	start("$INSIDE unshare -pf --kill-child --mount-proc " PHP "descend 0");
	await("grep -q 'Object#spin_.j.;Store::Shop#price' stacks && grep -q 'Shop::price' stacks");
	shell("kill %d", child_of(profiler));
	assert_int_equal(await_exit(profiler), 0);
}

static void test_the_figures_are_those_of_a_native_profile(void **state)
{
	need_script("php");
	const char *command =
		"-- php -r 'function spin() { do $used = getrusage(); "
		"while ($used[\"ru_utime.tv_sec\"] + $used[\"ru_utime.tv_usec\"] / 1e6 + "
		"$used[\"ru_stime.tv_sec\"] + $used[\"ru_stime.tv_usec\"] / 1e6 < 1); } spin();'";
	json_t *json = report("--duration 20 --frames mixed --sort language %s", command);

	assert_between(cpu_seconds_in(json), 0.8, 1.3);
	assert_between(share(json, "language=php;"), 2, 100);
	assert_int_equal(number_in(json, "lost"), 0);
}

static void test_a_notice_tells_of_interpreters_that_end_too_soon(void **state)
{
	need_script("php");
	launch("sh -c 'echo $$ >shell; while :; do php -n -r \"for (\\$i = 0; \\$i < 3e6; \\$i++);\"; done'");
	await("test -s shell");
	pid_t profiler = launch("$HEATTOP -g --format json --every 0.5 -p $(cat shell),%d >reports",
				start(PHP "wait"));

	await("grep -q 'samples of scripts have only native frames' reports");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_samples_that_find_no_room_are_counted_as_lost(void **state)
{
	need_script("php");
	pid_t pid = start(PHP "descend 0");
	pid_t profiler =
		launch("$HEATTOP -g -m 128K --format json --every 0.2 -p %d >reports", pid);

	await("test -s reports");
	shell("kill -STOP %d && sleep 0.3 && kill -CONT %d", profiler, profiler);
	await("grep -q '\"lost\": [1-9]' reports");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_bpf_is_loaded_only_for_a_script_and_goes_with_heattop(void **state)
{
	const char *programs = "cat /proc/%d/fdinfo/* 2>/dev/null | sed -n 's/^prog_id:\t//p'";

	need_script("php");
	build("shares", "shares", "");
	pid_t pid = start(PHP "descend 0");
	pid_t others[] = {
		launch("$HEATTOP --format folded --every 0.2 -p %d >native", start("./shares")),
		launch("$HEATTOP --no-runtimes --format folded --every 0.2 -p %d >refused", pid),
	};
	pid_t profiler = launch("$HEATTOP --format folded --every 0.2 -p %d >script", pid);

	await("test -s native && test -s refused && grep -q price script");
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_string_equal(shell("%s", format(programs, others[i])), "");
	assert_lacks(shell("cat refused"), "price");
	uint32_t id = (uint32_t)strtoul(shell("%s", format(programs, profiler)), NULL, 10);

	assert_true(bpf_program_exists(id));
	shell("kill -KILL %d", profiler);
	for (uint64_t end = clock_now() + 30 * SECOND; bpf_program_exists(id); usleep(10000))
		assert_true(clock_now() < end);
}

static void test_without_the_privilege_a_notice_says_what_it_takes(void **state)
{
	need_script("php");
	need_nobody();
	skip_unless(!attempt(AS_NOBODY "php -v").status, "only root may run this php");
	shell("cp $PROGRAMS/orders.php .");
	json_t *json =
		parse_report(shell(AS_NOBODY "./heattop -g --duration 0.5 --format json -p %d",
				   start(AS_NOBODY "php orders.php descend 0")));

	assert_matches(notices_of(json), "frames of PHP in php .* native ones: .*root");
	assert_between(share(json, "dso=php[^;]*;"), 50, 100);
	assert_matches(shell(AS_NOBODY "./heattop --check"), "Python, Ruby and PHP +no: .*root");
	assert_matches(shell("$HEATTOP --check"), "Python, Ruby and PHP +yes");
}

static void test_an_unknown_version_has_native_frames_and_a_notice(void **state)
{
	static const struct {
		const char *source, *notice;
	} fakes[] = {
		{ "void Py_Initialize(void) {} char _PyRuntime[4096]; long Py_Version = 0x036300f0;",
		  "CPython .* version 3.99" },
		{ "void rb_iseq_eval(void) {} char ruby_version[] = \"2.7.8\";",
		  "Ruby .* version 2.7.8" },
		{ "void *core[12] = { (void *)(7L << 32), [11] = \"7.4.33\" }, *items[] = { core }, "
		  "*module_registry[4] = { 0, 0, items, (void *)1 }, *zend_execute_ex;",
		  "PHP .* version 7.4.33" },
	};

	need_x86_64();
	for (size_t i = 0; i < COUNT_OF(fakes); i++) {
		write_file("fake.c", fakes[i].source);
		build("shares", "shares", "fake.c -rdynamic");
		pid_t pid = start("./shares");
		json_t *json = report("-g --duration 0.3 -p %d", pid);

		shell("kill -KILL %d", pid);
		assert_between(share(json, "dso=shares;"), 50, 100);
		assert_matches(notices_of(json), fakes[i].notice);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_python_functions_among_native_ones),
		TEST(test_python_threads_without_the_gil_and_forked_workers),
		TEST(test_python_deep_stacks),
		TEST(test_python_code_that_is_replaced_all_the_time),
		TEST(test_python_trampolines_name_each_function_once),
		TEST(test_python_interpreters_that_come_and_go),
		TEST(test_python_generator_that_is_thrown_into_keeps_its_root_or_says_so),
		TEST(test_ruby_methods_among_native_functions),
		TEST(test_ruby_with_yjit),
		TEST(test_ruby_line_in_a_long_method),
		TEST(test_ruby_method_that_outlives_its_classes),
		TEST(test_ruby_deep_stacks),
		TEST(test_ruby_code_that_is_replaced_all_the_time),
		TEST(test_php_functions_among_native_ones),
		TEST(test_php_with_its_jit),
		TEST(test_php_through_a_compiled_regular_expression),
		TEST(test_php_frames_are_not_given_to_an_extensions_thread),
		TEST(test_a_jvm_keeps_its_frames_beside_an_interpreter),
		TEST(test_php_deep_stacks),
		TEST(test_php_code_that_is_replaced_at_each_request),
		TEST(test_php_workers_that_share_their_code),
		TEST(test_each_mode_of_frames_on_the_screen),
		TEST(test_waits_have_the_frames_of_scripts),
		TEST(test_interpreters_that_start_later_in_containers),
		TEST(test_the_figures_are_those_of_a_native_profile),
		TEST(test_a_notice_tells_of_interpreters_that_end_too_soon),
		TEST(test_samples_that_find_no_room_are_counted_as_lost),
		TEST(test_bpf_is_loaded_only_for_a_script_and_goes_with_heattop),
		TEST(test_without_the_privilege_a_notice_says_what_it_takes),
		TEST(test_an_unknown_version_has_native_frames_and_a_notice),
	};

	return RUN_TESTS(tests);
}
