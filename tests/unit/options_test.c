#include "tests/support/support.h"

#include "cli/option_table.h"
#include "cli/parse_options.h"
#include "cli/resolve_options.h"

static struct options options;

static uint64_t ten_past_eleven_at_night(void)
{
	return UINT64_C(1772323200) * SECOND - 50 * MINUTE + 30 * SECOND;
}

/* The arguments are separated by |. Returns the error, or "". */
static const char *parse(const char *line, bool on_terminal)
{
	static const struct host host = { "proc", "sys", .wall_time = ten_past_eleven_at_night };
	static char *arguments[32] = { "heattop" };
	struct error error;
	int count = 1;

	options_deinit(&options);
	for (char *rest = *line ? (char *)format("%s", line) : NULL; rest;)
		arguments[count++] = strsep(&rest, "|");
	arguments[count] = NULL;
	if (options_parse(&options, &host, "config", count, arguments, &error) &&
	    options_resolve(&options, on_terminal, &error))
		return "";
	return format("%d %s", error.usage ? 2 : 1, error.message);
}

static void expect_accepted(const char *line, bool on_terminal)
{
	assert_string_equal(parse(line, on_terminal), "");
}

static void test_what_is_shown_follows_from_the_options_and_the_terminal(void **state)
{
	static const struct {
		const char *line;
		bool on_terminal;
		enum activity activity;
		enum stack_method stacks;
	} cases[] = {
		{ "", true, ACTIVITY_SCREEN, STACKS_AUTO },
		{ "", false, ACTIVITY_FRAMES, STACKS_NONE },
		{ "--call-graph|none", true, ACTIVITY_SCREEN, STACKS_NONE },
		{ "--stdio|-g", true, ACTIVITY_FRAMES, STACKS_AUTO },
		{ "--duration|2", false, ACTIVITY_REPORT, STACKS_NONE },
		{ "--format|JSON", true, ACTIVITY_REPORT, STACKS_NONE },
		{ "-o|x.folded", true, ACTIVITY_REPORT, STACKS_AUTO },
		{ "--to|3|--call-graph|fp", true, ACTIVITY_REPORT, STACKS_FRAME_POINTER },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		expect_accepted(cases[i].line, cases[i].on_terminal);
		assert_int_equal(options.activity, cases[i].activity);
		assert_int_equal(options.engine.sampling.stacks, cases[i].stacks);
	}
}

static void test_a_live_run_waits_for_a_time_of_day_but_has_no_past(void **state)
{
	const struct query *query = &options.query;

	setenv("TZ", "UTC0", true);
	tzset();
	expect_accepted("--from|23:50|--to|00:10", true);
	assert_int_equal(options.activity, ACTIVITY_REPORT);
	assert_int_equal(query->window.from, 39 * MINUTE + 30 * SECOND);
	assert_int_equal(options.engine.duration, query->window.from + 20 * MINUTE);
	expect_accepted("--baseline-to|23:11|--to|90", true);
	assert_true(query->baseline.to == 30 * SECOND && query->window.from == 30 * SECOND);
	expect_accepted("--from|23:10", true);
	assert_true(options.activity == ACTIVITY_REPORT && !query->window.from);
	assert_matches(parse("--from|22:00", true),
		       "^1 '22:00' .* 23:10:30 now. A live run has no past");
	assert_matches(parse("--to|10m ago", true), "no past");
	assert_matches(parse("--from|23:50|--to|23:40", true), "must end after it begins");
	assert_matches(parse("--from|23:5", true), "^2 --from takes .* 03:12");
	assert_matches(parse("-i|-|--from|23:50", true), "does not tell the time of day");
}

static void test_the_mode_of_frames_follows_the_output_unless_it_is_given(void **state)
{
	static const struct {
		const char *line;
		enum frame_mode mode;
		enum stack_method stacks;
	} cases[] = {
		{ "", MODE_MIXED, STACKS_AUTO },
		{ "-o|x.html", MODE_MIXED, STACKS_AUTO },
		{ "-o|x.folded", MODE_ALL, STACKS_AUTO },
		{ "--stdio", MODE_ALL, STACKS_NONE },
		{ "--frames|all", MODE_ALL, STACKS_AUTO },
		{ "--stdio|--frames|Mixed", MODE_MIXED, STACKS_AUTO },
		{ "--stdio|--frames|native", MODE_NATIVE, STACKS_NONE },
		{ "--frames|mixed|--call-graph|none", MODE_MIXED, STACKS_NONE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		expect_accepted(cases[i].line, true);
		assert_int_equal(options.query.frames, cases[i].mode);
		assert_int_equal(options.engine.sampling.stacks, cases[i].stacks);
	}
	assert_matches(parse("--frames|java", true), "^2 --frames is mixed, all or native");
	write_file("config", "frames = native\nno-runtimes\ndotnet_attach = yes\n");
	expect_accepted("", true);
	assert_true(options.query.frames == MODE_NATIVE && options.engine.symbols.no_runtimes &&
		    options.engine.symbols.dotnet_attach && !options.engine.symbols.jvm_attach);
}

static void test_lists_of_processes(void **state)
{
	static const char *const lines[] = { "-p|1,2",        "-p|1, 2",     "-p|1 2",
					     "-p|1,|2",       "-p|1|-p|2,1", "--pid=1\n2",
					     "-p|1,my server" };

	write_file("proc/2/comm", "my server\n");
	write_file("proc/2/status", "Name:\tx\nState:\tS\n");
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		expect_accepted(lines[i], true);
		assert_int_equal(options.engine.sampling.scope.ids.count, 2);
		assert_memory_equal(options.engine.sampling.scope.ids.items, ((int[]){ 1, 2 }),
				    2 * sizeof(int));
	}
}

static void test_perfs_spellings(void **state)
{
	expect_accepted(
		"-ns|pid,sym|--call-graph|graph,0.25,callee,function|--call-graph|dwarf,4096|-m|3|-u|54321|--stdio|--|ls|-l",
		true);
	assert_true(options.columns.samples && options.query.keys.keys[0] == KEY_TID &&
		    options.query.keys.keys[1] == KEY_SYMBOL);
	assert_true(options.query.least_chain_percent == 0.25 &&
		    options.query.chains == CHAINS_OF_CALLERS);
	assert_int_equal(options.engine.sampling.stack_copy, 4096);
	assert_int_equal(options.engine.sampling.ring_size, 4 * sysconf(_SC_PAGESIZE));
	assert_int_equal(options.engine.sampling.scope.uid, 54321);
	assert_string_equal(options.command[1], "-l");
}

static void test_a_file_of_names_as_an_editor_saves_it(void **state)
{
	write_file("names", BYTE_ORDER_MARK "first\r\n\r\n  pair<a, b>::second \r\n");
	expect_accepted("--symbols|file://names", true);
	assert_int_equal(options.symbols.count, 2);
	assert_string_equal(options.symbols.items[0], "first");
	assert_string_equal(options.symbols.items[1], "pair<a, b>::second");
}

static void test_slices_end_where_windows_do(void **state)
{
	expect_accepted("-d|0.25|--window|1.5", true);
	assert_int_equal(options.engine.history.tick, SECOND / 4);
	expect_accepted("--baseline-from|1|--from|3|--to|5", true);
	assert_int_equal(options.query.baseline.to, 3 * SECOND);
	assert_int_equal(options.engine.duration, 5 * SECOND);
}

static void test_every_flag_of_perf_top_works_or_names_the_alternative(void **state)
{
	skip_without("perf");
	/* "--name|1" for each. */
	char *rest =
		(char *)attempt(
			"perf top -h 2>&1 | sed -nE 's/^    (-., |    )(--[a-z_-]+)( <)?.*/\\2\\3/p' | sed 's/ </|1/'")
			.out;
	size_t count = 0;

	for (const char *line; (line = strsep(&rest, "\n")) && *line; count++) {
		const char *verdict = parse(line, true);

		assert_lacks(
			verdict,
			"unknown option|ambiguous|is no option|to sample process|needs a value");
		if (strstr(verdict, "not supported"))
			assert_matches(verdict,
				       "^2 perf's --[a-z-]+ is not supported: .*(-g|nm|--from)");
	}
	assert_between(count, 50, 200);
	assert_matches(parse("-nb", true), "branch-any is not supported");
	assert_matches(parse("-i|-p|1", true), "write --no-inherit");
	expect_accepted("-ns|comm,dso|--force|--objdump|x|--tui", true);
	assert_true(options.columns.samples && options.query.keys.count == 2);
}

static void test_a_misspelt_word_gets_the_nearest(void **state)
{
	assert_matches(parse("--hierachy", true), "did you mean --hierarchy\\?");
	assert_matches(parse("--durration=3", true), "did you mean --duration\\?");
	assert_matches(parse("--guestm|x", true), "did you mean --guestmount or --guestmodules\\?");
	assert_matches(parse("--zzzzzz", true), "see heattop --help");
	assert_matches(parse("-s|dso,symbl", true), "did you mean symbol\\?");
	assert_matches(parse("-e|cache-mises", true), "did you mean cache-misses\\?");
	assert_matches(parse("--fields|overheat", true), "did you mean overhead\\?");
}

static void test_a_config_file_as_people_write_it(void **state)
{
	static const char *const files[] = {
		"sort = comm,dso\ndelay = 0.5\nidle\nno-inline\nsymbols = a#b\n",
		BYTE_ORDER_MARK
		"# mine\r\n[heattop]\r\n\r\n  Sort=\"comm, dso\"  # why\r\nDELAY: 0,5 ; half\r\nidle = Yes\r\ninline = off\r\nsymbols 'a#b'",
		"--sort comm,dso\r--delay=500ms\r--idle # too\rno_inline\rzero = false\rsymbols\ta#b\r",
	};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		write_file("config", files[i]);
		expect_accepted("", true);
		assert_true(options.query.keys.count == 2 &&
			    options.query.keys.keys[0] == KEY_COMM);
		assert_int_equal(options.delay, SECOND / 2);
		assert_true(options.query.filter.show_idle && !options.query.inlines &&
			    !options.zero);
		assert_string_equal(options.symbols.items[0], "a#b");
	}
}

static void test_the_command_line_overrides_the_config_file(void **state)
{
	write_file("config",
		   "sort = comm,dso\nfreq = 99\nuid = 0\nevent = faults\nhide_kernel_symbols\n");
	expect_accepted("-s|sym|-c|5|-p|1|-U", true);
	assert_true(options.query.keys.count == 1 && !options.engine.sampling.frequency &&
		    !options.query.filter.hide_kernel);
	assert_int_equal(options.engine.sampling.events.count, 1);
	expect_accepted("-i|perf.data", true);
	expect_accepted("--no-config", true);
	assert_int_equal(options.engine.sampling.frequency, 0);
}

static const char *summarise_options(void)
{
	static const char *const activities[] = { "screen", "frames", "report" };
	static const char *const formats[] = { "text", "json", "folded", "pprof", "html" };
	static const char *const stacks[] = { [STACKS_NONE] = "none",
					      [STACKS_FRAME_POINTER] = "fp",
					      [STACKS_DWARF] = "dwarf",
					      [STACKS_AUTO] = "auto" };

	return format("%s %s >%s stacks=%s totals=%d every=%g window=%g duration=%g;",
		      activities[options.activity], formats[options.format],
		      options.output ? options.output : "-", stacks[options.engine.sampling.stacks],
		      options.query.totals, to_seconds(options.every), to_seconds(options.window),
		      to_seconds(options.engine.duration));
}

static void test_no_line_of_the_config_file_defeats_another_typed_option(void **state)
{
	static const struct {
		const char *config, *typed, *outcome;
	} cases[] = {
		{ "call-graph = none", "-g", "stacks=auto" },
		{ "call-graph = None", "--children", "stacks=auto totals=1" },
		{ "call-graph = none", "-o|x.html", "stacks=auto" },
		{ "call-graph = none", "--format|folded", "stacks=auto" },
		{ "call-graph = none", "--ignore-callees|x", "stacks=auto" },
		{ "call-graph = none", "--frames|mixed", "stacks=auto" },
		{ "call-graph = none", "-n", "stacks=none" },
		{ "call-graph = fp", "-g", "stacks=fp" },
		{ "children", "--call-graph|none", "stacks=none" },
		{ "no-children", "--fields|total", "totals=1" },
		{ "no-children", "-g", "totals=0" },
		{ "format = json", "-o|x.html", "html >x.html" },
		{ "format = json", "-o|x.txt", "text >x.txt" },
		{ "format = json", "-o|x.out", "json >x.out" },
		{ "format = json", "--stdio", "frames text >-" },
		{ "format = json\noutput = x.json", "--tui", "screen" },
		{ "stdio", "--tui", "screen" },
		{ "output = x.json", "--stdio", "frames text >-" },
		{ "output = x.json", "--format|folded", "folded >-" },
		{ "output = x.json", "--format|json", "json >x.json" },
		{ "output = x.json", "-o|-", "text >-" },
		{ "output = x.html", "--annotate|main", "screen" },
		{ "format = folded", "--baseline-to|2", "report text" },
		{ "annotate = main", "-o|x.folded", "folded" },
		{ "every = 5", "--to|3", "every=0 " },
		{ "every = 5", "-o|x.html", "every=0 " },
		{ "every = 5", "-o|x-%s.html", "every=5 " },
		{ "from = 5", "--every|2", "every=2 " },
		{ "format = html", "--every|2", "text .*every=2 " },
		{ "zero", "--window|30", "window=30 " },
		{ "duration = 2", "--to|5", "duration=5;" },
		{ "duration = 60", "--from|10", "duration=60;" },
		{ "from = 5", "--duration|2", "screen .*duration=2;" },
		{ "to = 5", "--from|8", "duration=0;" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_file("config", cases[i].config);
		const char *problem = parse(cases[i].typed, true);

		assert_matches(format("%s against %s: %s", cases[i].config, cases[i].typed,
				      *problem ? problem : summarise_options()),
			       format(": .*%s", cases[i].outcome));
		assert_string_equal(problem, "");
	}
	write_file("config", "format = json");
	assert_matches(parse("-o|x.csv", true), "^2 .*x.csv");
}

static void test_a_mistake_in_the_config_file_has_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "idle\r\n\r\ndealy = 2\r\n", "config, line 3: .*did you mean --delay" },
		{ "\ndelay = soon", "line 2: --delay takes a time" },
		{ "idle = perhaps", "line 1: idle is yes or no" },
		{ "sort = \"comm", "line 1: the quotes" },
		{ "sort =", "line 1: sort needs a value" },
		{ "= 3", "line 1: an option's name" },
		{ "help", "only for the command line" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_file("config", cases[i][0]);
		assert_matches(parse("", true), cases[i][1]);
		expect_accepted("--help", true);
	}
	append_file("config", "\0", 1);
	assert_matches(parse("", true), "UTF-16");
}

/* Every long option that the help has, and no other, as one sorted list. */
static void assert_lists_the_options(const char *command)
{
	write_file("names", "");
	for (size_t i = 0; i < option_count; i++)
		if (option_table[i].name && option_table[i].help)
			append_file("names", format("%s\n", option_table[i].name),
				    strlen(option_table[i].name) + 1);
	const char *expected = shell("sort names");

	assert_string_equal(shell("cd $PROGRAMS/../.. && %s | sort -u", command), expected);
}

static void test_the_manual_and_the_completions_keep_up(void **state)
{
	assert_lists_the_options(
		"grep -A 1 '^.TP' docs/heattop.1 | sed 's/\\\\f.//g; s/\\\\//g' | grep -oP -e '--\\K[a-z-]+'");
	assert_lists_the_options(
		"sed -n '/local options=/,/\"$/p' completions/heattop.bash | grep -oP -e '--\\K[a-z-]+'");
	assert_lists_the_options("grep -oP -e '--\\K[a-z][a-z-]+(?==?[[}])' completions/_heattop");
	assert_lists_the_options("grep -oP -e ' -l \\K[a-z-]+' completions/heattop.fish");
}

static void test_mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "-p", "2 -p needs a value" },
		{ "-p|,", "2 .*empty" },
		{ "-p|0", "2 '0' is not" },
		{ "-p|absent", "1 no process is named" },
		{ "-p|1|-u|0", "2 .*only one" },
		{ "-F|0", "2 --freq takes a whole number" },
		{ "-F|9|-c|9", "2 -F and -c" },
		{ "-d|fast", "2 --delay takes a time" },
		{ "-d|0", "2 --delay must be at least" },
		{ "-s|dso,sbol", "2 unknown sort key 'sbol'" },
		{ "--call-graph|dwarf,99999", "2 .*65528" },
		{ "--call-graph|lbr", "2 .*'lbr'" },
		{ "--format|xml", "2 unknown format" },
		{ "--from|3|--to|2", "2 .*end after" },
		{ "--from|3|--duration|2", "2 .*after --duration" },
		{ "--history|5", "2 .*256K" },
		{ "--dsos|file:///dev/null", "2 .*holds no names" },
		{ "-K|-U", "2 .*hide everything" },
		{ "1234", "2 .*heattop -p 1234" },
		{ "-Z", "2 unknown option -Z" },
		{ "--idle=1", "2 --idle takes no value" },
		{ "--symfs|absent", "1 .*absent: No such" },
		{ "-u|no such user", "1 there is no user" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_matches(parse(cases[i][0], true), format("^%s", cases[i][1]));
}

static void test_a_slip_is_named_as_it_was_typed(void **state)
{
	static const char *const cases[][2] = {
		{ "--record|--stdio", "--record needs a value, but --stdio follows" },
		{ "-o|--|ls", "-o needs a value, but -- follows" },
		{ "-o|-g", "-o needs a value, but -g follows" },
		{ "--dsos|-p123", "--dsos needs a value" },
		{ "--log|-duration|1", "--log needs a value" },
		{ "-duration|1", "-duration needs two dashes; write --duration$" },
		{ "-output=x", "-output needs two dashes; write --output$" },
		{ "-out|x.json", "write --output$" },
		{ "-dur=1", "write --duration$" },
		{ "-durration|1", "write --duration$" },
		{ "-stdio", "write --stdio$" },
		{ "-help", "write --help$" },
		{ "-verbos", "write --verbose$" },
		{ "duration=1", "write --duration," },
		{ "-o=x.json", "write -o x.json$" },
		{ "-g|dwarf", "-g takes no value; write --call-graph dwarf$" },
		{ "-ag|fp,16", "write --call-graph fp,16$" },
		{ "-gdwarf", "write --call-graph dwarf$" },
		{ "-g=fp", "write --call-graph fp$" },
		{ "--call-graph|dwarf|8192", "as in dwarf,8192$" },
		{ "-s|comm,|dso", "--sort must be one word, as in comm,dso$" },
		{ "--duration|5|m", "as in 5m$" },
		{ "--inline|no", "--inline takes no value$" },
		{ "perf.data", "heattop -i perf.data$" },
		{ "--stdio\r", "CRLF" },
		{ "-g\r", "CRLF" },
		{ "-g|\r", "CRLF" },
		{ "-o|x.json\r", "CRLF" },
		{ "--format|json\r", "CRLF" },
		{ "\u2013duration|1", "typographic dash, U.2013" },
		{ "-\u2011stdio", "typographic dash" },
		{ "--duration\u00a01", "special space" },
		{ "-o|\u201cx.json\u201d", "typographic quote" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_matches(format("%s: %s", cases[i][0], parse(cases[i][0], true)),
			       format(": 2 .*%s", cases[i][1]));
}

static void test_unusual_but_valid_words_are_no_slips(void **state)
{
	static const char *const lines[] = {
		"--record=--stdio",
		"-o|-",
		"-o|-profile.txt",
		"-o|a\u2013b.txt",
		"-ox.json",
		"--symbols|-[NSView draw]",
		"-gns|comm",
		"-agF99",
		"-scomm",
		"-ssym",
		"-i|-",
		"--|ls|-duration",
	};

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		expect_accepted(lines[i], true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_what_is_shown_follows_from_the_options_and_the_terminal),
		TEST(test_a_live_run_waits_for_a_time_of_day_but_has_no_past),
		TEST(test_the_mode_of_frames_follows_the_output_unless_it_is_given),
		TEST(test_lists_of_processes),
		TEST(test_perfs_spellings),
		TEST(test_a_file_of_names_as_an_editor_saves_it),
		TEST(test_slices_end_where_windows_do),
		TEST(test_every_flag_of_perf_top_works_or_names_the_alternative),
		TEST(test_a_misspelt_word_gets_the_nearest),
		TEST(test_a_config_file_as_people_write_it),
		TEST(test_the_command_line_overrides_the_config_file),
		TEST(test_no_line_of_the_config_file_defeats_another_typed_option),
		TEST(test_a_mistake_in_the_config_file_has_its_line),
		TEST(test_the_manual_and_the_completions_keep_up),
		TEST(test_mistakes_are_named),
		TEST(test_a_slip_is_named_as_it_was_typed),
		TEST(test_unusual_but_valid_words_are_no_slips),
	};

	return RUN_TESTS(tests);
}
