#include "ui/save.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "os/workers.h"
#include "report/output.h"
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

/* The job owns all that `run` uses but the scope, which lasts as long as the process does. */
struct save_job {
	struct job job;
	char *path;
	struct query *query;
	struct result *result;
	struct engine_status status;
	const struct scope *scope;
	struct columns columns;
	int problem;
	uint64_t asks_again_at, gives_up_at; /* while a snapshot waits for names */

	struct ui *ui;
};

/* What goes with a query, as the context of its request. */
struct save_request {
	uint64_t gives_up_at;
	char path[];
};

struct workers *save_create_pool(void)
{
	return workers_create(
		(struct workers_settings){ "heattop-save", MAX_SAVES, FOREVER, .isolated = true });
}

static void render_and_write(struct job *base)
{
	struct save_job *job = (struct save_job *)base;
	struct document document = { .is_private = format_is_private(format_for_file(job->path)) };

	report_write(&(struct report){ format_for_file(job->path), job->scope, &job->status,
				       job->query, job->result, job->columns, job->path },
		     &document.text);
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

static bool is_filtered(const struct filter *filter)
{
	return filter_hash(filter) !=
	       filter_hash(&(struct filter){ .hide_idle_waits = filter->hide_idle_waits });
}

static void announce(const struct save_job *job)
{
	struct ui *ui = job->ui;
	struct error error;

	if (job->problem) {
		output_fail(job->path, job->problem, &error);
		ui_say(ui, "%s", error.message);
		warn(ui->parting_warnings, error.message);
		return;
	}
	log_info("saved %s", job->path);
	auto_free char *saved =
		xasprintf(job->result->incomplete ? _("Saved %s. Some names were still loading.")
						  : _("Saved %s."),
			  job->path);

	if (job->query->snapshot && job->result->incomplete && ui->parting_warnings)
		warn(ui->parting_warnings, saved);
	if (job->query->snapshot && is_filtered(&job->query->filter))
		ui_say(ui, _("%s A snapshot has the whole window, without zooms or filters."),
		       saved);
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
	query_destroy(job->query);
	result_destroy(job->result);
	free(job->path);
	free(job);
}

static void finish_save(struct job *base)
{
	struct save_job *job = (struct save_job *)base;

	if (!*workers_cancelled(job->ui->disk_pool))
		announce(job);
	forget_path(&job->ui->saving, job->path);
	destroy_job(job);
}

static void take_result(struct ui *ui, struct answer *answer)
{
	const struct save_request *request = answer->context;
	struct save_job *job = xmalloc(sizeof *job);
	uint64_t now = clock_now();

	*job = (struct save_job){ { render_and_write, finish_save },
				  xstrdup(request->path),
				  answer->query,
				  answer->result,
				  ui->status,
				  ui->settings->scope,
				  ui->settings->columns,
				  .asks_again_at = now + BETWEEN_QUERIES,
				  .gives_up_at = request->gives_up_at,
				  .ui = ui };
	answer->query = NULL;
	answer->result = NULL;
	if (job->query->snapshot && !job->result->snapshot.length) {
		ui_say(ui, _("This build of heattop cannot write snapshots."));
		forget_path(&ui->saving, job->path);
		destroy_job(job);
	} else if (job->query->snapshot && job->result->incomplete && now < job->gives_up_at &&
		   !ui->parting_warnings) {
		vec_push(&ui->waiting_saves, job);
	} else {
		workers_submit(ui->disk_pool, &job->job);
	}
}

static void ask(struct ui *ui, const struct query *query, const char *path, uint64_t gives_up_at)
{
	size_t size = strlen(path) + 1;
	struct save_request *request = xmalloc(sizeof *request + size);

	request->gives_up_at = gives_up_at;
	memcpy(request->path, path, size);
	request_query(ui, query, IN_BACKGROUND, take_result, request);
}

uint64_t save_tend(struct ui *ui)
{
	uint64_t now = clock_now(), next = FOREVER;

	for (size_t i = ui->waiting_saves.count; i-- > 0;) {
		struct save_job *job = ui->waiting_saves.items[i];
		/* The end of the loading is news, which brings a refresh and so another call. */
		uint64_t due = ui->status.loading ? job->gives_up_at : job->asks_again_at;

		if (due > now) {
			next = MIN(next, due);
			continue;
		}
		ask(ui, job->query, job->path, job->gives_up_at);
		destroy_job(job);
		vec_remove(&ui->waiting_saves, i, 1);
	}
	return next;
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

	report_fit_query(format_for_file(path), &query);
	if (query.snapshot && !fit_to_snapshot(ui, &query))
		return;
	ui_say(ui, _("Saving %s..."), path);
	vec_push(&ui->saving, xstrdup(path));
	ask(ui, &query, path, clock_now() + PATIENCE_FOR_NAMES);
}

void save_view(struct ui *ui, enum action action)
{
	time_t now = time(NULL);
	char name[64];

	strftime(name, sizeof name, "heattop-%Y%m%d-%H%M%S.txt",
		 localtime_r(&now, &(struct tm){ 0 }));
	dialog_open_prompt(&ui->dialog, _("Save as (.txt .json .folded .pb.gz .html .heat): "),
			   name, start_saving);
}

void save_finish(struct ui *ui, struct buffer *warnings)
{
	uint64_t deadline = clock_now() + PATIENCE_AT_EXIT;

	ui->parting_warnings = warnings;
	ui->stale = true; /* so that a late refresh is dropped, as the terminal is closed */
	vec_foreach(job, &ui->waiting_saves)
		workers_submit(ui->disk_pool, &(*job)->job);
	vec_free(&ui->waiting_saves);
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
}
