#include "engine/engine_state.h"

#include "base/i18n.h"
#include "base/number.h"
#include "os/signals.h"

#include <poll.h>
#include <sys/eventfd.h>

static struct engine *begin_turn(struct engine *engine)
{
	pthread_mutex_lock(&engine->next_turn);
	pthread_mutex_lock(&engine->lock);
	pthread_mutex_unlock(&engine->next_turn);
	return engine;
}

/* News goes out last, so that whoever it wakes finds the lock free. */
static void end_turn(struct engine **turn)
{
	struct engine *engine = *turn;
	bool has_news = engine->has_news;

	engine->has_news = false;
	dso_set_close_files(&engine->model.dsos);
	pthread_mutex_unlock(&engine->lock);
	if (has_news)
		eventfd_write(engine->news, 1);
}

/* The model is this thread's until the end of the block. */
#define TAKE_TURN(engine) \
	__attribute__((cleanup(end_turn), unused)) struct engine *turn = begin_turn(engine)

/* For a call that changes what the engine's thread should wait for. */
static void wake(struct engine *engine)
{
	eventfd_write(engine->wake, 1);
}

void engine_end(struct engine *engine, uint64_t time)
{
	model_advance(&engine->model, time);
	model_cut(&engine->model);
	engine->feed = NULL;
	engine->status.ended = engine->has_news = true;
}

enum {
	SOURCE_FEED,
	SOURCE_WAKE,
	SOURCE_LOADER,
	SOURCE_FETCHER,
	SOURCES
};

/* Attends to what was ready, and says what to wait for next. Returns false to quit. */
static bool step(struct engine *engine, struct pollfd sources[SOURCES], uint64_t *due)
{
	TAKE_TURN(engine);
	eventfd_t ignored;

	if (engine->quitting)
		return false;
	if (sources[SOURCE_WAKE].revents)
		eventfd_read(engine->wake, &ignored);
	if (engine->feed &&
	    (sources[SOURCE_FEED].revents || clock_now() >= engine->feed->next_pump(engine)))
		engine->feed->pump(engine);
	engine->has_news |= model_tend(&engine->model);
	sources[SOURCE_FEED].fd = engine->feed ? engine->feed->fd(engine) : -1;
	*due = engine->feed ? engine->feed->next_pump(engine) : FOREVER;
	return true;
}

static void *run(void *argument)
{
	struct engine *engine = argument;
	struct pollfd sources[SOURCES] = {
		[SOURCE_FEED] = { -1, POLLIN },
		[SOURCE_WAKE] = { engine->wake, POLLIN },
		[SOURCE_LOADER] = { engine->model.dsos.loader.done.fd, POLLIN },
		[SOURCE_FETCHER] = { engine->model.dsos.fetcher.done.fd, POLLIN },
	};
	UNTRANSLATED_IF(engine->settings->untranslated);

	for (uint64_t due; step(engine, sources, &due);)
		poll(sources, SOURCES, clock_timeout(due));
	return NULL;
}

void engine_describe_events(struct engine *engine, const event_spec_vec *events)
{
	struct engine_status *status = &engine->status;

	vec_foreach(spec, events) {
		struct event_info event = {
			.frequency = spec->attr.freq ? spec->attr.sample_freq : 0,
			.period = spec->attr.freq ? 0 : spec->attr.sample_period,
			.user_only = spec->attr.exclude_kernel,
			.in_nanoseconds = event_is_clock(&spec->attr),
			.measures_time = event_measures_time(&spec->attr),
		};

		memcpy(event.name, spec->name, sizeof event.name);
		engine->model.events[status->event_count] = event;
		status->events[status->event_count++] = event;
	}
}

static bool open_sources(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;
	bool wants_stacks = settings->sampling.stacks != STACKS_NONE;
	event_spec_vec baseline_events = { 0 };

	if (settings->input && !replay_feed_open(engine, error))
		return false;
	/* A recording of nothing but waits is shown as --off-cpu would show it. */
	if (settings->input)
		wants_stacks = replay_has_stacks(engine->replay) &&
			       (wants_stacks || !engine->status.event_count);
	if (wants_stacks)
		model_take_stacks(&engine->model, (struct unwind_settings){ settings->max_depth });
	engine->status.stacks = wants_stacks;

	bool opened = (!settings->baseline || baseline_read(engine, &baseline_events, error)) &&
		      (settings->input || live_feed_open(engine, error)) &&
		      (!settings->baseline || baseline_match(engine, &baseline_events, error));

	vec_free(&baseline_events);
	if (opened && settings->input)
		replay_feed_start(engine);
	return opened && (settings->input || live_feed_start(engine, error));
}

static bool open_everything(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;
	struct model *model = &engine->model;
	struct model_settings model_settings = {
		.host = settings->host,
		.symbols = &settings->symbols,
		.history = settings->history,
		.data = settings->sampling.data,
		.load_aside = true,
	};
	bool ready = model_init(model, &model_settings);

	engine->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ready && engine->wake >= 0 && engine->news >= 0) {
		if (!open_sources(engine, error))
			return false;
		engine->running = thread_start(&engine->thread, "heattop-engine", run, engine);
	}
	return engine->running ||
	       fail(error,
		    _("no file descriptor or thread is left; raise the limits with ulimit -n and ulimit -u"));
}

struct engine *engine_start(const struct engine_settings *settings, struct error *error)
{
	struct engine *engine = xcalloc(1, sizeof *engine);

	engine->settings = settings;
	pthread_mutex_init(&engine->lock, NULL);
	pthread_mutex_init(&engine->next_turn, NULL);
	if (open_everything(engine, error))
		return engine;
	engine_destroy(engine);
	return NULL;
}

static void ask_to_quit(struct engine *engine)
{
	TAKE_TURN(engine);

	if (engine->model.recorder)
		engine->feed->stop(engine);
	engine->quitting = true;
	wake(engine);
}

void engine_destroy(struct engine *engine)
{
	if (engine->running) {
		ask_to_quit(engine);
		pthread_join(engine->thread, NULL);
	}
	if (engine->model.recorder)
		recorder_close(engine->model.recorder, 0);
	live_close(engine->live);
	replay_close(engine->replay);
	model_deinit(&engine->model);
	pthread_mutex_destroy(&engine->lock);
	pthread_mutex_destroy(&engine->next_turn);
	close_fd(&engine->wake);
	close_fd(&engine->news);
	free(engine);
}

int engine_fd(const struct engine *engine)
{
	return engine->news;
}

static void describe_first_target(struct engine *engine)
{
	const struct scope *scope = &engine->settings->sampling.scope;
	const struct thread *thread =
		scope->ids.count ? machine_find_thread(&engine->model.machine, scope->ids.items[0])
				 : NULL;

	if (!thread)
		return;
	memcpy(engine->status.name,
	       scope->kind == SCOPE_THREADS ? thread->comm : thread->process->name, COMM_SIZE);
	engine->status.threads = thread->process->live_threads;
}

void engine_status(struct engine *engine, struct engine_status *status)
{
	TAKE_TURN(engine);
	eventfd_t ignored;

	eventfd_read(engine->news, &ignored);
	describe_first_target(engine);
	*status = engine->status;
	status->now = profile_now(&engine->model.profile);
	status->closed_until = engine->model.profile.open.span.from;
	status->loading = dso_set_is_loading(&engine->model.dsos);
}

struct result *engine_query(struct engine *engine, const struct query *query)
{
	TAKE_TURN(engine);
	UNTRANSLATED_IF(query->untranslated);

	return model_query(&engine->model, query);
}

void engine_details(struct engine *engine, struct location location, struct details *details)
{
	TAKE_TURN(engine);

	querier_details(&engine->model.querier, location, details);
}

void engine_stop(struct engine *engine)
{
	TAKE_TURN(engine);
	UNTRANSLATED_IF(engine->settings->untranslated);

	if (engine->feed)
		engine->feed->stop(engine);
	wake(engine);
}

uint64_t engine_cut(struct engine *engine)
{
	TAKE_TURN(engine);

	live_feed_catch_up(engine);
	model_cut(&engine->model);
	wake(engine);
	return profile_now(&engine->model.profile);
}

void engine_hold(struct engine *engine, const struct span spans[MAX_HELD])
{
	TAKE_TURN(engine);

	memcpy(engine->model.profile.held, spans, sizeof engine->model.profile.held);
}

void engine_forget(struct engine *engine, uint64_t before)
{
	TAKE_TURN(engine);

	profile_forget(&engine->model.profile, before);
	wake(engine);
}

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error)
{
	TAKE_TURN(engine);

	if (engine->status.recording)
		return !watch || engine->status.watching_waits ||
		       fail(error, _("the recording has no context switches"));
	live_feed_catch_up(engine);
	wake(engine);
	if (!engine->live)
		return !watch || fail(error, _("sampling has ended"));
	if (!live_watch_waits(engine->live, watch, error))
		return false;
	if (!watch) {
		waits_count_until(&engine->model.waits, profile_now(&engine->model.profile));
		waits_deinit(&engine->model.waits);
	}
	engine->status.watching_waits = watch;
	return true;
}

void engine_allow_jvm_attach(struct engine *engine)
{
	TAKE_TURN(engine);

	engine->model.dsos.jvm_attach = true;
}

bool engine_finish_recording(struct engine *engine, uint64_t patience, struct error *error)
{
	if (engine->settings->record)
		engine_stop(engine);
	return !engine->recording_problem ||
	       fail(error, _("the recording %s ends early: %s"), engine->settings->record,
		    strerror(engine->recording_problem));
}
