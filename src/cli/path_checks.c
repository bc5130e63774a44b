#include "cli/path_checks.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/text.h"
#include "os/workers.h"
#include "report/output.h"

#include <sys/stat.h>

#define PATIENCE (500 * MILLISECOND)

struct check {
	struct job job;
	char *path, *other;
	int answer;
};

static void free_check(struct job *job)
{
	struct check *check = (struct check *)job;

	free(check->path);
	free(check->other);
	free(check);
}

/* Returns the job's answer, or 0 if it has stalled. */
static int run_check(void (*run)(struct job *), const char *path, const char *other)
{
	struct workers *pool = workers_create(
		(struct workers_settings){ "heattop-check", 1, PATIENCE, .isolated = true });
	int answer = 0;

	if (!pool)
		return answer;
	struct check *check = xmalloc(sizeof *check);

	*check = (struct check){ { run, free_check }, xstrdup(path), xstrdup(other) };
	check->job.subject = check->path;
	if (workers_call(pool, &check->job)) {
		answer = check->answer;
		free_check(&check->job);
	}
	workers_destroy(pool);
	return answer;
}

static void compare_files(struct job *job)
{
	struct check *check = (struct check *)job;
	struct stat a, b;

	check->answer = stat(check->path, &a) == 0 && S_ISREG(a.st_mode) &&
			stat(check->other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool paths_are_one_file(const char *a, const char *b)
{
	return a && b && (text_equal(a, b) || run_check(compare_files, a, b));
}

static void check_access(struct job *job)
{
	struct check *check = (struct check *)job;

	check->answer = output_check(check->path);
}

bool path_check_writable(const char *path, struct error *error)
{
	int problem = run_check(check_access, path, "");

	return !problem || output_fail(path, problem, error);
}

bool paths_check_conflicts(const struct options *options, struct error *error)
{
	const struct engine_settings *engine = &options->engine;

	if (paths_are_one_file(options->output, engine->input) ||
	    paths_are_one_file(options->output, engine->record) ||
	    paths_are_one_file(options->output, engine->baseline))
		return fail_usage(
			error, _("the report would replace the recording %s; give -o another name"),
			options->output);
	const char *others[] = { options->output, engine->input, engine->record, engine->baseline };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (paths_are_one_file(options->log, others[i]))
			return fail_usage(
				error,
				_("the log would be written into %s; give --log another name"),
				others[i]);
	return true;
}
