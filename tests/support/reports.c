/* Runs heattop for a report, and weighs the rows and stacks in it. */
#include "tests/support/reports.h"

#include <math.h>

static json_t *latest;
static bool rows_shown; /* the top ones of the latest, for the log of a test that fails */

json_t *parse_report(const char *text)
{
	json_error_t error;

	json_decref(latest);
	rows_shown = false;
	latest = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!latest)
		give_up("%s in:\n%s", error.text, text);
	return latest;
}

static const char *run(const char *options, const char *pattern, va_list list)
{
	auto_free char *arguments = NULL;

	if (vasprintf(&arguments, pattern, list) < 0)
		abort();
	bool has_event = strstr(arguments, "-e ") || strstr(arguments, "--off-cpu");

	return shell("$INSIDE \"$HEATTOP\" --duration 1 %s %s %s %s", options,
		     has_event ? "" : "-e cpu-clock",
		     strstr(arguments, "--sort") ? "" : "--sort comm,dso,symbol", arguments);
}

json_t *report(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	const char *text = run("--format json", pattern, arguments);

	va_end(arguments);
	return parse_report(text);
}

const char *folded(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	const char *text = run("--format folded", pattern, arguments);

	va_end(arguments);
	return text;
}

double number_in(const json_t *object, const char *member)
{
	if (!json_is_number(json_object_get(object, member)))
		give_up("no number is named %s", member);
	return json_number_value(json_object_get(object, member));
}

double sum_of_rows(const json_t *report, const char *member)
{
	const json_t *rows = json_object_get(report, "rows");
	double sum = 0;

	for (size_t i = 0; i < json_array_size(rows); i++)
		sum += number_in(json_array_get(rows, i), member);
	return sum;
}

double cpu_seconds_in(const json_t *report)
{
	return sum_of_rows(report, "cores") * number_in(report, "seconds");
}

const char *notices_of(const json_t *report)
{
	return keep(json_dumps(json_object_get(report, "notices"), 0));
}

static void describe_row(struct buffer *out, json_t *row)
{
	const char *name;
	json_t *value;

	json_object_foreach(row, name, value)
	{
		if (json_is_string(value))
			buffer_printf(out, "%s=%s;", name, json_string_value(value));
		else if (json_is_integer(value))
			buffer_printf(out, "%s=%lld;", name, json_integer_value(value));
	}
}

double share(const json_t *report, const char *pattern)
{
	double matched = 0, all = 0;
	size_t index;
	json_t *row;

	json_array_foreach(json_object_get(report, "rows"), index, row)
	{
		auto_buffer struct buffer text = { 0 };

		describe_row(&text, row);
		all += number_in(row, "period");
		matched += matches(buffer_text(&text), pattern) ? number_in(row, "period") : 0;
		if (index < 4 && !rows_shown)
			print_message("    %s\n", buffer_text(&text));
	}
	rows_shown = true;
	if (all <= 0)
		give_up("the report is empty; its notices are %s", notices_of(report));
	return percent(matched, all);
}

double stack_share(const char *folded_text, const char *pattern)
{
	auto_free char *copy = xstrdup(folded_text);
	double matched = 0, all = 0, heaviest = 0;
	const char *example = "";

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line;) {
		char *space = strrchr(line, ' ');
		double weight = strtod(space, NULL);

		space[0] = ';';
		space[1] = '\0';
		all += weight;
		if (matches(line, pattern)) {
			matched += weight;
		} else if (weight > heaviest) {
			heaviest = weight;
			example = line;
		}
	}
	if (all <= 0)
		give_up("there are no stacks");
	print_message("    other than /%s/: %.600s\n", pattern, example);
	return percent(matched, all);
}

/* Interrupts take a few points, and chance gets six standard errors, or more in a long run. */
static void assert_share(const json_t *report, const char *pattern, double expected)
{
	double error = sqrt(expected * (100 - expected) / MAX(sum_of_rows(report, "samples"), 100));
	double margin = 3 + MAX(6 * error, 8);

	assert_between(share(report, pattern), MAX(expected - margin, 3), expected + margin);
}

void assert_shares(const json_t *report)
{
	assert_share(report, "symbol=half;", 100.0 / 2);
	assert_share(report, "symbol=third;", 100.0 / 3);
	assert_share(report, "symbol=sixth;", 100.0 / 6);
}

pid_t start_tasks(const char *mode)
{
	build("tasks", "tasks", "-no-pie -ldl");
	return start("./tasks %s", mode);
}

const char *debuginfod_client(const char *directories)
{
	pid_t server = start(
		"unshare -n sh -c 'ip link set lo up && echo ready && exec debuginfod -p 8002 -d :memory: -F %s 2>&1'",
		directories);

	return format(
		"rm -rf cache; DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=$PWD/cache nsenter -t %d -n $HEATTOP",
		server);
}
