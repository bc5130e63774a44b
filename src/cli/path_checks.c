#include "cli/path_checks.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/text.h"
#include "os/new_recording.h"
#include "os/workers.h"
#include "report/output.h"

#include <fcntl.h>
#include <limits.h>

#define PATIENCE (500 * MILLISECOND)

/* What the run does with a file. Of two in a conflict, the earlier one is blamed. */
enum role {
	ROLE_LOG,
	ROLE_REPORT,
	ROLE_STREAM, /* stdout or stderr */
	ROLE_RECORD,
	ROLE_OLD_RECORD, /* where the file at the recording's path moves to */
	ROLE_BASELINE,
	ROLE_REPLAY,
	ROLE_OTHER_INPUT,
};

/* Each name of a file gives the same one. All zeros is none, as for a pipe or a device. */
struct identity {
	dev_t device;
	ino_t inode;
	/* For a file that is not there yet. The inode is then its directory's. */
	char new_name[NAME_MAX + 1];
};

struct use {
	enum role role;
	char *path;
	struct identity identity;
	bool is_identified;
};

typedef VEC(struct use) use_vec;

struct check {
	struct job job;
	use_vec uses;
	int problem;
};

char *path_of_report(const struct options *options, time_t time)
{
	char path[PATH_MAX];

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	bool is_expanded = options->every && strftime(path, sizeof path, options->output,
						      localtime_r(&time, &(struct tm){ 0 }));
#pragma GCC diagnostic pop
	return xstrdup(is_expanded ? path : options->output);
}

static void add_use(use_vec *uses, enum role role, const char *path)
{
	if (path)
		vec_push(uses, { role, xstrdup(path) });
}

static void free_uses(use_vec *uses)
{
	vec_foreach(use, uses)
		free(use->path);
	vec_free(uses);
}

static void free_check(struct job *job)
{
	free_uses(&((struct check *)job)->uses);
	free(job);
}

/* Has a job work on a copy of the uses. If it stalls they stay as they are, and the result is 0. */
static int run_check(void (*run)(struct job *), use_vec *uses)
{
	struct workers *pool = workers_create(
		(struct workers_settings){ "heattop-check", 1, PATIENCE, .isolated = true });
	int problem = 0;

	if (!pool)
		return problem;
	struct check *check = xcopy(&(struct check){ { run, free_check } }, sizeof *check);

	vec_foreach(use, uses)
		add_use(&check->uses, use->role, use->path);
	check->job.subject = check->uses.items[0].path;
	if (workers_call(pool, &check->job)) {
		free_uses(uses);
		*uses = check->uses;
		problem = check->problem;
		free(check);
	}
	workers_destroy(pool);
	return problem;
}

static struct identity identity_of(const struct stat *file)
{
	return S_ISREG(file->st_mode) ? (struct identity){ file->st_dev, file->st_ino }
				      : (struct identity){ 0 };
}

static struct identity identity_of_new(const struct write_path *path, const char *name)
{
	struct identity identity = { path->directory_status.st_dev, path->directory_status.st_ino };

	snprintf(identity.new_name, sizeof identity.new_name, "%s", name);
	return identity;
}

static struct identity identify(const char *name)
{
	struct stat file;

	if (stat(name, &file) == 0)
		return identity_of(&file);
	auto_write_path struct write_path path;

	return write_path_resolve(&path, name) == 0 ? identity_of_new(&path, path.name)
						    : (struct identity){ 0 };
}

static void add_old_record(use_vec *uses, const char *record)
{
	auto_write_path struct write_path path;
	auto_free char *old =
		write_path_resolve(&path, record) == 0 ? new_recording_old_name(&path) : NULL;
	struct stat file;

	if (!old)
		return;
	add_use(uses, ROLE_OLD_RECORD, old);
	vec_last(uses).identity = fstatat(path.directory, old, &file, 0) == 0
					  ? identity_of(&file)
					  : identity_of_new(&path, old);
}

static void identify_files(struct job *job)
{
	use_vec *uses = &((struct check *)job)->uses;
	const char *record = NULL;

	vec_foreach(use, uses) {
		use->identity = identify(use->path);
		if (use->role == ROLE_RECORD)
			record = use->path;
	}
	if (record)
		add_old_record(uses, record);
	vec_foreach(use, uses)
		use->is_identified = true;
}

static bool are_one_file(const struct use *a, const struct use *b)
{
	if (!a->is_identified)
		return text_equal(a->path, b->path);
	return a->identity.inode && a->identity.inode == b->identity.inode &&
	       a->identity.device == b->identity.device &&
	       text_equal(a->identity.new_name, b->identity.new_name);
}

static bool is_recording(enum role role)
{
	return role >= ROLE_RECORD && role <= ROLE_REPLAY;
}

/* For one file in both roles, of which `first` is the earlier. */
static bool are_in_conflict(enum role first, enum role second)
{
	switch (first) {
	case ROLE_LOG:
	case ROLE_REPORT:
		return second != ROLE_STREAM; /* as with -o /dev/stdout */
	case ROLE_STREAM:
		return is_recording(second);
	case ROLE_RECORD:
		return second == ROLE_OTHER_INPUT; /* a baseline lives on as the old recording */
	case ROLE_OLD_RECORD:
		return true;
	default:
		return false;
	}
}

static bool refuse_to_replace_recording(const char *path, struct error *error)
{
	return fail_usage(
		error, _("the report would replace the recording %s; give -o another name"), path);
}

static bool refuse(const struct use *first, const struct use *second, struct error *error)
{
	if (first->role == ROLE_LOG)
		return fail_usage(error,
				  _("the log would be written into %s; give --log another name"),
				  second->path);
	if (first->role == ROLE_REPORT && is_recording(second->role))
		return refuse_to_replace_recording(first->path, error);
	if (first->role == ROLE_STREAM)
		return fail_usage(
			error,
			_("%s would be written into the recording %s; send it to another file"),
			text_base_name(first->path), second->path);
	return fail_usage(error,
			  _("%s is needed for the run, and would be lost; give %s another name"),
			  second->path, first->role == ROLE_REPORT ? "-o" : "--record");
}

static void add_recording(use_vec *uses, enum role role, const char *path)
{
	add_use(uses, role, path && text_equal(path, "-") ? "/dev/stdin" : path);
}

static void list_uses(const struct options *options, use_vec *uses)
{
	const struct engine_settings *engine = &options->engine;
	const struct symbol_options *symbols = &engine->symbols;
	auto_free char *report = options->output ? path_of_report(options, time(NULL)) : NULL;
	const char *program = options->command ? *options->command : NULL;
	const char *inputs[] = { symbols->kallsyms, symbols->vmlinux, symbols->guests.kallsyms,
				 symbols->guests.modules,
				 program && strchr(program, '/') ? program : NULL };

	add_use(uses, ROLE_LOG, options->log);
	add_use(uses, ROLE_REPORT, report);
	add_use(uses, ROLE_RECORD, engine->record);
	add_recording(uses, ROLE_BASELINE, engine->baseline);
	add_recording(uses, ROLE_REPLAY, engine->input);
	if (!uses->count)
		return;
	add_use(uses, ROLE_STREAM, !report || program ? "/dev/stdout" : NULL);
	add_use(uses, ROLE_STREAM, "/dev/stderr");
	for (size_t i = 0; i < COUNT_OF(inputs); i++)
		add_use(uses, ROLE_OTHER_INPUT, inputs[i]);
	vec_foreach(path, &options->files_read)
		add_use(uses, ROLE_OTHER_INPUT, *path);
}

bool paths_check_conflicts(const struct options *options, struct error *error)
{
	CLEANUP(free_uses) use_vec uses = { 0 };

	list_uses(options, &uses);
	if (uses.count)
		run_check(identify_files, &uses);
	vec_foreach(first, &uses)
		vec_foreach(second, &uses)
			if (first->role < second->role &&
			    are_in_conflict(first->role, second->role) &&
			    are_one_file(first, second))
				return refuse(first, second, error);
	return true;
}

static void check_access(struct job *job)
{
	struct check *check = (struct check *)job;

	check->problem = output_check(check->uses.items[0].path);
}

bool path_check_writable(const char *path, struct error *error)
{
	CLEANUP(free_uses) use_vec uses = { 0 };

	add_use(&uses, ROLE_REPORT, path);
	int problem = run_check(check_access, &uses);

	if (problem == REFUSED_RECORDING)
		return refuse_to_replace_recording(path, error);
	return !problem || output_fail(path, problem, error);
}
