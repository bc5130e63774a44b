/* Listings of real programs. */
#include "tests/support/screen.h"

#define need_annotation()                     \
	do {                                  \
		need_x86_64();                \
		need_built_in_disassembler(); \
	} while (0)

#define HOT_LINE "work.h:[0-9]+ in spin +value = value \\* value \\+ 7;"

/* From a copy of the source, in ./src. */
static void build_shares(const char *flags)
{
	shell("mkdir -p src && cp $PROGRAMS/shares.c $PROGRAMS/work.h src && gcc -O2 src/shares.c -o shares %s",
	      flags);
}

static const char *listing(const char *symbol, const char *options, pid_t pid)
{
	return shell("$HEATTOP -e cpu-clock --duration 0.5 --annotate '%s' %s -p %d", symbol,
		     options, pid);
}

static void test_instructions_with_their_source(void **state)
{
	static const char *const versions[] = { "-gdwarf-4", "-gdwarf-5" };

	need_annotation();
	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		shell("rm -f shares");
		build_shares(versions[i]);
		const char *text = listing("half", "", start("./shares"));

		assert_matches(text, "100.00% +half  \\(shares\\)");
		assert_matches(text, HOT_LINE "\n.*\\|> +[0-9a-f]+:  imul +%e.., %e..");
		assert_lacks(text, "# ! ([^S]|S[^t])"); /* any notice but that of steal time */
	}
	assert_matches(listing("half", "-M intel", start("./shares")), "imul +e.., e..");
}

static void test_shares_and_lines_in_json(void **state)
{
	need_annotation();
	build_shares("-g -no-pie");
	json_t *json = report("-g --annotate third --sort srcline -p %d", start("./shares")), *line;
	json_t *function = json_array_get(json_object_get(json, "annotations"), 0);
	double self = 0;
	size_t index;

	json_array_foreach(json_object_get(function, "instructions"), index, line)
	{
		self += number_in(line, "self");
		assert_string_equal(format("%s:%.0f\n",
					   json_string_value(json_object_get(line, "file")),
					   number_in(line, "line")),
				    shell("addr2line -e shares %s | cut -d ' ' -f 1",
					  json_string_value(json_object_get(line, "address"))));
	}
	assert_between(self, 99.9, 100.1);
	assert_between(share(json, "srcline=work.h:(19|20|21);srcline_path=/.*/src/work.h:"), 90,
		       100);
}

static void test_a_call_shows_the_time_beneath_it(void **state)
{
	need_annotation();
	build_shares("-g");
	const char *text = listing("main", "-g", start("./shares"));

	assert_matches(text, " [3-6][0-9]\\...% .* call .* <half>");
	assert_matches(text, " [12]?[0-9]\\...% .* call .* <sixth>");
	assert_matches(text, "call .* <strtol@plt>");
}

static void test_stripped_deleted_and_vdso_code(void **state)
{
	need_annotation();
	build_shares("");
	const char *name =
		format("shares+0x%llx", strtoull(shell("nm shares | grep ' half'"), NULL, 16));

	shell("strip shares");
	pid_t pid = start("./shares");

	shell("rm shares");
	assert_matches(listing(name, "", pid), "no DWARF(.*\n)*.*imul");
	assert_matches(listing("half", "", pid), "No function named half has samples");
	build("stacks", "stacks", "");
	pid = start("./stacks vdso");
	json_t *top =
		json_array_get(json_object_get(report("--dsos [vdso] -p %d", pid), "rows"), 0);

	assert_matches(listing(json_string_value(json_object_get(top, "symbol")), "", pid),
		       "\\(\\[vdso]\\)(.*\n)*.*:  mov");
}

static void test_generated_code(void **state)
{
	need_annotation();
	skip_without("node");
	write_file(
		"hot.js",
		"function grind(n) { let v = 3; for (let i = 0; i < n; i++) v = Math.imul(v, v) + 7 | 0; return v; }\nconsole.log('ready'); for (let i = 0; i != process.argv[2]; i++) grind(1e6);\n");
	pid_t pid = start("node --no-turbo-inlining --perf-basic-prof hot.js");

	await("$HEATTOP --duration 0.2 -E 1 -p %d | grep -q '\\*grind'", pid);
	json_t *top =
		json_array_get(json_object_get(report("--duration 0.3 -p %d", pid), "rows"), 0);
	const char *name = json_string_value(json_object_get(top, "symbol"));

	assert_matches(listing(name, "", pid), "imul");
	/* With a jitdump file, the process need not outlive the run. */
	assert_matches(
		shell("$HEATTOP --annotate '%s' --format text -- node --no-turbo-inlining --perf-prof hot.js 500",
		      name),
		"imul");
	assert_lacks(folded("-- node --no-turbo-inlining --perf-prof hot.js 500"), ";grind_\\[j] ");
}

static void test_source_that_moved_changed_or_is_missing(void **state)
{
	need_annotation();
	build_shares("-g");
	pid_t pid = start("./shares");

	shell("mkdir moved && mv src moved");
	assert_matches(listing("half", "", pid),
		       "src/work.h is not there.*--prefix(.*\n)*.*work.h:[0-9]+ in spin\n.*imul");
	assert_matches(listing("half", "--prefix moved --prefix-strip 2", pid), HOT_LINE);
	shell("mv moved/src . && sed -i 's/$/\\r/' src/work.h && touch -d tomorrow src/work.h");
	assert_matches(listing("half", "", pid),
		       "work.h is newer than shares(.*\n)*.*" HOT_LINE "$");
}

static void test_root_shows_no_source_that_the_programs_user_cannot_read(void **state)
{
	need_annotation();
	need_root();
	build_shares("-g");
	pid_t pid = start(AS_NOBODY "./shares");

	assert_matches(listing("half", "", pid), HOT_LINE);
	shell("chmod 640 src/work.h");
	const char *text = listing("half", "", pid);

	assert_matches(text,
		       "work.h is not shown, because the program's user, nobody, may not read it");
	assert_lacks(text, "value = value");
	assert_lacks(shell("$HEATTOP --annotate half --format text -- " AS_NOBODY "./shares 3000"),
		     "value = value");
}

static void test_source_in_a_container(void **state)
{
	need_annotation();
	skip_unless(may_unshare(), "it needs mount namespaces");
	shell("mkdir box");
	pid_t pid = start(
		"unshare -m sh -c 'mount -t tmpfs none box && cd box && cp $PROGRAMS/shares.c $PROGRAMS/work.h . && gcc -g -O2 shares.c && exec ./a.out'");

	write_file("box/work.h", "another file\n");
	assert_matches(listing("half", "", pid), HOT_LINE);
}

static void test_source_from_debuginfod(void **state)
{
	need_annotation();
	skip_without("debuginfod");
	skip_without("ip");
	skip_unless(may_unshare(), "it needs namespaces");
	build_shares("-g");
	shell("mkdir served && mv shares served && strip served/shares -o shares");
	/* The server reads the source where it was built, which the program does not see. */
	pid_t pid = start("unshare -m sh -c 'mount -t tmpfs none src && exec ./shares'");
	const char *client = debuginfod_client("served src");

	await("%s --duration 0.3 --annotate half -p %d | grep -qE '%s'", client, pid, HOT_LINE);
}

static void test_the_kernel_is_shown_or_the_reason_given(void **state)
{
	need_annotation();
	need_root();
	pid_t pid = launch("dd if=/dev/urandom of=/dev/null");
	json_t *top =
		json_array_get(json_object_get(report("--duration 0.3 -U -p %d", pid), "rows"), 0);

	assert_matches(listing(json_string_value(json_object_get(top, "symbol")), "", pid),
		       "[0-9a-f]{16}:  [a-z]+|/proc/kcore cannot be read .*-k|begin and end");
}

static void test_on_the_screen(void **state)
{
	need_annotation();
	need_screen();
	build_shares("-g");
	screen_open(130, 40, "$HEATTOP -d 0.25 -p %d", start("./shares"));
	shows("[0-9]{4} samples(.*\n)*.*half\n.*third\n.*sixth", NULL);
	press("a");
	shows("^all › half\n +Self +Beneath +of its [0-9]+ samples(.*\n)*.*value \\* value.*work.h:[0-9]+ in spin\n.*┊.*imul",
	      NULL);
	press("/ jnz Enter");
	shows("┌→.*imul(.*\n)*.*└.*↑ jnz", NULL);
	press("Enter");
	shows("^all › half › [0-9a-f]+$", NULL);
	press("Escape");
	shows("^all › half$", NULL);
	press("s");
	shows("% +value = value", "imul");
	press("s");
	shows("imul", "value = value");
	press("P C-u saved.txt Enter");
	await("grep -q imul saved.txt");

	press("s Escape");
	shows("third", NULL);
	press("s End Up Up Up Enter");
	shows("Source line\n(.*\n)*.*half +work.h:[0-9]+", NULL);
}

static void test_following_a_call_and_visiting_hot_lines(void **state)
{
	need_annotation();
	need_screen();
	build_shares("-g");
	screen_open(130, 60, "$HEATTOP -d 0.25 --annotate main -p %d", start("./shares"));
	shows("[0-9]{4} samples(.*\n)*.*call .*<half>", NULL);
	press("H Tab Enter");
	shows("^all › main › third$(.*\n)*.*imul", NULL);
	press("Escape");
	shows("^all › main$", NULL);
	press("BTab Enter");
	shows("^all › main › half$", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_instructions_with_their_source),
		TEST(test_shares_and_lines_in_json),
		TEST(test_a_call_shows_the_time_beneath_it),
		TEST(test_stripped_deleted_and_vdso_code),
		TEST(test_generated_code),
		TEST(test_source_that_moved_changed_or_is_missing),
		TEST(test_root_shows_no_source_that_the_programs_user_cannot_read),
		TEST(test_source_in_a_container),
		TEST(test_source_from_debuginfod),
		TEST(test_the_kernel_is_shown_or_the_reason_given),
		TEST(test_on_the_screen),
		TEST(test_following_a_call_and_visiting_hot_lines),
	};

	return RUN_TESTS(tests);
}
