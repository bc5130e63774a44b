#include "engine/engine.h"

#include "base/i18n.h"
#include "base/number.h"
#include "engine/baseline.h"
#include "engine/collect.h"
#include "engine/live_feed.h"
#include "engine/processes.h"
#include "engine/replay_feed.h"
#include "engine/store_feed.h"
#include "os/mutex.h"
#include "os/signals.h"
#include "os/write_problem.h"
#include "store/part.h"
#include "store/snapshot.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

/* Something that only the engine's thread can do, and that its caller waits for. */
struct call {
	void (*run)(struct engine *engine, struct call *call);
	bool watch;
	struct error *error;
	uint64_t time;
	size_t count;
	pid_t pid;
	uint64_t serial;
	struct process_details *details;
	bool succeeded, done;
};

/* What other threads have asked for. */
struct mailbox {
	uint64_t stop_at; /* or 0 */
	uint64_t forget_before;
	struct span held[MAX_HELD];
	bool start_confirmed, may_ask_runtimes, quit;
	struct call *call; /* or NULL */
};

struct engine {
	struct turn_lock lock; /* over these: */
	struct run_state run;
	bool answer_was_incomplete;
	bool was_loading;
	size_t announced_stalls;

	/* Its own thread's: */
	struct feed *feed;
	struct baseline baseline;

	pthread_mutex_t mutex; /* over these, and never held for long: */
	pthread_cond_t changed;
	struct mailbox mailbox;
	struct engine_status status;
	int recording_problem;

	pthread_mutex_t one_query, one_call;
	int wake, news; /* eventfds: for the engine's thread, and for its user */
	pthread_t thread;
	bool running, gave_up_on_recording;
};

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

/* Copies the status out, ends this thread's turn with the model, and then tells of any news. */
static void publish(struct engine *engine)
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
	publish(engine);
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
	publish(engine);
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
	publish(engine);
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

/*
 * The mailbox is this thread's until the end of the block, and the engine's thread is then woken.
 */
#define POST(engine)                                                        \
	__attribute__((cleanup(end_post), unused)) struct engine *posting = \
		(pthread_mutex_lock(&(engine)->mutex), engine)

static void end_post(struct engine **engine)
{
	pthread_mutex_unlock(&(*engine)->mutex);
	eventfd_write((*engine)->wake, 1);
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

int engine_fd(const struct engine *engine)
{
	return engine->news;
}

void engine_status(struct engine *engine, struct engine_status *status)
{
	eventfd_read(engine->news, &(eventfd_t){ 0 });
	HOLD(mail, &engine->mutex);

	*status = engine->status;
}

void engine_confirm_start(struct engine *engine)
{
	POST(engine);

	engine->mailbox.start_confirmed = true;
}

void engine_stop(struct engine *engine)
{
	POST(engine);

	if (!engine->mailbox.stop_at)
		engine->mailbox.stop_at = clock_now();
}

/* The engine need not wake for it, as it reads its mail before it changes any slice. */
void engine_hold(struct engine *engine, const struct span spans[MAX_HELD])
{
	HOLD(mail, &engine->mutex);

	memcpy(engine->mailbox.held, spans, sizeof engine->mailbox.held);
}

void engine_forget(struct engine *engine, uint64_t before)
{
	POST(engine);

	engine->mailbox.forget_before = before;
}

void engine_allow_jvm_attach(struct engine *engine)
{
	POST(engine);

	engine->mailbox.may_ask_runtimes = true;
}

bool engine_finish_recording(struct engine *engine, uint64_t limit, struct error *error)
{
	const char *path = engine->run.settings->record;
	uint64_t deadline = clock_now() + limit;

	if (!path)
		return true;
	engine_stop(engine);
	HOLD(mail, &engine->mutex);

	if (!engine->mailbox.start_confirmed)
		return true;
	/* In short waits, so that a watchdog sees this thread run. */
	while (engine->status.is_recording && clock_now() < deadline)
		condition_wait_until(&engine->changed, &engine->mutex,
				     MIN(deadline, clock_now() + 100 * MILLISECOND));
	engine->gave_up_on_recording = engine->status.is_recording;
	if (engine->recording_problem)
		return fail(error, _("the recording %s ends early: %s"), path,
			    write_problem_text(engine->recording_problem));
	return !engine->status.is_recording ||
	       fail(error, _("the recording %s ends early: %s"), path,
		    _("its disk does not answer, or is too slow"));
}

/*
 * The engine's thread must hear of new jobs, to watch them, and of history that it could not
 * drop.
 */
static void end_query(struct engine *engine, bool is_incomplete)
{
	struct model *model = &engine->run.model;
	bool wakes = engine->run.settings->paced;

	for (enum pool pool = 0; pool < POOLS; pool++)
		wakes |= workers_are_busy(model->pools[pool]);
	engine->answer_was_incomplete = is_incomplete;
	publish(engine);
	if (wakes)
		eventfd_write(engine->wake, 1);
}

struct result *engine_query(struct engine *engine, const struct query *query)
{
	HOLD(querying, &engine->one_query);
	UNTRANSLATED_IF(query->untranslated);

	turn_begin(&engine->lock);
	struct feed *feed = engine->feed;
	struct run_state *run = &engine->run;
	struct result *result =
		feed->answer ? feed->answer(feed, query) : model_query(&run->model, query);
	auto_excerpt struct excerpt *excerpt = NULL;

	if (query->snapshot && parts_are_supported(&(struct error){ 0 })) {
		excerpt = feed->take_excerpt
				  ? feed->take_excerpt(feed, query)
				  : model_excerpt(&run->model, &run->status, result->window.span);
		result->incomplete |= excerpt->incomplete;
	}
	end_query(engine, result->incomplete);
	if (excerpt)
		snapshot_write(excerpt, &result->snapshot);
	return result;
}

struct excerpt *engine_excerpt(struct engine *engine, struct span span)
{
	HOLD(querying, &engine->one_query);

	turn_begin(&engine->lock);
	struct excerpt *excerpt = model_excerpt(&engine->run.model, &engine->run.status, span);

	if (!excerpt->incomplete)
		model_release_unused(&engine->run.model);
	end_query(engine, excerpt->incomplete);
	return excerpt;
}

void engine_details(struct engine *engine, struct location location, struct details *details)
{
	HOLD(querying, &engine->one_query);

	turn_begin(&engine->lock);
	model_details(&engine->run.model, location, details);
	end_query(engine, engine->answer_was_incomplete || details->incomplete);
}

static void make_call(struct engine *engine, struct call *call)
{
	HOLD(calling, &engine->one_call);
	HOLD(mail, &engine->mutex);

	engine->mailbox.call = call;
	eventfd_write(engine->wake, 1);
	while (!call->done)
		pthread_cond_wait(&engine->changed, &engine->mutex);
}

static void describe_process(struct engine *engine, struct call *call)
{
	read_process_details(&engine->run.model, call->pid, call->serial, call->details);
}

void engine_process_details(struct engine *engine, pid_t pid, uint64_t serial,
			    struct process_details *details)
{
	make_call(engine, &(struct call){ describe_process, .pid = pid, serial, details });
}

static void catch_up(struct engine *engine)
{
	if (!engine->run.status.ended && engine->feed->catch_up)
		engine->feed->catch_up(engine->feed);
}

static void cut(struct engine *engine, struct call *call)
{
	catch_up(engine);
	model_cut(&engine->run.model);
	call->time = profile_now(&engine->run.model.profile);
}

uint64_t engine_cut(struct engine *engine)
{
	struct call call = { cut };

	make_call(engine, &call);
	return call.time;
}

static bool change_watch(struct engine *engine, bool watch, struct error *error)
{
	struct engine_status *status = &engine->run.status;
	struct model *model = &engine->run.model;

	if (!engine->feed->watch_waits)
		return !watch || status->watching_waits ||
		       fail(error, "%s",
			    status->is_stored ? _("none were stored; the recorder needs --off-cpu")
					      : _("the recording has no context switches"));
	catch_up(engine);
	if (status->ended)
		return !watch || fail(error, _("sampling has ended"));
	turn_end(&engine->lock);
	bool changed = engine->feed->watch_waits(engine->feed, watch, error);

	turn_begin(&engine->lock);
	if (changed)
		status->watching_waits = watch;
	if (changed && !watch)
		model_take(model, &(struct record){ RECORD_WATCH, .time = model_now(model) });
	return changed;
}

static void watch_waits(struct engine *engine, struct call *call)
{
	call->succeeded = change_watch(engine, call->watch, call->error);
}

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error)
{
	struct call call = { watch_waits, watch, error };

	make_call(engine, &call);
	return call.succeeded;
}

static void include_descendants(struct engine *engine, struct call *call)
{
	struct feed *feed = engine->feed;

	catch_up(engine);
	if (engine->run.status.ended || !feed->include_descendants) {
		call->succeeded = fail(call->error, _("sampling has ended"));
		return;
	}
	turn_end(&engine->lock);
	call->succeeded = feed->include_descendants(feed, &call->count, call->error);
	turn_begin(&engine->lock);
	engine->run.status.has_descendants |= call->count > 0;
	if (call->count && engine->run.recorder)
		notices_set(
			&engine->run.model.notices, "recorded-descendants",
			N_("The recording lacks the descendants until T was pressed, and its replay cannot tell. Replay it with --from, or record with --tree."));
}

bool engine_include_descendants(struct engine *engine, size_t *count, struct error *error)
{
	struct call call = { include_descendants, .error = error };

	make_call(engine, &call);
	*count = call.count;
	return call.succeeded;
}
