#include "engine/engine.h"

#include "base/i18n.h"
#include "base/number.h"
#include "engine/collect.h"
#include "engine/engine_state.h"
#include "engine/live_feed.h"
#include "engine/replay_feed.h"
#include "engine/store_feed.h"
#include "os/signals.h"
#include "store/snapshot.h"

#include <poll.h>

static void describe_first_target(struct run_state *run)
{
	const struct scope *scope = &run->settings->sampling.scope;
	const struct thread *thread =
		scope->ids.count ? machine_find_thread(&run->model.machine, scope->ids.items[0])
				 : NULL;

	if (!thread)
		return;
	memcpy(run->status.name,
	       scope->kind == SCOPE_THREADS ? thread->comm : thread->process->name, COMM_SIZE);
	run->status.threads = thread->process->live_threads;
}

static void update_status(struct run_state *run)
{
	struct model *model = &run->model;
	struct engine_status *status = &run->status;
	bool reads = workers_are_busy(model->pools[POOL_OPENER]) ||
		     workers_are_busy(model->pools[POOL_LOADER]);

	describe_first_target(run);
	status->now = profile_now(&model->profile);
	status->closed_until = model_closed_until(model);
	status->downloading = !reads && workers_are_busy(model->pools[POOL_FETCHER]);
	status->loading = reads || status->downloading;
}

void engine_publish(struct engine *engine)
{
	struct run_state *run = &engine->run;
	struct recorder_status recorder = run->recorder
						  ? recorder_status(run->recorder)
						  : (struct recorder_status){ .closed = true };

	update_status(run);
	run->has_news |= ((engine->answer_was_incomplete || run->settings->input) &&
			  !run->status.loading && engine->was_loading) ||
			 (run->status.is_recording && recorder.closed);
	engine->was_loading = run->status.loading;
	run->status.unwritten = recorder.unwritten;
	run->status.is_recording = !recorder.closed;
	bool has_news = run->has_news;

	run->has_news = false;
	pthread_mutex_lock(&engine->mutex);
	engine->status = run->status;
	engine->recording_problem = recorder.problem;
	pthread_cond_broadcast(&engine->changed);
	pthread_mutex_unlock(&engine->mutex);
	turn_end(&engine->lock);
	if (has_news)
		eventfd_write(engine->news, 1);
}

static struct mailbox read_mail(struct engine *engine)
{
	HOLD(mail, &engine->mutex);
	struct mailbox mailbox = engine->mailbox;

	engine->mailbox.call = NULL;
	return mailbox;
}

static void answer_call(struct engine *engine, struct call *call)
{
	turn_begin(&engine->lock);
	call->run(engine, call);
	engine_publish(engine);
	HOLD(mail, &engine->mutex);

	call->done = true;
	pthread_cond_broadcast(&engine->changed);
}

static void follow_requests(struct engine *engine, const struct mailbox *mailbox)
{
	struct model *model = &engine->run.model;

	memcpy(model->profile.held, mailbox->held, sizeof mailbox->held);
	model->dsos.may_ask_runtimes |= mailbox->may_ask_runtimes;
	if (!model->profile.is_being_read)
		profile_forget(&model->profile, mailbox->forget_before);
	if (mailbox->start_confirmed && engine->run.recorder)
		recorder_begin(engine->run.recorder);
	if (mailbox->stop_at && !engine->run.status.ended)
		engine->feed->stop(engine->feed, mailbox->stop_at);
}

/* A JIT's polls end all the time, so a job is news only if it has changed something. */
static void take_jobs(struct engine *engine)
{
	struct model *model = &engine->run.model;
	CLEANUP(string_vec_free) string_vec stalled = { 0 };
	uint64_t version = model->dsos.names_version;

	if (model_tend(model) || engine->announced_stalls)
		model_list_stalled(model, &stalled);
	engine->run.has_news |=
		model->dsos.names_version != version || stalled.count != engine->announced_stalls;
	engine->announced_stalls = stalled.count;
}

enum {
	SOURCE_FEED,
	SOURCE_WAKE,
	SOURCE_POOLS,
	SOURCES = SOURCE_POOLS + POOLS
};

/* One batch of records and jobs. Returns when the next is due, and says what else to wait for. */
static uint64_t step(struct engine *engine, const struct mailbox *mailbox,
		     struct pollfd *feed_source)
{
	struct run_state *run = &engine->run;
	struct feed *feed = engine->feed;

	turn_begin(&engine->lock);
	follow_requests(engine, mailbox);
	if (!run->status.ended && (feed_source->revents || clock_now() >= feed->next_pump(feed)))
		feed->pump(feed);
	take_jobs(engine);
	bool has_ended = run->status.ended;
	uint64_t due = has_ended ? FOREVER : feed->next_pump(feed);

	feed_source->fd = has_ended ? -1 : feed->fd(feed);
	engine_publish(engine);
	if (has_ended)
		feed->close(feed);
	else if (feed->maintain)
		feed->maintain(feed);
	for (enum pool pool = 0; pool < POOLS; pool++)
		due = MIN(due, workers_next_check(run->model.pools[pool]));
	return due;
}

static void *run_loop(void *argument)
{
	struct engine *engine = argument;
	struct pollfd sources[SOURCES] = {
		[SOURCE_FEED] = { -1, POLLIN }, [SOURCE_WAKE] = { engine->wake, POLLIN }
	};
	UNTRANSLATED_IF(engine->run.settings->untranslated);

	for (enum pool pool = 0; pool < POOLS; pool++)
		sources[SOURCE_POOLS + pool] =
			(struct pollfd){ workers_fd(engine->run.model.pools[pool]), POLLIN };
	for (;;) {
		if (sources[SOURCE_WAKE].revents)
			eventfd_read(engine->wake, &(eventfd_t){ 0 });
		struct mailbox mailbox = read_mail(engine);

		if (mailbox.call)
			answer_call(engine, mailbox.call);
		if (mailbox.quit)
			return NULL;
		poll(sources, SOURCES,
		     clock_timeout(step(engine, &mailbox, &sources[SOURCE_FEED])));
	}
}

static bool open_sources(struct engine *engine, struct error *error)
{
	struct run_state *run = &engine->run;
	const struct engine_settings *settings = run->settings;
	bool is_stored = settings->input && path_is_stored(settings->input);

	run->status.stacks = settings->sampling.stacks != STACKS_NONE;
	if (settings->input && !(engine->feed = is_stored ? store_feed_open(run, error)
							  : replay_feed_open(run, error)))
		return false;
	if (run->status.stacks)
		model_take_stacks(
			&run->model,
			(struct unwind_settings){ settings->max_depth,
						  .by_frame_pointer = settings->sampling.stacks ==
								      STACKS_FRAME_POINTER });
	/* The baseline takes a while, during which no live record may pile up. */
	if ((settings->baseline && !baseline_read(&engine->baseline, run, error)) ||
	    (!settings->input && !(engine->feed = live_feed_open(run, error))) ||
	    (settings->baseline && !baseline_match(&engine->baseline, run, error)))
		return false;
	if (is_stored)
		store_feed_start(engine->feed);
	else if (settings->input)
		replay_feed_start(engine->feed);
	return settings->input || live_feed_start(engine->feed, error);
}

static bool lack_resources(struct error *error)
{
	return fail(
		error,
		_("no file descriptor or thread is left; raise the limits with ulimit -n and ulimit -u"));
}

static bool open_everything(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->run.settings;
	struct model_settings model_settings = {
		.host = settings->host,
		.symbols = &settings->symbols,
		.history = settings->history,
		.data = settings->sampling.data,
		.lock = &engine->lock,
		.is_recorder = settings->is_recorder,
		.is_replay = settings->input,
	};
	bool ready = model_init(&engine->run.model, &model_settings);

	engine->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!ready || engine->wake < 0 || engine->news < 0)
		return lack_resources(error);
	turn_begin(&engine->lock);
	if (!open_sources(engine, error)) {
		turn_end(&engine->lock);
		return false;
	}
	engine_publish(engine);
	engine->running = thread_start(&engine->thread, "heattop-engine", run_loop, engine);
	return engine->running || lack_resources(error);
}

struct engine *engine_start(const struct engine_settings *settings, struct error *error)
{
	struct engine *engine = xmalloc(sizeof *engine);

	*engine = (struct engine){
		TURN_LOCK_INIT,
		.run.settings = settings,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.one_query = PTHREAD_MUTEX_INITIALIZER,
		.one_call = PTHREAD_MUTEX_INITIALIZER,
	};
	condition_init(&engine->changed);
	if (open_everything(engine, error))
		return engine;
	engine_destroy(engine);
	return NULL;
}

static void ask_to_quit(struct engine *engine)
{
	POST(engine);

	engine->mailbox.quit = true;
}

void engine_destroy(struct engine *engine)
{
	struct model *model = &engine->run.model;

	if (engine->running) {
		engine_finish_recording(engine, engine->gave_up_on_recording ? 0 : SECOND,
					&(struct error){ 0 });
		ask_to_quit(engine);
		pthread_join(engine->thread, NULL);
	}
	if (engine->feed)
		engine->feed->close(engine->feed);
	/* A query that was abandoned may still have the model. */
	if (workers_were_abandoned())
		return;
	turn_begin(&engine->lock);
	model->recorder = NULL;
	if (!model_end_jobs(model))
		return;
	recorder_destroy(engine->run.recorder);
	if (engine->feed && engine->feed->destroy)
		engine->feed->destroy(engine->feed);
	model_deinit(model);
	turn_end(&engine->lock);
	free(engine->feed);
	baseline_deinit(&engine->baseline);
	close_fd(&engine->wake);
	close_fd(&engine->news);
	free(engine);
}
