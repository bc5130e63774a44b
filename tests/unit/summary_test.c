/* The summary, and what every format says about where its figures come from. */
#include "tests/support/made_report.h"

#include <locale.h>
#include <math.h>

#define add_stack(world, pid, milliseconds, ...)                                              \
	world_sample(world,                                                                   \
		     &(struct made_sample){ pid,                                              \
					    pid,                                              \
					    .period = (milliseconds)*MILLISECOND,             \
					    .depth = COUNT_OF(((unsigned[]){ __VA_ARGS__ })), \
					    { __VA_ARGS__ } })

static struct world *make_small_run(void)
{
	struct world *world = world_create(usual_history());

	world_name(world, 10, 10, "app", false);
	add_stack(world, 10, 500, 1, 2, 4, 7);
	add_stack(world, 10, 300, 1, 3, 7);
	add_stack(world, 10, 200, 5, 6, 7);
	world_advance(world, SECOND);
	return world;
}

/* In columns and in characters. */
static void assert_fits_a_ticket(const char *summary)
{
	auto_free char *copy = xstrdup(summary);
	size_t lines = 0;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && rest; lines++) {
		auto_buffer struct buffer clean = { 0 };

		text_clean(&clean, line);
		assert_string_equal(buffer_text(&clean), line);
		assert_between(text_width(line), 0, 100);
		assert_between(mbstowcs(NULL, line, 0), 0, 100);
	}
	assert_between(lines, 1, 40);
}

static void test_a_small_summary(void **state)
{
	struct world *world = make_small_run();
	const char *summary = made_report(world, FORMAT_SUMMARY, (struct query){ 0 });

	assert_matches(summary, "^heattop summary of app \\(10\\)\n"
				"Host: web1   Time: 2026-03-01 01:00:00 CET \\(\\+0100\\)\n\n"
				"RUNNING .*\n1.00 cores ");
	/* f7 is the trunk. */
	assert_matches(summary, " 80.0% +0.80  f1 .*\n +50.0% < f2 < f4\n +30.0% < f3\n"
				" 20.0% +0.20  f5 .*\n +20.0% < f6\n");
	assert_lacks(summary, "WAITING|Filter|Matched|others|By process");
	world_destroy(world);
}

static void test_callers_that_differ_are_left_out_with_a_mark(void **state)
{
	struct world *world = world_create(usual_history());

	for (unsigned i = 0; i < 10; i++)
		add_stack(world, 10, 100, 1, 1, 20 + i, 2, 3);
	world_advance(world, SECOND);
	assert_matches(made_report(world, FORMAT_SUMMARY, (struct query){ 0 }),
		       "  f1 .*\n +100.0% < \\.\\.\\. < f2 < f3\n");
	world_destroy(world);
}

/* Whether the stack has a path such as "< f2 < ... < f4" outside its leaf. */
static bool has_path(const struct made_sample *stack, const char *path)
{
	auto_buffer struct buffer frames = { 0 }, pattern = { 0 };
	auto_free char *words = xstrdup(path);

	for (size_t i = 1; i < stack->depth; i++)
		buffer_printf(&frames, "f%u,", stack->functions[i]);
	buffer_add(&pattern, "^");
	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		if (*word != '<')
			buffer_printf(&pattern, *word == '.' ? "(.*,)?" : "%s,", word);
	return matches(buffer_text(&frames), pattern.bytes);
}

/* The paths of a function are printed by weight, so any of them may have been counted first. */
static void test_no_path_has_more_than_its_stacks(void **state)
{
	enum {
		STACKS = 100
	};

	for (int round = 0; round < 5; round++) {
		struct world *world = world_create(usual_history());
		struct made_sample stacks[STACKS];
		unsigned leaf = 0, paths = 0;
		double unclaimed = 0;

		for (struct made_sample *stack = stacks; stack < stacks + STACKS; stack++) {
			*stack = (struct made_sample){ 10, 10, .period = MILLISECOND,
						       .depth = 1 + draw(8) };
			for (size_t i = 0; i < stack->depth; i++)
				stack->functions[i] = 1 + (unsigned)draw(2 + i);
			world_sample(world, stack);
		}
		world_advance(world, SECOND);
		auto_free char *text =
			xstrdup(made_report(world, FORMAT_SUMMARY, (struct query){ 0 }));

		for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
			double share = strtod(line, NULL), truth = 0;

			if (matches(line, "[0-9]  f[0-9]")) {
				leaf = (unsigned)strtoul(strchr(line, 'f') + 1, NULL, 10);
				unclaimed = share;
			}
			if (!strchr(line, '<'))
				continue;
			for (struct made_sample *stack = stacks; stack < stacks + STACKS; stack++)
				truth += stack->functions[0] == leaf &&
					 has_path(stack, strchr(line, '<'));
			assert_between(share, 1, MIN(truth, unclaimed));
			unclaimed -= share;
			paths++;
		}
		assert_true(paths >= 2);
		world_destroy(world);
	}
}

static struct world *make_busy_run(void)
{
	struct world *world = world_create(usual_history());

	world_watch(world, WATCH_TRACED);
	for (int second = 0; second < 2; second++) {
		for (unsigned i = 0; i < 60; i++) {
			world_name(world, 10 + (int)i, 10 + (int)i, format("\033\xff<%u", i),
				   false);
			add_stack(world, 10 + (int)i, 10, 10 + i % 20, 100 + i, 200 + i, 300 + i);
		}
		world_advance(world, world->time + SECOND / 2);
		for (unsigned i = 0; i < 30; i++)
			world_wait(world,
				   (struct made_wait){
					   10 + (int)i,
					   10 + i,
					   { .id = world->time + i,
					     .span = { world->time - SECOND / 4, world->time },
					     .resource = format("/%0300u" HOSTILE_NAME, i),
					     .waker = WAKER_THREAD,
					     .waker_name = "waker" } });
		world_advance(world, world->time + SECOND / 2);
	}
	return world;
}

static void test_it_has_the_running_and_the_waiting(void **state)
{
	struct world *world = make_busy_run();
	const char *summary =
		made_report(world, FORMAT_SUMMARY, (struct query){ .measure = MEASURE_WAITS });

	assert_fits_a_ticket(summary);
	assert_matches(summary, "\nWAITING\n7.50 threads waiting(.*\n)+By reason: other 7.50\n"
				".*\n +3.3% +0.25 +250 ms  other in f10 .*\n"
				" +mostly on .*, woken by waker\n(.*\n)+.* all others\n\n"
				"RUNNING .*\n0.60 cores(.*\n)+ +5.0% +0.03  f10 ");
	world_destroy(world);
}

static void test_it_fits_whatever_it_is_given(void **state)
{
	static const char *const parts[] = { HOSTILE_NAME, "関数", "e\xcc\x81\xcc\x81\xcc\x81",
					     "std::vector<int>::" };
	struct world *world = make_busy_run();

	for (size_t i = 0; i < 4 * COUNT_OF(parts); i++) {
		auto_buffer struct buffer name = { 0 };
		struct made_report made;

		setlocale(LC_CTYPE, i % 2 ? "C.UTF-8" : "C");
		for (int times = 0; times < 100; times++)
			buffer_add(&name, parts[i / 4]);
		made_report_ask(&made, world, FORMAT_SUMMARY,
				(struct query){ .window = { SECOND, 2 * SECOND },
						.baseline = { 0, SECOND },
						.measure = i / 2 % 2,
						.filter = { .text = "f", .text_in_code = true } });
		made_report_rename(&made, "f", name.bytes);
		made.query.filter.text = made.scope.cgroup = name.bytes;
		snprintf(made.status.hostname, sizeof made.status.hostname, "%s", name.bytes);
		for (int notice = 0; notice < 20; notice++)
			vec_push(&made.result->notices, xasprintf("%d %s", notice, name.bytes));
		const char *summary = made_report_write(&made);

		assert_fits_a_ticket(summary);
		assert_matches(summary,
			       "Baseline: (.*\n)+Change(.*\n)+Change(.*\n)+.*more notices");
	}
	setlocale(LC_CTYPE, "C");
	world_destroy(world);
}

static void test_no_samples(void **state)
{
	struct world *world = world_create(usual_history());

	world_advance(world, SECOND);
	assert_matches(made_report(world, FORMAT_SUMMARY, (struct query){ 0 }),
		       " 0 samples in 1 s");
	assert_matches(made_report(world, FORMAT_SVG, (struct query){ 0 }), "no samples");
	world_destroy(world);
}

static void test_every_format_names_its_host_zone_and_filter(void **state)
{
	struct world *world = make_small_run();
	struct query query = { .totals = true, .filter = { .text = "f3", .text_in_code = true } };
	struct made_report made;

	for (enum format format = FORMAT_TEXT; format < FORMAT_HEAT; format++) {
		if (format == FORMAT_JSON || format == FORMAT_FOLDED || format == FORMAT_PPROF)
			continue;
		const char *text = made_report(world, format, query);

		assert_matches(text, "2026-03-01 01:00:00 CET \\(\\+0100\\)");
		assert_matches(text, "[Hh]ost:? web1");
		assert_matches(text, "Filter: Search [^ ]+f3");
		assert_matches(text,
			       "Matched anywhere in the stack: 0.30 cores, 1 sample, 30.0% of all");
	}
	assert_matches(made_report(world, FORMAT_HTML, query),
		       "<title>heattop  app \\(10\\) .* 2026-03-01 01:00:00 CET .*</title>");
	assert_matches(made_report(world, FORMAT_SUMMARY, query),
		       " 30.0% +0.30  f1 .*\n +30.0% < f3");
	assert_matches(
		made_report(world, FORMAT_JSON, query),
		"\"samples\": 0, .*\"matched\": \\{\"samples\": 1, \"share\": 30.00, \"cores\": 0.300\\}, .*"
		"\"time_zone\": \"CET\", \"utc_offset\": 3600, \"host\": \"web1\", "
		"\"filters\": \\[\\{\"by\": \"search\", \"values\": \\[\"f3\"\\]\\}\\]");

	auto_buffer struct buffer profile = { 0 };

	made_report_ask(&made, world, FORMAT_PPROF, query);
	report_write(&made.report, &profile);
	made_report_write(&made);
	append_file("profile.gz", profile.bytes, profile.length);
	assert_matches(shell("gzip -dc profile.gz | tr -c '[:print:]' '\\n'"),
		       "CET \\(\\+0100\\)   host web1(.*\n)+.*Filter: Search \"f3\"");
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_small_summary),
		TEST(test_callers_that_differ_are_left_out_with_a_mark),
		TEST(test_no_path_has_more_than_its_stacks),
		TEST(test_it_has_the_running_and_the_waiting),
		TEST(test_it_fits_whatever_it_is_given),
		TEST(test_no_samples),
		TEST(test_every_format_names_its_host_zone_and_filter),
	};

	setenv("TZ", "CET-1", true);
	return RUN_TESTS(tests);
}
