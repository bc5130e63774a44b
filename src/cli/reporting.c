#include "cli/reporting.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/output.h"

#include <errno.h>
#include <limits.h>

enum {
	ROWS_IN_A_FRAME = 30,
	MAX_ROUNDS = 8, /* names, debug files, lines and source files may each take one */
};

struct reporter {
	struct session *session;
	struct engine_status status;
	char last_path[PATH_MAX];
	bool reader_has_gone, shows_progress;
};

static void expand_path(const struct options *options, time_t time, char path[PATH_MAX])
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (!options->every ||
	    !strftime(path, PATH_MAX, options->output, localtime_r(&time, &(struct tm){ 0 })))
		snprintf(path, PATH_MAX, "%s", options->output);
#pragma GCC diagnostic pop
}

bool reporting_check(const struct options *options, struct error *error)
{
	char path[PATH_MAX];

	if (!options->output)
		return true;
	expand_path(options, time(NULL), path);
	return output_check(path, error);
}

/* Waits for the names that are on their way, unless a signal says not to or the next is due. */
static struct result *ask(struct reporter *reporter, const struct query *query, uint64_t until)
{
	struct session *session = reporter->session;
	struct result *result = engine_query(session->engine, query);

	for (int round = 0; result->incomplete && round < MAX_ROUNDS; round++) {
		engine_status(session->engine, &reporter->status);
		while (reporter->status.loading) {
			if ((reporter->status.now >= until && !reporter->status.recording) ||
			    session_wait(session))
				return result;
			engine_status(session->engine, &reporter->status);
		}
		result_destroy(result);
		result = engine_query(session->engine, query);
	}
	return result;
}

static bool deliver(struct reporter *reporter, const struct buffer *document, struct span span,
		    struct error *error)
{
	const struct options *options = reporter->session->options;
	char path[PATH_MAX];

	if (!options->output) {
		int problem = output_to_descriptor(STDOUT_FILENO, document,
						   reporter->session->stop_signals);

		reporter->reader_has_gone = problem == EPIPE || problem == EINTR;
		return !problem || reporter->reader_has_gone ||
		       fail(error, _("cannot write the report: %s"), strerror(problem));
	}
	expand_path(options, (time_t)((wall_clock_at(&reporter->status.clock, span.from)) / SECOND),
		    path);
	/* Intervals that get the same name share the file. */
	enum write_mode mode =
		text_equal(path, reporter->last_path) && format_is_appendable(options->format)
			? WRITE_APPEND
			: WRITE_REPLACE;

	memcpy(reporter->last_path, path, sizeof path);
	return output_to_file(path, mode, document, error);
}

static void add_own_notices(const struct reporter *reporter, const struct query *query,
			    struct result *result)
{
	UNTRANSLATED_IF(query->untranslated);

	if (MAX(query->window.from, query->baseline.from) >= reporter->status.now &&
	    reporter->status.now)
		vec_push(&result->notices,
			 xasprintf(_("The run ended after %.1f s, before the range began."),
				   to_seconds(reporter->status.now)));
	else if (result_is_quiet(result, &reporter->status))
		vec_push(&result->notices,
			 xstrdup(_("The target hardly ran. --off-cpu shows where it waits.")));
}

/* The folded format has no place for them. */
static void print_notices(const struct result *result)
{
	vec_foreach(notice, &result->notices) {
		auto_buffer struct buffer line = { 0 };

		text_clean(&line, *notice);
		fprintf(stderr, "heattop: %s\n", buffer_text(&line));
	}
}

static bool write_report(struct reporter *reporter, struct query query, uint64_t until,
			 struct error *error)
{
	const struct options *options = reporter->session->options;
	auto_buffer struct buffer document = { 0 };

	if (!query.keys.count)
		query.keys = sort_keys_default(options->off_cpu);
	report_fit_query(options->format, &query);
	do {
		auto_result struct result *result = ask(reporter, &query, until);
		struct report report = {
			options->format,
			&options->engine.sampling.scope,
			&reporter->status,
			&query,
			result,
			options->columns,
		};

		add_own_notices(reporter, &query, result);
		report_write(&report, &document);
		if (options->format == FORMAT_FOLDED)
			print_notices(result);
	} while (options->format == FORMAT_TEXT && ++query.event < reporter->status.event_count);
	return deliver(reporter, &document, query.window, error);
}

static bool write_frame(struct reporter *reporter, uint64_t end, struct error *error)
{
	const struct options *options = reporter->session->options;
	struct query query = options->query;

	query.window = (struct span){ subtract_or_zero(end, options->window), end };
	if (!query.most_rows)
		query.most_rows = ROWS_IN_A_FRAME;
	return write_report(reporter, query, end + options->delay, error);
}

static bool write_interval(struct reporter *reporter, uint64_t from, struct error *error)
{
	const struct options *options = reporter->session->options;
	struct query query = options->query;

	query.window = (struct span){ from, from + options->every };
	bool written = write_report(reporter, query, query.window.to + options->every, error);

	engine_forget(reporter->session->engine, query.window.to);
	return written;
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

bool reporting_run(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	struct reporter reporter = { .session = session };
	const struct engine_status *status = &reporter.status;
	uint64_t done = 0;

	while (!reporter.reader_has_gone) {
		engine_status(session->engine, &reporter.status);
		show_progress(&reporter);
		bool written = true;

		if (options->every && (status->closed_until >= done + options->every ||
				       (status->ended && status->now > done))) {
			written = write_interval(&reporter, done, error);
			done += options->every;
		} else if (status->ended) {
			return options->every ||
			       write_report(&reporter, options->query, FOREVER, error);
		} else if (options->activity == ACTIVITY_FRAMES &&
			   status->closed_until >= done + options->delay) {
			done = status->closed_until / options->delay * options->delay;
			written = write_frame(&reporter, done, error);
		} else {
			session_wait(session);
		}
		if (!written)
			return false;
	}
	return true;
}
