#include "cli/ranges.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/text.h"
#include "perfdata/replay.h"

#include <sys/stat.h>

/* What times of day are measured against. */
struct run_times {
	const char *recording; /* NULL for a live run, which begins now and has no end yet */
	struct wall_span span;
	uint64_t now;
	const struct engine_status *store; /* if the recording is one; else NULL */
};

static bool has_moments(const struct options *options)
{
	return options->window_moments.from || options->window_moments.to ||
	       options->baseline_moments.from || options->baseline_moments.to;
}

bool options_have_range(const struct options *options)
{
	const struct query *query = &options->query;

	return query->window.from || query->window.to != FOREVER || query->baseline.to ||
	       has_moments(options);
}

static bool read_origin(const char *path, struct origin *origin, struct error *error)
{
	static const struct scope everything;
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct workers *workers =
		workers_create((struct workers_settings){ .concurrency = 1, .patience = FOREVER });
	struct replay *replay = replay_open(path, &everything, &notices, workers, error);
	bool is_read = replay;

	if (replay)
		*origin = *replay_origin(replay);
	replay_close(replay);
	workers_destroy(workers);
	return is_read;
}

/* A pipe can be read only once, and does not say when it began. */
static bool find_recorded_times(struct run_times *run, struct error *error)
{
	struct origin origin = { 0 };
	struct stat status;
	bool is_pipe = text_equal(run->recording, "-") ||
		       (stat(run->recording, &status) == 0 && !S_ISREG(status.st_mode) &&
			!S_ISDIR(status.st_mode));

	if (!is_pipe && !read_origin(run->recording, &origin, error))
		return false;
	run->span = (struct wall_span){ origin.started_at, origin.ended_at };
	return origin.has_clock ||
	       fail(error,
		    _("%s does not tell the time of day; give seconds from its start, or record to a file with heattop or perf record -k monotonic"),
		    run->recording);
}

static bool refuse_outside(const char *text, const struct run_times *run, struct error *error)
{
	if (run->recording)
		return fail(error, _("%s has nothing at '%s'; it goes from %s to %s"),
			    run->recording, text, moment_spell(run->span.from, run->now).text,
			    moment_spell(run->span.to, run->now).text);
	return fail(
		error,
		_("'%s' is over, or more than a year away; it is %s now. A live run has no past, so open a recording with -i, or name the day"),
		text, moment_spell(run->now, run->now).text);
}

/* In a store, the clock may have been set back. A time before its start is its start. */
static uint64_t run_time_at(const struct run_times *run, uint64_t wall)
{
	uint64_t time;

	if (!run->store)
		return subtract_or_zero(wall, run->span.from);
	if (wall_clock_find(&run->store->clock, wall, wall, run->store->now, &time,
			    &(uint64_t){ 0 }))
		return time;
	return wall <= run->span.from ? 0 : run->store->now;
}

/* A range may stick out of a recording, but a live run cannot make up for a start that is over. */
static bool place_start(const char *text, const struct run_times *run, struct wall_span *start,
			struct error *error)
{
	if (!moment_parse(text, run->now, run->span, start, error))
		return false;
	bool is_possible =
		run->recording
			? start->from < run->span.to
			: wall_spans_touch(*start, (struct wall_span){ run->now, run->now + YEAR });

	return is_possible || refuse_outside(text, run, error);
}

static bool place_range(struct moment_texts texts, const struct run_times *run, struct span *range,
			struct error *error)
{
	struct wall_span start, end, near = run->span;

	if (texts.from) {
		if (!place_start(texts.from, run, &start, error))
			return false;
		range->from = run_time_at(run, start.from);
		/* An end without a day is the next such time, as in "--from 23:50 --to 00:10". */
		near = (struct wall_span){ start.from,
					   CLAMP(run->span.to, start.from, start.from + DAY - 1) };
	}
	if (!texts.to)
		return true;
	if (!moment_parse(texts.to, run->now, near, &end, error))
		return false;
	if (end.from <= run->span.from || (!run->recording && end.from > run->now + YEAR))
		return refuse_outside(texts.to, run, error);
	range->to = run->store ? run_time_at(run, end.from) : MIN(run_time_at(run, end.from), YEAR);
	return true;
}

static bool place_moments(struct options *options, struct error *error)
{
	uint64_t now = host_wall_time(options->engine.host);
	struct run_times run = { options->engine.input, { now, now }, now };

	return (!run.recording || find_recorded_times(&run, error)) &&
	       place_range(options->window_moments, &run, &options->query.window, error) &&
	       place_range(options->baseline_moments, &run, &options->query.baseline, error);
}

static bool complete_ranges(struct options *options, struct error *error)
{
	struct span *window = &options->query.window, *baseline = &options->query.baseline;
	uint64_t *duration = &options->engine.duration;

	/* Where an end is not given, the window begins where the baseline ends. */
	if (baseline->to == FOREVER && window->from > baseline->from)
		baseline->to = window->from;
	if (baseline->to && baseline->to < window->to && !window->from)
		window->from = baseline->to;
	if (window->from >= window->to || (baseline->to && baseline->from >= baseline->to))
		return fail_usage(error,
				  _("a range must end after it begins; check --from and --to"));
	if (*duration && MAX(window->from, baseline->from) >= *duration)
		return fail_usage(error, _("the range begins after --duration has ended the run"));
	if (!*duration && MAX(window->to, baseline->to) != FOREVER)
		*duration = MAX(window->to, baseline->to);
	return true;
}

bool ranges_resolve(struct options *options, struct error *error)
{
	return options->input_is_stored ||
	       ((!has_moments(options) || place_moments(options, error)) &&
		complete_ranges(options, error));
}

/* The earliest and the latest time of day that it has. */
static struct wall_span span_of_store(const struct engine_status *status)
{
	const struct wall_clock *clock = &status->clock;
	struct wall_span span = { FOREVER, wall_clock_at(clock, status->now) };

	for (size_t i = 0; i < clock->count; i++) {
		span.from = MIN(span.from, clock->anchors[i].wall);
		if (i)
			span.to = MAX(span.to, wall_clock_at(clock, clock->anchors[i].time - 1));
	}
	return span;
}

bool ranges_place_in_store(struct options *options, const struct engine_status *status,
			   struct error *error)
{
	struct run_times run = { status->recording, span_of_store(status),
				 host_wall_time(options->engine.host), status };
	struct query *query = &options->query;

	if (options->engine.duration)
		return fail_usage(
			error,
			_("a store is not replayed; choose its time with --from and --to, not --duration"));
	if (!place_range(options->window_moments, &run, &query->window, error) ||
	    !place_range(options->baseline_moments, &run, &query->baseline, error) ||
	    !complete_ranges(options, error))
		return false;
	options->engine.duration = 0;
	/* Intervals must not count a slice twice. */
	query->may_widen = !options->every;
	return true;
}
