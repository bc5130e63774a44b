#include "cli/reporting.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/path_checks.h"
#include "report/labels.h"
#include "report/provenance.h"

#include <errno.h>

/* After a stop signal, names from a server or a JVM are waited for only this long. */
#define DOWNLOAD_PATIENCE SECOND

/* This much of --every's output may wait for a slow disk before the next report does. */
#define MAX_BACKLOG (16 * MIB)

enum {
	ROWS_IN_A_FRAME = 30,
	MAX_ROUNDS = 8, /* names, debug files, lines and source files may each take one */
};

struct reporter {
	struct session *session;
	struct engine_status status;
	bool has_submitted, shows_progress;
	bool has_warned; /* that reports are held */
	bool has_warned_of_names;
	bool lacks_slices; /* for a snapshot */
};

bool reporting_check(const struct options *options, struct error *error)
{
	if (!options->output)
		return true;
	auto_free char *path = path_of_report(options, time(NULL));

	return path_check_writable(path, error);
}

static bool has_waited_enough(const struct reporter *reporter, uint64_t until)
{
	const struct session *session = reporter->session;
	const struct engine_status *status = &reporter->status;

	return (status->now >= until && !status->recording) || session->interruptions > 1 ||
	       (session->interruptions && status->downloading &&
		clock_now() >= session->stopped_at + DOWNLOAD_PATIENCE);
}

/* Returns false if the wait was cut short, by a signal or at the time `until` of the run. */
static bool await_names(struct reporter *reporter, uint64_t until)
{
	for (;;) {
		engine_status(reporter->session->engine, &reporter->status);
		if (!reporter->status.loading)
			return true;
		if (has_waited_enough(reporter, until) || session_wait(reporter->session))
			return false;
	}
}

/* A query starts the loading of the names that it lacks, so it is repeated once they have come. */
static struct result *query_with_names(struct reporter *reporter, const struct query *query,
				       uint64_t until)
{
	struct engine *engine = reporter->session->engine;
	/* A replay is in no hurry, and this mostly spares it a second query. */
	bool patient = !reporter->status.recording || await_names(reporter, until);
	struct result *result = engine_query(engine, query);

	for (int round = 0; patient && result->incomplete && round < MAX_ROUNDS; round++) {
		patient = await_names(reporter, until);
		result_destroy(result);
		result = engine_query(engine, query);
	}
	return result;
}

/* Intervals that get the same name share the file, also with those of an earlier run. */
static enum write_mode choose_mode(const struct reporter *reporter)
{
	const struct options *options = reporter->session->options;

	if (!options->every)
		return WRITE_REPLACE;
	if (format_is_appendable(options->format))
		return WRITE_APPEND;
	return reporter->has_submitted || options->engine.input ? WRITE_REPLACE : WRITE_DISPLACE;
}

static void submit(struct reporter *reporter, struct buffer *document, struct span span)
{
	const struct options *options = reporter->session->options;
	time_t time = (time_t)(wall_clock_at(&reporter->status.clock, span.from) / SECOND);
	auto_free char *path = options->output ? path_of_report(options, time) : NULL;
	/* A replay can simply be run again. */
	bool may_be_held = path && options->every && !options->engine.input;

	writer_submit(&reporter->session->writer,
		      (struct destination){ path, choose_mode(reporter), STDOUT_FILENO, may_be_held,
					    format_is_private(options->format) },
		      document);
	reporter->has_submitted = true;
}

static void add_own_notices(const struct reporter *reporter, const struct query *query,
			    struct result *result)
{
	UNTRANSLATED_IF(query->untranslated);

	if (result->incomplete && reporter->status.loading && reporter->session->interruptions) {
		log_warning("the report is written while names are still loading");
		reporter->session->short_of_time = true;
		vec_push(
			&result->notices,
			xstrdup(_("Some names were still loading when heattop was told to stop.")));
	}

	if (MAX(query->window.from, query->baseline.from) >= reporter->status.now &&
	    !reporter->status.is_stored && reporter->status.now)
		vec_push(&result->notices,
			 xasprintf(_("The run ended after %.1f s, before the range began."),
				   to_seconds(reporter->status.now)));
	else if (result_is_quiet(result, &reporter->status))
		vec_push(&result->notices,
			 xstrdup(_("The target hardly ran. --off-cpu shows where it waits.")));
}

/* The folded format has no room for notices, so they go to stderr. */
static void print_notices(struct session *session, const string_vec *notices)
{
	struct buffer lines = { 0 };

	vec_foreach(notice, notices) {
		buffer_add(&lines, "heattop: ");
		text_clean(&lines, *notice);
		buffer_add(&lines, "\n");
	}
	if (lines.length)
		writer_submit(&session->writer, (struct destination){ .fd = STDERR_FILENO },
			      &lines);
}

/* Says so once, until all of them have been written. */
static void warn_of_held_reports(struct reporter *reporter)
{
	const struct writer *writer = &reporter->session->writer;
	CLEANUP(string_vec_free) string_vec warning = { 0 };
	struct error reason;

	if (!writer_is_holding(writer, &reason)) {
		reporter->has_warned &= writer->pending.count > 0;
	} else if (!reporter->has_warned) {
		log_warning("%s", reason.message);
		vec_push(&warning, xasprintf(_("%s; the report is kept, and will be tried again"),
					     reason.message));
		print_notices(reporter->session, &warning);
		reporter->has_warned = true;
	}
}

/* It is said at once, while the run can still be started again in another way. */
static void warn_of_unrecorded_names(struct reporter *reporter)
{
	string_vec warning = { &(char *){ (char *)_(RECORDING_LACKS_NAMES) }, 1 };

	if (reporter->status.recording_lacks_names && !reporter->has_warned_of_names)
		print_notices(reporter->session, &warning);
	reporter->has_warned_of_names |= reporter->status.recording_lacks_names;
}

/* Renders a report, with the supplements that its format has. */
static void render(struct reporter *reporter, struct report report, uint64_t until,
		   struct buffer *document)
{
	struct query queries[SUPPLEMENTS];
	struct result *results[SUPPLEMENTS] = { NULL };

	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++) {
		queries[kind] = *report.query;
		if (report_supplement_query(report.format, report.status, kind, &queries[kind]))
			results[kind] = query_with_names(reporter, &queries[kind], until);
		report.supplements[kind] = (struct supplement){ &queries[kind], results[kind] };
	}
	report_write(&report, document);
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++)
		result_destroy(results[kind]);
}

/* A job that runs unattended is told only if the stacks are filtered, as its mail would be noise.
 */
static void list_what_folded_lacks(string_vec *lines, const struct report *report)
{
	CLEANUP(conditions_free) condition_vec conditions = report_conditions(report);

	if (conditions.count || isatty(STDERR_FILENO))
		list_provenance(lines, report);
	vec_foreach(notice, &report->result->notices)
		vec_push(lines, xstrdup(*notice));
}

static void write_report(struct reporter *reporter, struct query query, uint64_t until)
{
	const struct options *options = reporter->session->options;
	struct buffer document = { 0 };
	CLEANUP(string_vec_free) string_vec notices = { 0 };

	if (!query.keys.count)
		query.keys = sort_keys_default(options->off_cpu);
	report_fit_query(options->format, &query);
	do {
		auto_result struct result *result = query_with_names(reporter, &query, until);
		struct report report = {
			options->format,
			&options->engine.sampling.scope,
			&reporter->status,
			&query,
			result,
			options->columns,
			options->output,
		};

		add_own_notices(reporter, &query, result);
		render(reporter, report, until, &document);
		if (options->format == FORMAT_HEAT && result->headline)
			vec_push(&notices, xstrdup(result->headline));
		reporter->lacks_slices = options->format == FORMAT_HEAT &&
					 !span_length(result->window.span) && !options->every;
		if (options->format == FORMAT_FOLDED)
			list_what_folded_lacks(&notices, &report);
	} while (options->format == FORMAT_TEXT && ++query.event < reporter->status.event_count);
	if (reporter->lacks_slices) {
		buffer_deinit(&document);
		return;
	}
	submit(reporter, &document, query.window);
	print_notices(reporter->session, &notices);
}

/* This waits for the write, so a slow reader skips frames instead of getting old ones. */
static void write_frame(struct reporter *reporter, uint64_t end)
{
	const struct options *options = reporter->session->options;
	struct query query = options->query;

	query.window = (struct span){ subtract_or_zero(end, options->window), end };
	if (!query.most_rows)
		query.most_rows = ROWS_IN_A_FRAME;
	write_report(reporter, query, end + options->delay);
	session_flush(reporter->session, 0);
}

/* The engine keeps an interval until it is told to forget it, so waiting here loses none. */
static void write_interval(struct reporter *reporter, uint64_t from)
{
	const struct options *options = reporter->session->options;
	struct query query = options->query;

	query.window = (struct span){ from, from + options->every };
	write_report(reporter, query, query.window.to + options->every);

	engine_forget(reporter->session->engine, query.window.to);
	session_flush(reporter->session, MAX_BACKLOG);
}

/* Only those that have a slice, as a store's gaps can be years long. */
static void write_stored_intervals(struct reporter *reporter)
{
	struct session *session = reporter->session;
	const struct query *asked = &session->options->query;
	uint64_t every = session->options->every, done = 0;
	auto_result struct result *all =
		engine_query(session->engine, &(struct query){ .measure = asked->measure,
							       .event = asked->event,
							       .timeline = true });

	vec_foreach(point, &all->timeline) {
		uint64_t middle = span_middle(point->span);

		if (middle < done || session->interruptions || session->writer.problem)
			continue;
		write_interval(reporter, middle / every * every);
		done = (middle / every + 1) * every;
		session_wait_until(session, -1, 0);
	}
}

static void show_progress(struct reporter *reporter)
{
	const struct engine_status *status = &reporter->status;
	bool wanted = status->recording && !status->ended && status->progress > 0 &&
		      !reporter->session->options->every && isatty(STDERR_FILENO);

	if (reporter->shows_progress)
		fputs("\r\033[K", stderr);
	if (wanted)
		fprintf(stderr, _("heattop: reading, %d%%"), status->progress);
	reporter->shows_progress = wanted;
}

/* It is no error if the reader of stdout has gone, or had stopped reading when we were stopped. */
static bool check_output(const struct writer *writer, struct error *error)
{
	if (!writer->failed_path && (writer->problem == EPIPE || writer->problem == ETIMEDOUT))
		return true;
	return !writer->problem || output_fail(writer->failed_path, writer->problem, error);
}

/* A time of day can be many hours away, which may not be what was meant. */
static void announce_range(struct session *session)
{
	const struct options *options = session->options;
	uint64_t now = clock_read(CLOCK_REALTIME), from = options->query.window.from;

	if (options->window_moments.from && !options->engine.input && from > MINUTE)
		session_say(session, _("the report will begin at %s"),
			    moment_spell(now + from, now).text);
}

bool reporting_run(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	struct reporter reporter = { .session = session };
	const struct engine_status *status = &reporter.status;
	uint64_t done = 0;

	engine_confirm_start(session->engine);
	announce_range(session);
	while (!session->writer.problem) {
		engine_status(session->engine, &reporter.status);
		if (status->ended)
			session_restore_terminal(session);
		show_progress(&reporter);
		warn_of_held_reports(&reporter);
		warn_of_unrecorded_names(&reporter);
		if (options->every && status->is_stored) {
			write_stored_intervals(&reporter);
			break;
		}
		if (options->every && (status->closed_until >= done + options->every ||
				       (status->ended && status->now > done))) {
			write_interval(&reporter, done);
			done += options->every;
		} else if (status->ended) {
			if (!options->every)
				write_report(&reporter, options->query, FOREVER);
			break;
		} else if (options->activity == ACTIVITY_FRAMES && !session->interruptions &&
			   status->closed_until >= done + options->delay) {
			done = status->closed_until / options->delay * options->delay;
			write_frame(&reporter, done);
		} else {
			session_wait(session);
		}
	}
	writer_stop_holding(&session->writer);
	session_flush(session, 0);
	if (reporter.lacks_slices)
		return fail(error,
			    _("nothing was recorded at that time, so no snapshot is written"));
	return check_output(&session->writer, error);
}
