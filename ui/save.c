#include "ui/save.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "os/workers.h"
#include "report/output.h"
#include "report/report.h"
#include "ui/requests.h"

#include <poll.h>

#define PATIENCE_AT_EXIT (400 * MILLISECOND)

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

	struct ui *ui;
};

struct workers *save_create_pool(void)
{
	return workers_create(
		(struct workers_settings){ "heattop-save", MAX_SAVES, FOREVER, .isolated = true });
}

static void render_and_write(struct job *base)
{
	struct save_job *job = (struct save_job *)base;
	struct document document = { 0 };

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
	if (job->result->incomplete)
		ui_say(ui, _("Saved %s. Some names were still loading."), job->path);
	else
		ui_say(ui, _("Saved %s."), job->path);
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

static void finish_save(struct job *base)
{
	struct save_job *job = (struct save_job *)base;

	if (!*workers_cancelled(job->ui->disk_pool))
		announce(job);
	forget_path(&job->ui->saving, job->path);
	query_destroy(job->query);
	result_destroy(job->result);
	free(job->path);
	free(job);
}

static void write_result(struct ui *ui, struct answer *answer)
{
	struct save_job *job = xmalloc(sizeof *job);

	*job = (struct save_job){ { render_and_write, finish_save },
				  answer->context,
				  answer->query,
				  answer->result,
				  ui->status,
				  ui->settings->scope,
				  ui->settings->columns,
				  .ui = ui };
	*answer = (struct answer){ 0 };
	workers_submit(ui->disk_pool, &job->job);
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
	char *path = file_expand_home(name);

	ui_say(ui, _("Saving %s..."), path);
	vec_push(&ui->saving, xstrdup(path));
	report_fit_query(format_for_file(path), &query);
	request_query(ui, &query, IN_BACKGROUND, write_result, path);
}

void save_view(struct ui *ui, enum action action)
{
	time_t now = time(NULL);
	char name[64];

	strftime(name, sizeof name, "heattop-%Y%m%d-%H%M%S.txt",
		 localtime_r(&now, &(struct tm){ 0 }));
	dialog_open_prompt(&ui->dialog, _("Save as (.txt, .json, .folded, .pb.gz or .html): "),
			   name, start_saving);
}

void save_finish(struct ui *ui, struct buffer *warnings)
{
	uint64_t deadline = clock_now() + PATIENCE_AT_EXIT;

	ui->parting_warnings = warnings;
	ui->stale = true; /* so that a late refresh is dropped, as the terminal is closed */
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
