#include "ui/save.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "os/workers.h"
#include "report/output.h"
#include "report/provenance.h"
#include "report/report.h"
#include "ui/requests.h"
#include "ui/slices.h"

#include <poll.h>

#define PATIENCE_AT_EXIT (400 * MILLISECOND)
#define PATIENCE_FOR_NAMES (4 * SECOND)
#define BETWEEN_QUERIES (100 * MILLISECOND)

enum {
	MAX_SAVES = 8 /* at one time, including those that are stuck */
};

enum {
	OWN_QUERY = SUPPLEMENTS, /* the index of the report's own, after those of its supplements */
	QUERIES
};

/* The job owns all that `run` uses but the scope, which lasts as long as the process does. */
struct save_job {
	struct job job;
	struct report report; /* it points to what follows */
	char *path;
	struct engine_status status;
	struct query *queries[QUERIES]; /* NULL for a supplement that the report lacks */
	struct result *results[QUERIES];
	struct arena strings;
	int problem;

	size_t unanswered;
	uint64_t asks_again_at, gives_up_at; /* while it waits for names */
	struct ui *ui;
};

/* What goes with a query, as the context of its request. */
struct save_request {
	struct save_job *job;
	size_t index;
};

struct workers *save_create_pool(void)
{
	return workers_create(
		(struct workers_settings){ "heattop-save", MAX_SAVES, FOREVER, .isolated = true });
}

static void render_and_write(struct job *base)
{
	struct save_job *job = (struct save_job *)base;
	struct document document = { .is_private = format_is_private(job->report.format) };

	report_write(&job->report, &document.text);
	job->problem = output_to_file(job->path, WRITE_NEW, &document);
	buffer_deinit(&document.text);
}

static void warn(struct buffer *warnings, const char *message)
{
	log_warning("%s", message);
	if (!warnings)
		return;
	buffer_add(warnings, "heattop: ");
	text_clean(warnings, message);
	buffer_add(warnings, "\n");
}

static bool lacks_names(const struct save_job *job)
{
	for (size_t i = 0; i < QUERIES; i++)
		if (job->results[i] && job->results[i]->incomplete)
			return true;
	return false;
}

static void announce(const struct save_job *job)
{
	struct ui *ui = job->ui;
	const struct query *query = job->report.query;
	struct error error;

	if (job->problem) {
		output_fail(job->path, job->problem, &error);
		ui_say(ui, "%s", error.message);
		warn(ui->parting_warnings, error.message);
		return;
	}
	log_info("saved %s", job->path);
	auto_free char *saved = xasprintf(
		lacks_names(job) ? _("Saved %s. Some names were still loading.") : _("Saved %s."),
		job->path);

	if (query->snapshot && lacks_names(job) && ui->parting_warnings)
		warn(ui->parting_warnings, saved);
	if (query->snapshot && filter_is_narrowing(&query->filter))
		ui_say(ui, _("%s A snapshot has the whole window, without zooms or filters."),
		       saved);
	else if (job->report.format == FORMAT_FOLDED && filter_is_narrowing(&query->filter))
		ui_say(ui, _("%s It is filtered, which folded stacks cannot say."), saved);
	else
		ui_say(ui, "%s", saved);
}

static void forget_path(string_vec *paths, const char *path)
{
	for (size_t at = 0; at < paths->count; at++) {
		if (text_equal(paths->items[at], path)) {
			free(paths->items[at]);
			vec_remove(paths, at, 1);
			return;
		}
	}
}

static void destroy_job(struct save_job *job)
{
	forget_path(&job->ui->saving, job->path);
	for (size_t i = 0; i < QUERIES; i++) {
		query_destroy(job->queries[i]);
		result_destroy(job->results[i]);
	}
	arena_deinit(&job->strings);
	free(job->path);
	free(job);
}

static void finish_save(struct job *base)
{
	struct save_job *job = (struct save_job *)base;

	if (!*workers_cancelled(job->ui->disk_pool))
		announce(job);
	destroy_job(job);
}

/* These go to somebody who cannot ask again, so they are worth a wait. */
static bool waits_for_names(enum format format)
{
	return format == FORMAT_HEAT || format == FORMAT_SUMMARY || format == FORMAT_SVG;
}

static void stop_waiting(struct ui *ui, const struct save_job *job)
{
	size_t at = 0;

	while (ui->waiting_saves.items[at] != job)
		at++;
	vec_remove(&ui->waiting_saves, at, 1);
}

/* Passes a job that has all of its answers on to the disk. */
static void submit(struct ui *ui, struct save_job *job)
{
	stop_waiting(ui, job);
	job->status = ui->status;
	job->report.result = job->results[OWN_QUERY];
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++)
		job->report.supplements[kind] =
			(struct supplement){ job->queries[kind], job->results[kind] };
	if (job->report.query->snapshot && !job->report.result->snapshot.length) {
		ui_say(ui, _("This build of heattop cannot write snapshots."));
		destroy_job(job);
	} else {
		workers_submit(ui->disk_pool, &job->job);
	}
}

static void take_result(struct ui *ui, struct answer *answer)
{
	const struct save_request *request = answer->context;
	struct save_job *job = request->job;
	uint64_t now = clock_now();

	result_destroy(job->results[request->index]);
	job->results[request->index] = answer->result;
	answer->result = NULL;
	job->asks_again_at = now + BETWEEN_QUERIES;
	if (!--job->unanswered && (!waits_for_names(job->report.format) || !lacks_names(job) ||
				   now >= job->gives_up_at || ui->parting_warnings))
		submit(ui, job);
}

static void ask(struct ui *ui, struct save_job *job)
{
	for (size_t i = 0; i < QUERIES; i++) {
		if (!job->queries[i])
			continue;
		job->unanswered++;
		request_query(ui, job->queries[i], IN_BACKGROUND, take_result,
			      xcopy(&(struct save_request){ job, i }, sizeof(struct save_request)));
	}
}

uint64_t save_tend(struct ui *ui)
{
	uint64_t now = clock_now(), next = FOREVER;

	vec_foreach(each, &ui->waiting_saves) {
		struct save_job *job = *each;
		/* The end of the loading is news, which brings a refresh and so another call. */
		uint64_t due = ui->status.loading ? job->gives_up_at : job->asks_again_at;

		if (job->unanswered)
			continue;
		if (due > now)
			next = MIN(next, due);
		else
			ask(ui, job);
	}
	return next;
}

/* A filter knows a thread or a process only by its serial, and the trail has its name. */
static void copy_zoom_labels(const struct trail *trail, struct save_job *job)
{
	vec_foreach(crumb, &trail->crumbs) {
		if (crumb->kind != CRUMB_ZOOM && crumb->kind != CRUMB_WAKER)
			continue;
		const char *word = key_descriptor(crumb->zoom.key)->zoom_word;
		const char *value = word ? text_after(crumb->label, _(word)) : NULL;

		job->report.zoom_labels[crumb->zoom.key] =
			arena_string(&job->strings, value ? value : crumb->label);
	}
}

static struct save_job *create_job(struct ui *ui, const char *path, const struct query *query)
{
	struct save_job *job = xcalloc(1, sizeof *job);

	job->job = (struct job){ render_and_write, finish_save };
	job->path = xstrdup(path);
	job->queries[OWN_QUERY] = query_copy(query);
	job->report = (struct report){ format_for_file(path),
				       ui->settings->scope,
				       &job->status,
				       job->queries[OWN_QUERY],
				       .columns = ui->settings->columns,
				       .path = job->path };
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++) {
		struct query further = *query;

		if (report_supplement_query(job->report.format, &ui->status, kind, &further))
			job->queries[kind] = query_copy(&further);
	}
	copy_zoom_labels(&ui->trail, job);
	job->gives_up_at = clock_now() + PATIENCE_FOR_NAMES;
	job->ui = ui;
	return job;
}

/* A snapshot has whole slices. Returns false, and says why, if there are none to save. */
static bool fit_to_snapshot(struct ui *ui, struct query *query)
{
	if (query->exact_window)
		query->window = slices_touched(ui->result, query->window);
	query->exact_window = query->with_running = false;
	query->lane_columns = 0;
	if (span_length(ui->result->window.span))
		return true;
	ui_say(ui, _("Nothing was recorded in this window, so there is no snapshot to save."));
	return false;
}

static void start_saving(struct ui *ui, enum dialog_event event)
{
	auto_free char *name = dialog_input(&ui->dialog, event);
	struct query query = ui->query;
	struct error error;

	if (event != DIALOG_ACCEPTED || !*name)
		return;
	if (!format_check_name(name, &error)) {
		ui_say(ui, "%s", error.message);
		return;
	}
	if (ui->saving.count == MAX_SAVES) {
		ui_say(ui, _("Too many files are still being saved, such as %s."),
		       ui->saving.items[0]);
		return;
	}
	auto_free char *path = file_expand_home(name);

	if (query.most_rows)
		query.most_rows =
			ui->base_query.most_rows; /* the screen may have asked for fewer */
	report_fit_query(format_for_file(path), &query);
	if (query.snapshot && !fit_to_snapshot(ui, &query))
		return;
	ui_say(ui, _("Saving %s..."), path);
	vec_push(&ui->saving, xstrdup(path));
	vec_push(&ui->waiting_saves, create_job(ui, path, &query));
	ask(ui, vec_last(&ui->waiting_saves));
}

void save_view(struct ui *ui, enum action action)
{
	time_t now = time(NULL);
	char date[32];
	/* A summary would have nothing of what these two views show. */
	bool is_special = ui->query.listing.mode || ui->query.lane_columns;

	strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){ 0 }));
	auto_free char *name = xasprintf("heattop-%s%s.txt", date, is_special ? "" : ".summary");

	dialog_open_prompt(&ui->dialog, _("Save as (.summary .txt .svg .html .heat): "), name,
			   start_saving);
	ui->dialog.remark =
		_("A summary has 40 lines, and .txt the whole view. Also: .json .folded .pb.gz");
}

void save_finish(struct ui *ui, struct buffer *warnings)
{
	uint64_t deadline = clock_now() + PATIENCE_AT_EXIT;

	ui->parting_warnings = warnings;
	ui->stale = true; /* so that a late refresh is dropped, as the terminal is closed */
	for (size_t i = ui->waiting_saves.count; i-- > 0;)
		if (!ui->waiting_saves.items[i]->unanswered)
			submit(ui, ui->waiting_saves.items[i]);
	while (ui->saving.count && clock_now() < deadline) {
		struct pollfd pools[] = { { workers_fd(ui->engine_pool), POLLIN },
					  { workers_fd(ui->disk_pool), POLLIN } };

		poll(pools, COUNT_OF(pools), clock_timeout(deadline));
		workers_collect(ui->engine_pool);
		workers_collect(ui->disk_pool);
	}
	vec_foreach(path, &ui->saving) {
		auto_free char *message =
			xasprintf(_("%s was still being saved, and may be incomplete"), *path);

		warn(warnings, message);
	}
	/* No answer is handed to these any more. */
	vec_foreach(job, &ui->waiting_saves)
		destroy_job(*job);
	vec_free(&ui->waiting_saves);
}
