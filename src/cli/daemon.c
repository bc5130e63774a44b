#include "cli/daemon.h"

#include "base/i18n.h"
#include "base/number.h"
#include "push/endpoint.h"
#include "push/pusher.h"
#include "store/writer.h"

/* With a slice's own length and the commit, this stays within the 10 s that a kill may lose. */
#define NAMES_PATIENCE (3 * SECOND)
/* After a stop signal. A second one ends the wait for the disk. */
#define LAST_NAMES_PATIENCE (600 * MILLISECOND)
#define LAST_WRITE_PATIENCE (5 * SECOND)

enum {
	MOST_ROUNDS = 4 /* symbols, then lines, may each take one */
};

/* One job does each step in turn, so that a disk that hangs cannot keep heattop from exiting. */
struct store_job {
	struct job job;
	struct store_settings settings;
	struct store_writer *writer;
	struct excerpt *excerpt;
	uint64_t now;
	struct error error;
	bool succeeded, is_running;
};

static void open_store(struct job *base)
{
	struct store_job *job = (struct store_job *)base;

	job->writer = store_writer_open(&job->settings, job->now, &job->error);
	job->succeeded = job->writer;
}

static void add_excerpt(struct job *base)
{
	struct store_job *job = (struct store_job *)base;

	job->succeeded = store_writer_add(job->writer, job->excerpt, job->now, &job->error);
	excerpt_destroy(job->excerpt);
}

static void close_store(struct job *base)
{
	struct store_job *job = (struct store_job *)base;

	job->succeeded = store_writer_close(job->writer, &job->error);
	job->writer = NULL;
}

static void note_end(struct job *base)
{
	((struct store_job *)base)->is_running = false;
}

static void submit(struct daemon *daemon, void (*step)(struct job *job))
{
	struct store_job *job = daemon->job;

	job->job = (struct job){ step, note_end, job->settings.path };
	job->now = daemon->wall_at_boot + clock_read(CLOCK_BOOTTIME);
	job->is_running = true;
	workers_submit(daemon->pool, &job->job);
}

static bool outcome(const struct store_job *job, struct error *error)
{
	if (!job->succeeded)
		*error = job->error;
	return job->succeeded;
}

static bool leave_behind(struct daemon *daemon, struct error *error)
{
	const char *path = daemon->job->settings.path;

	daemon->job = NULL;
	return fail(error, _("cannot write the store %s: %s"), path,
		    _("its disk does not answer, or is too slow"));
}

static bool start_pusher(struct daemon *daemon, const struct options *options, struct error *error)
{
	if (!options->push.url)
		return true;
	daemon->pusher =
		pusher_start(&options->push, options->engine.host, options->store.path, error);
	/* It may be a word of our command line, which anyone can read and which the store keeps. */
	endpoint_erase_secrets((char *)options->push.url);
	return daemon->pusher;
}

/* No signal is caught yet, so one simply ends a start that hangs. */
bool daemon_open(struct daemon *daemon, const struct options *options, struct error *error)
{
	*daemon = (struct daemon){
		workers_create(
			(struct workers_settings){ "heattop-store", 1, FOREVER, .isolated = true }),
		xcopy(&(struct store_job){ .settings = options->store }, sizeof *daemon->job),
		host_wall_time(options->engine.host) - clock_read(CLOCK_BOOTTIME),
	};
	if (!daemon->pool)
		return fail(error, _("no file descriptor is left; raise the limit with ulimit -n"));
	submit(daemon, open_store);
	if (!workers_await(daemon->pool, &daemon->job->job, FOREVER))
		return leave_behind(daemon, error);
	return outcome(daemon->job, error) && start_pusher(daemon, options, error);
}

/* Meanwhile the engine goes on sampling, and keeps its slices within its budget. */
static bool do_step(struct daemon *daemon, struct session *session, void (*step)(struct job *job),
		    struct error *error)
{
	submit(daemon, step);
	while (daemon->job->is_running) {
		if (session->interruptions > 1 ||
		    (session->stopped_at &&
		     clock_now() > session->stopped_at + LAST_WRITE_PATIENCE))
			return leave_behind(daemon, error);
		session_wait_until(session, workers_fd(daemon->pool), FOREVER);
		workers_collect(daemon->pool);
	}
	return outcome(daemon->job, error);
}

/* Returns false if the wait was cut short. */
static bool await_names(struct session *session, uint64_t deadline)
{
	struct engine_status status;

	for (;;) {
		engine_status(session->engine, &status);
		if (session->stopped_at)
			deadline = MIN(deadline, session->stopped_at + LAST_NAMES_PATIENCE);
		if (!status.loading || clock_now() >= deadline)
			return !status.loading;
		session_wait_until(session, engine_fd(session->engine), deadline);
	}
}

/* An excerpt starts the loading of the names that it lacks, so it is taken again once they have
 * come. */
static struct excerpt *excerpt_with_names(struct session *session, struct span span)
{
	uint64_t deadline = clock_now() + NAMES_PATIENCE;
	struct excerpt *excerpt = engine_excerpt(session->engine, span);
	bool patient = true;

	for (int round = 1; patient && excerpt->incomplete && round < MOST_ROUNDS; round++) {
		patient = await_names(session, deadline);
		excerpt_destroy(excerpt);
		excerpt = engine_excerpt(session->engine, span);
	}
	if (excerpt->incomplete && !patient)
		vec_push(
			&excerpt->notices,
			xstrdup("Some names or lines took too long to load, and were not stored."));
	return excerpt;
}

bool daemon_run(struct daemon *daemon, struct session *session, struct error *error)
{
	struct engine_status status;

	engine_confirm_start(session->engine);
	session_say(session, _("recording into %s"), session->options->store.path);
	pusher_wake(daemon->pusher);
	for (uint64_t done = 0;;) {
		engine_status(session->engine, &status);
		if (status.closed_until > done) {
			daemon->job->excerpt = excerpt_with_names(
				session, (struct span){ done, status.closed_until });
			done = status.closed_until;
			engine_forget(session->engine, done);
			if (!do_step(daemon, session, add_excerpt, error))
				return false;
			pusher_wake(daemon->pusher);
		} else if (status.ended) {
			session_restore_terminal(session);
			return do_step(daemon, session, close_store, error);
		} else {
			session_wait(session);
		}
	}
}

void daemon_close(struct daemon *daemon)
{
	if (daemon->job && daemon->job->writer) {
		submit(daemon, close_store);
		if (!workers_await(daemon->pool, &daemon->job->job, LAST_WRITE_PATIENCE))
			daemon->job = NULL;
	}
	pusher_stop(daemon->pusher);
	workers_destroy(daemon->pool);
	free(daemon->job);
}
