#include "os/log_file.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "os/workers.h"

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
} log_file;

static void open_file(struct job *base)
{
	struct log_job *job = (struct log_job *)base;

	job->fd = open(job->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0600);
	job->problem = job->fd < 0 ? errno : 0;
}

static void copy_lines(struct job *base)
{
	struct log_job *job = (struct log_job *)base;
	char block[64 * KIB];

	for (ssize_t size; (size = read(job->lines, block, sizeof block)) > 0;)
		if (write(job->fd, block, (size_t)size) != size)
			job->problem = errno; /* the disk may have room again later */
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
		return fail(error, _("cannot write %s: %s"), path, strerror(problem));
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
