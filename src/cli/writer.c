#include "cli/writer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"

#include <assert.h>
#include <errno.h>

enum {
	/* One may be stuck on each of a file, stdout and stderr. */
	MAX_STUCK_WRITES = 3
};

struct write_job {
	struct job job;
	struct writer *writer; /* NULL once it has been given up; only for the main thread */
	char *path;
	enum write_mode mode;
	int fd;
	struct document document;
	int problem;
};

bool writer_open(struct writer *writer)
{
	*writer = (struct writer){ workers_create((struct workers_settings){
		"heattop-write", MAX_STUCK_WRITES, FOREVER, .isolated = true }) };
	return writer->pool;
}

static void run_write(struct job *base)
{
	struct write_job *job = (struct write_job *)base;

	job->problem = job->path ? output_to_file(job->path, job->mode, &job->document)
				 : output_to_descriptor(job->fd, &job->document);
}

static void free_write(struct write_job *job)
{
	buffer_deinit(&job->document.text);
	free(job->path);
	free(job);
}

static void note_outcome(struct writer *writer, const struct write_job *job, int problem)
{
	const char *name = job->path ? job->path : job->fd == STDERR_FILENO ? "stderr" : "stdout";

	if (problem)
		log_warning("cannot write to %s: %s", name, strerror(problem));
	else
		log_debug("wrote %zu bytes to %s", job->document.text.length, name);
	if (!problem || writer->problem || (!job->path && job->fd == STDERR_FILENO))
		return;
	writer->problem = problem;
	free(writer->failed_path);
	writer->failed_path = job->path ? xstrdup(job->path) : NULL;
}

/* Only the oldest document is in the pool, which keeps the order. */
static void start_oldest(struct writer *writer)
{
	writer->progress_at = clock_now();
	if (writer->pending.count)
		workers_submit(writer->pool, &writer->pending.items[0]->job);
}

static void finish_write(struct job *base)
{
	struct write_job *job = (struct write_job *)base;
	struct writer *writer = job->writer;

	if (writer) {
		assert(job == writer->pending.items[0]);
		note_outcome(writer, job, job->problem);
		writer->pending_bytes -= job->document.text.length;
		vec_remove(&writer->pending, 0, 1);
		start_oldest(writer);
	}
	free_write(job);
}

void writer_submit(struct writer *writer, struct destination destination, struct buffer *text)
{
	struct write_job *job = xmalloc(sizeof *job);

	*job = (struct write_job){ { run_write, finish_write },
				   writer,
				   destination.path ? xstrdup(destination.path) : NULL,
				   destination.mode,
				   destination.fd,
				   { *text } };
	writer->pending_bytes += text->length;
	*text = (struct buffer){ 0 };
	vec_push(&writer->pending, job);
	if (writer->pending.count == 1)
		start_oldest(writer);
}

uint64_t writer_progress_at(const struct writer *writer)
{
	assert(writer->pending.count);
	uint64_t written_at = writer->pending.items[0]->document.progress_at;

	return MAX(writer->progress_at, written_at);
}

void writer_give_up(struct writer *writer)
{
	vec_foreach(job, &writer->pending) {
		note_outcome(writer, *job, ETIMEDOUT);
		if (job == writer->pending.items)
			(*job)->writer = NULL;
		else
			free_write(*job);
	}
	writer->pending.count = writer->pending_bytes = 0;
}

void writer_close(struct writer *writer)
{
	writer_give_up(writer);
	workers_destroy(writer->pool);
	vec_free(&writer->pending);
	free(writer->failed_path);
}
