#include "cli/writer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "os/write_problem.h"

#include <assert.h>
#include <errno.h>

enum {
	/* One may be stuck on each of a file, stdout and stderr. */
	MAX_STUCK_WRITES = 3,
	MAX_HELD_DOCUMENTS = 1000,
	MAX_HELD_BYTES = 64 * MIB,
};

struct write_job {
	struct job job;
	struct writer *writer; /* NULL once it has been given up; only for the main thread */
	char *path;
	enum write_mode mode;
	int fd;
	bool may_be_held;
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
		log_warning("cannot write to %s: %s", name, write_problem_text(problem));
	else
		log_debug("wrote %zu bytes to %s", job->document.text.length, name);
	if (!problem || writer->problem || (!job->path && job->fd == STDERR_FILENO))
		return;
	writer->problem = problem;
	free(writer->failed_path);
	writer->failed_path = job->path ? xstrdup(job->path) : NULL;
}

static struct write_job *take_oldest(struct writer *writer)
{
	struct write_job *job = writer->pending.items[0];

	writer->pending_bytes -= job->document.text.length;
	vec_remove(&writer->pending, 0, 1);
	return job;
}

/* Holds a job that has failed, if that is worth it and there is room, and else frees it. */
static void hold_or_finish(struct writer *writer, struct write_job *job)
{
	if (job->may_be_held && !writer->holds_no_more &&
	    output_may_recover(&job->document, job->problem) &&
	    writer->held.count < MAX_HELD_DOCUMENTS && writer->held_bytes < MAX_HELD_BYTES) {
		writer->held_bytes += job->document.text.length;
		vec_push(&writer->held, job);
		return;
	}
	note_outcome(writer, job, job->problem);
	free_write(job);
}

/* The problem of a held document for the same file, or 0. */
static int problem_ahead(const struct writer *writer, const struct write_job *job)
{
	vec_foreach(held, &writer->held)
		if (job->path && text_equal((*held)->path, job->path))
			return (*held)->problem;
	return 0;
}

static void requeue_held(struct writer *writer)
{
	while (writer->held.count)
		vec_insert(&writer->pending, 0, writer->held.items[--writer->held.count]);
	writer->pending_bytes += writer->held_bytes;
	writer->held_bytes = 0;
	writer->retry_is_due = false;
}

/* Only the oldest document is in the pool, which keeps the order. */
static void start_oldest(struct writer *writer)
{
	writer->progress_at = clock_now();
	if (writer->retry_is_due)
		requeue_held(writer);
	while (writer->pending.count) {
		struct write_job *job = writer->pending.items[0];

		job->problem = problem_ahead(writer, job);
		if (!job->problem) {
			workers_submit(writer->pool, &job->job);
			return;
		}
		hold_or_finish(writer, take_oldest(writer));
	}
}

static void finish_write(struct job *base)
{
	struct write_job *job = (struct write_job *)base;
	struct writer *writer = job->writer;

	if (!writer) {
		free_write(job);
		return;
	}
	assert(job == writer->pending.items[0]);
	hold_or_finish(writer, take_oldest(writer));
	start_oldest(writer);
}

void writer_submit(struct writer *writer, struct destination destination, struct buffer *text)
{
	struct write_job *job = xmalloc(sizeof *job);

	*job = (struct write_job){ { run_write, finish_write },
				   writer,
				   destination.path ? xstrdup(destination.path) : NULL,
				   destination.mode,
				   destination.fd,
				   destination.may_be_held,
				   { *text, .is_private = destination.is_private } };
	writer->pending_bytes += text->length;
	*text = (struct buffer){ 0 };
	vec_push(&writer->pending, job);
	writer->retry_is_due |= destination.may_be_held;
	if (writer->pending.count == 1)
		start_oldest(writer);
}

bool writer_is_holding(const struct writer *writer, struct error *reason)
{
	if (writer->held.count)
		output_fail(writer->held.items[0]->path, writer->held.items[0]->problem, reason);
	return writer->held.count;
}

void writer_stop_holding(struct writer *writer)
{
	writer->holds_no_more = writer->retry_is_due = true;
	if (!writer->pending.count)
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
	vec_foreach(job, &writer->held) {
		note_outcome(writer, *job, (*job)->problem);
		free_write(*job);
	}
	writer->pending.count = writer->pending_bytes = 0;
	writer->held.count = writer->held_bytes = 0;
}

void writer_close(struct writer *writer)
{
	writer_give_up(writer);
	workers_destroy(writer->pool);
	vec_free(&writer->pending);
	vec_free(&writer->held);
	free(writer->failed_path);
}
