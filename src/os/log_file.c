#include "os/log_file.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "os/workers.h"
#include "os/write_path.h"
#include "os/write_whole.h"

#include <errno.h>
#include <fcntl.h>

#define PATIENCE (500 * MILLISECOND)

struct log_job {
	struct job job;
	char *path;
	int lines; /* the pipe's other end */
	int fd, problem;
};

static struct {
	struct workers *writer;
	struct log_job *job;
	int pipe;
	bool is_stderr;
} log_file;

static int open_for_appending(const char *name, int *fd)
{
	auto_write_path struct write_path path;
	int problem = write_path_resolve(&path, name);

	if (problem)
		return problem;
	if (write_path_holds_recording(&path))
		return REFUSED_RECORDING;
	if (path.stream < 0)
		return write_path_open(&path, O_APPEND, 0600, fd);
	*fd = fcntl(path.stream, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? errno : 0;
}

static void open_file(struct job *base)
{
	struct log_job *job = (struct log_job *)base;

	if (!log_file.is_stderr)
		job->problem = open_for_appending(job->path, &job->fd);
	else if ((job->fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) < 0)
		job->problem = errno;
}

/* Lines that do not fit are left out whole, and the disk may have room for later ones. */
static void copy_lines(struct job *base)
{
	struct log_job *job = (struct log_job *)base;
	char block[64 * KIB];
	size_t held = 0;

	for (ssize_t size; (size = read(job->lines, block + held, sizeof block - held)) > 0;) {
		held += (size_t)size;
		const char *last = memrchr(block, '\n', held);
		size_t whole = last ? (size_t)(last + 1 - block) : 0;

		write_whole(job->fd, block, whole, NULL);
		held -= whole;
		memmove(block, block + whole, held);
	}
	close_fd(&job->fd);
}

static void free_job(struct job *base)
{
	struct log_job *job = (struct log_job *)base;

	close_fd(&job->fd);
	close_fd(&job->lines);
	free(job->path);
	free(job);
}

bool log_file_open(const char *path, enum log_level level, struct error *error)
{
	int ends[2];

	log_file.is_stderr = !path;
	path = path ? path : "stderr";
	log_file.writer = workers_create(
		(struct workers_settings){ "heattop-log", 1, 4 * PATIENCE, .isolated = true });
	if (!log_file.writer || pipe2(ends, O_CLOEXEC) != 0)
		return fail(error, _("cannot write %s: %s"), path, strerror(errno));
	struct log_job *job =
		xcopy(&(struct log_job){ { open_file, free_job }, xstrdup(path), ends[0], -1 },
		      sizeof *job);
	auto_close int pipe = ends[1];

	if (!workers_call(log_file.writer, &job->job))
		return fail(error, _("cannot write %s: %s"), path, strerror(ETIMEDOUT));
	int problem = job->problem;

	if (problem) {
		free_job(&job->job);
		return fail(error, _("cannot write %s: %s"), path, write_problem_text(problem));
	}
	fcntl(pipe, F_SETFL, O_NONBLOCK);
	fcntl(pipe, F_SETPIPE_SZ, (int)MIB);
	log_file.job = job;
	log_file.pipe = take_fd(&pipe);
	job->job.run = copy_lines;
	workers_submit(log_file.writer, &job->job);
	log_set_output(log_file.pipe, level);
	return true;
}

bool log_file_is_stderr(void)
{
	return log_file.is_stderr;
}

void log_file_close(void)
{
	if (log_file.job) {
		log_set_output(-1, LOG_ERROR);
		close(log_file.pipe);
		if (workers_await(log_file.writer, &log_file.job->job, PATIENCE))
			free_job(&log_file.job->job);
	}
	workers_destroy(log_file.writer);
	log_file.writer = NULL;
	log_file.job = NULL;
}
