#include "engine/engine_state.h"

#include "base/i18n.h"
#include "base/number.h"

#include <poll.h>
#include <sys/eventfd.h>

struct request {
	void (*run)(struct engine *engine, void *argument);
	void *argument;
};

void engine_announce(struct engine *engine)
{
	eventfd_write(engine->news, 1);
}

void engine_end(struct engine *engine, uint64_t time)
{
	model_advance(&engine->model, time);
	model_cut(&engine->model);
	engine->feed = NULL;
	engine->status.ended = true;
	engine_announce(engine);
}

static void *run(void *argument)
{
	struct engine *engine = argument;
	struct dso_set *dsos = &engine->model.dsos;
	UNTRANSLATED_IF(engine->settings->untranslated);

	while (!engine->quitting) {
		struct pollfd sources[] = {
			{ engine->feed ? engine->feed->fd(engine) : -1, POLLIN },
			{ engine->requests.fd, POLLIN },
			{ dsos->loader.done.fd, POLLIN },
			{ dsos->fetcher.done.fd, POLLIN },
		};

		uint64_t due = engine->feed ? engine->feed->next_pump(engine) : FOREVER;

		poll(sources, COUNT_OF(sources), clock_timeout(due));
		if (engine->feed && (sources[0].revents || clock_now() >= due))
			engine->feed->pump(engine);
		for (struct request *request; (request = queue_pop(&engine->requests));) {
			request->run(engine, request->argument);
			queue_push(&engine->replies, request);
		}
		if (model_tend(&engine->model))
			engine_announce(engine);
	}
	return NULL;
}

static void call(struct engine *engine, void (*function)(struct engine *, void *), void *argument)
{
	queue_push(&engine->requests, &(struct request){ function, argument });
	queue_wait(&engine->replies);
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

	ready &= queue_init(&engine->requests);
	ready &= queue_init(&engine->replies);
	engine->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ready && engine->news >= 0) {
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
	if (open_everything(engine, error))
		return engine;
	engine_destroy(engine);
	return NULL;
}

static void do_quit(struct engine *engine, void *unused)
{
	if (engine->model.recorder)
		engine->feed->stop(engine);
	engine->quitting = true;
}

void engine_destroy(struct engine *engine)
{
	if (engine->running) {
		call(engine, do_quit, NULL);
		pthread_join(engine->thread, NULL);
	}
	if (engine->model.recorder)
		recorder_close(engine->model.recorder, 0);
	live_close(engine->live);
	replay_close(engine->replay);
	model_deinit(&engine->model);
	queue_deinit(&engine->requests);
	queue_deinit(&engine->replies);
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

static void do_status(struct engine *engine, void *argument)
{
	struct engine_status *status = &engine->status;
	eventfd_t ignored;

	eventfd_read(engine->news, &ignored);
	status->now = profile_now(&engine->model.profile);
	status->closed_until = engine->model.profile.open.span.from;
	status->loading = dso_set_is_loading(&engine->model.dsos);
	if (engine->live)
		status->stack_copy = live_stack_copy(engine->live);
	describe_first_target(engine);
	*(struct engine_status *)argument = *status;
}

void engine_status(struct engine *engine, struct engine_status *status)
{
	call(engine, do_status, status);
}

struct question {
	const struct query *query;
	struct result *result;
};

static void do_query(struct engine *engine, void *argument)
{
	struct question *question = argument;
	UNTRANSLATED_IF(question->query->untranslated);

	question->result = model_query(&engine->model, question->query);
}

struct result *engine_query(struct engine *engine, const struct query *query)
{
	struct question question = { .query = query };

	call(engine, do_query, &question);
	return question.result;
}

struct inquiry {
	struct location location;
	struct details *details;
};

static void do_details(struct engine *engine, void *argument)
{
	struct inquiry *inquiry = argument;

	querier_details(&engine->model.querier, inquiry->location, inquiry->details);
}

void engine_details(struct engine *engine, struct location location, struct details *details)
{
	call(engine, do_details, &(struct inquiry){ location, details });
}

static void do_stop(struct engine *engine, void *unused)
{
	if (engine->feed)
		engine->feed->stop(engine);
}

void engine_stop(struct engine *engine)
{
	call(engine, do_stop, NULL);
}

static void do_cut(struct engine *engine, void *time)
{
	live_feed_catch_up(engine);
	model_cut(&engine->model);
	*(uint64_t *)time = profile_now(&engine->model.profile);
}

uint64_t engine_cut(struct engine *engine)
{
	uint64_t time = 0;

	call(engine, do_cut, &time);
	return time;
}

static void do_hold(struct engine *engine, void *spans)
{
	memcpy(engine->model.profile.held, spans, sizeof engine->model.profile.held);
}

void engine_hold(struct engine *engine, const struct span spans[MAX_HELD])
{
	call(engine, do_hold, (void *)spans);
}

static void do_forget(struct engine *engine, void *before)
{
	profile_forget(&engine->model.profile, *(uint64_t *)before);
}

void engine_forget(struct engine *engine, uint64_t before)
{
	call(engine, do_forget, &before);
}

struct watch {
	bool wanted, done;
	struct error *error;
};

static void do_watch_waits(struct engine *engine, void *argument)
{
	struct watch *watch = argument;

	if (engine->status.recording) {
		watch->done = !watch->wanted || engine->status.watching_waits ||
			      fail(watch->error, _("the recording has no context switches"));
		return;
	}
	live_feed_catch_up(engine);
	watch->done = engine->live ? live_watch_waits(engine->live, watch->wanted, watch->error)
				   : !watch->wanted || fail(watch->error, _("sampling has ended"));
	if (!watch->done || !engine->live)
		return;
	if (!watch->wanted) {
		waits_count_until(&engine->model.waits, profile_now(&engine->model.profile));
		waits_deinit(&engine->model.waits);
	}
	engine->status.watching_waits = watch->wanted;
}

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error)
{
	struct watch request = { .wanted = watch, .error = error };

	call(engine, do_watch_waits, &request);
	return request.done;
}

static void do_allow_jvm_attach(struct engine *engine, void *unused)
{
	engine->model.dsos.jvm_attach = true;
}

void engine_allow_jvm_attach(struct engine *engine)
{
	call(engine, do_allow_jvm_attach, NULL);
}
