#include "cli/precedence.h"

#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/values.h"
#include "report/format.h"

/* A list of options' ids, which ends with 0. */
#define IDS(...) ((const int[]){ __VA_ARGS__, 0 })

#define TARGETS 'a', 'p', 't', 'u', 'G'
#define INPUTS 'i', OPTION_PAST
#define RANGES OPTION_FROM, OPTION_TO, OPTION_BASELINE_FROM, OPTION_BASELINE_TO
#define BASELINES OPTION_BASELINE, OPTION_BASELINE_FROM, OPTION_BASELINE_TO

static bool is_among(int id, const int *ids)
{
	while (*ids && *ids != id)
		ids++;
	return *ids;
}

static bool has_any(const given_vec *givens, const int *ids)
{
	for (; *ids; ids++)
		if (given_find(givens, *ids))
			return true;
	return false;
}

/* These clash whatever their values are. */
static bool has_rival(int id, const given_vec *typed)
{
	const struct {
		const int *configured, *typed;
	} rivals[] = {
		{ IDS(OPTION_TREE), IDS(OPTION_NO_INHERIT, INPUTS) },
		{ IDS(OPTION_NO_INHERIT), IDS(OPTION_TREE) },
		{ IDS('F', 'c'), IDS('F', 'c', INPUTS) },
		{ IDS('e', OPTION_OFF_CPU, OPTION_DATA),
		  IDS('e', OPTION_OFF_CPU, OPTION_DATA, INPUTS) },
		{ IDS(OPTION_FIRST_EVENT), IDS('e') },
		{ IDS(OPTION_RECORD), IDS(INPUTS) },
		{ IDS(RANGES, OPTION_BASELINE, OPTION_FORMAT, 'o', OPTION_ANNOTATE, OPTION_COMMS,
		      OPTION_DSOS, OPTION_SYMBOLS),
		  IDS(OPTION_DAEMON) },
		{ IDS('C', OPTION_OFF_CPU), IDS('C', OPTION_OFF_CPU) },
		{ IDS('K', 'U'), IDS('K', 'U') },
		{ IDS('s', OPTION_FIELDS), IDS('s', OPTION_FIELDS) },
		{ IDS(BASELINES), IDS(BASELINES) },
		{ IDS(RANGES), IDS(OPTION_EVERY, OPTION_TUI) },
		{ IDS(OPTION_EVERY), IDS(RANGES, OPTION_TUI) },
		{ IDS(OPTION_FORMAT, 'o'), IDS(OPTION_STDIO, OPTION_TUI) },
		{ IDS(OPTION_STDIO), IDS(OPTION_TUI) },
		{ IDS('z'), IDS(OPTION_WINDOW) },
		{ IDS('k', OPTION_IGNORE_VMLINUX), IDS('k', OPTION_IGNORE_VMLINUX) },
		{ IDS(OPTION_NO_SOURCE), IDS(OPTION_SOURCE) },
	};

	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		if (is_among(id, rivals[i].configured) && has_any(typed, rivals[i].typed))
			return true;
	return given_find(typed, id);
}

/* Whether the option, which may be NULL, is a --format or an -o that says which format. */
static bool names_format(const struct given *given, enum format *format)
{
	if (!given)
		return false;
	if (given->entry->id == OPTION_FORMAT)
		return format_parse(given->value, format, &(struct error){ 0 });
	*format = format_for_file(given->value);
	return format_is_in_name(given->value);
}

/* Leaves text in *format if none is typed. */
static bool find_typed_format(const given_vec *typed, enum format *format)
{
	*format = FORMAT_TEXT;
	return names_format(given_find(typed, OPTION_FORMAT), format) ||
	       names_format(given_find(typed, 'o'), format);
}

static bool suits_intervals(enum format format, const struct givens *givens)
{
	const struct given *output = given_find(&givens->typed, 'o');

	if (!output)
		output = given_find(&givens->configured, 'o');
	return format_is_appendable(format) || (output && strchr(output->value, '%'));
}

static bool format_is_unwanted(const struct given *line, const struct givens *givens)
{
	const given_vec *typed = &givens->typed;
	enum format format, typed_format;

	if (!names_format(line, &format))
		return false;
	if (find_typed_format(typed, &typed_format))
		return format != typed_format;
	return (!format_has_rows(format) && given_find(typed, OPTION_ANNOTATE)) ||
	       (!format_can_compare(format) && has_any(typed, IDS(BASELINES))) ||
	       (given_find(typed, OPTION_EVERY) && !suits_intervals(format, givens));
}

static bool asks_for_totals(const given_vec *typed)
{
	const struct given *fields = given_find(typed, OPTION_FIELDS);

	return given_find(typed, OPTION_CHILDREN) ||
	       (fields && (strcasestr(fields->value, "total") ||
			   strcasestr(fields->value, "overhead_children")));
}

static bool asks_for_mixed_frames(const given_vec *typed)
{
	const struct given *frames = given_find(typed, OPTION_FRAMES);

	return frames && text_find_word(frames->value, frame_mode_names) == MODE_MIXED;
}

static bool turns_stacks_off(const struct given *line)
{
	CLEANUP(options_deinit) struct options options;

	options_init(&options, NULL);
	return parse_call_graph(line->value, &options, &(struct error){ 0 }) &&
	       options.engine.sampling.stacks == STACKS_NONE;
}

/* Returns the latest time that one of these options gives, or 0. */
static uint64_t latest_time(const given_vec *givens, const int *ids)
{
	uint64_t latest = 0, time;

	vec_foreach(given, givens)
		if (is_among(given->entry->id, ids) && parse_duration(given->value, &time))
			latest = MAX(latest, time);
	return latest;
}

/* Whether the line's time leaves no room for a time that was typed. */
static bool time_is_in_the_way(const struct given *line, const given_vec *typed)
{
	uint64_t time, end;

	if (!parse_duration(line->value, &time))
		return false;
	switch (line->entry->id) {
	case OPTION_DURATION:
		return time <= latest_time(typed, IDS(RANGES));
	case OPTION_TO:
		return time <= latest_time(typed, IDS(OPTION_FROM, OPTION_DURATION));
	default:
		end = latest_time(typed, IDS(OPTION_TO, OPTION_DURATION));
		return end && time >= end;
	}
}

static bool target_is_overridden(const struct givens *givens)
{
	return givens->has_command || has_any(&givens->typed, IDS(TARGETS, INPUTS));
}

bool config_line_is_overridden(const struct given *line, const struct givens *givens)
{
	const given_vec *typed = &givens->typed;
	int id = line->entry->id;
	enum format format;

	if (has_rival(id, typed) || (is_among(id, IDS(TARGETS)) && target_is_overridden(givens)))
		return true;
	find_typed_format(typed, &format);
	if (is_among(id, IDS(OPTION_ANNOTATE, BASELINES)) && !format_has_rows(format))
		return true;
	switch (id) {
	case OPTION_FORMAT:
	case 'o':
		return format_is_unwanted(line, givens);
	case OPTION_TREE:
		return !given_find(target_is_overridden(givens) ? typed : &givens->configured, 'p');
	case OPTION_PUSH:
		return !given_find(typed, OPTION_DAEMON);
	case OPTION_EVERY:
		if (given_find(typed, OPTION_DAEMON))
			return !given_find(typed, OPTION_PUSH) &&
			       !given_find(&givens->configured, OPTION_PUSH);
		return !suits_intervals(format, givens);
	case OPTION_CALL_GRAPH:
		return turns_stacks_off(line) &&
		       (has_any(typed, IDS('g', OPTION_MAX_STACK, OPTION_IGNORE_CALLEES)) ||
			asks_for_totals(typed) || asks_for_mixed_frames(typed) ||
			!format_has_rows(format));
	case OPTION_NO_CHILDREN:
		return asks_for_totals(typed);
	case OPTION_DURATION:
	case OPTION_FROM:
	case OPTION_TO:
	case OPTION_BASELINE_FROM:
		return time_is_in_the_way(line, typed);
	default:
		return false;
	}
}
