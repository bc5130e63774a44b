#include "engine/engine.h"

#include "base/i18n.h"
#include "base/number.h"
#include "engine/model.h"
#include "source/live.h"

#include <poll.h>
#include <sys/eventfd.h>

/* Soon enough to catch the files of a process that is about to end; sooner for the first screen. */
#define PUMP_EVERY (100 * MILLISECOND)
#define FIRST_PUMP (10 * MILLISECOND)

struct engine {
	const struct engine_settings *settings;
	struct model model;
	struct live *live; /* NULL once sampling has ended */
	struct engine_status status;
	uint64_t stop_at, next_pump, next_news; /* record times */
	struct queue requests, replies;
	int news;
	pthread_t thread;
	bool running, quitting;
};

struct request {
	void (*run)(struct engine *engine, void *argument);
	void *argument;
};

static void announce(struct engine *engine)
{
	eventfd_write(engine->news, 1);
}

static void measure_multiplexing(struct engine *engine)
{
	for (size_t i = 0; engine->live && i < engine->status.event_count; i++)
		engine->model.events[i].missed = 1 - live_running(engine->live, i);
}

static void end_sampling(struct engine *engine, uint64_t time)
{
	measure_multiplexing(engine);
	model_advance(&engine->model, time);
	model_cut(&engine->model);
	live_close(engine->live);
	engine->live = NULL;
	engine->model.learner = (struct learner){ 0 };
	engine->status.ended = true;
	announce(engine);
}

static uint64_t time_of_next_pump(const struct engine *engine, uint64_t now)
{
	uint64_t age = now - engine->model.start_time;
	uint64_t due = MIN(engine->stop_at, engine->next_news);

	return MIN(now + CLAMP(age, FIRST_PUMP, PUMP_EVERY),
		   due == FOREVER ? due : due + MILLISECOND);
}

static void pump(struct engine *engine)
{
	struct model *model = &engine->model;
	struct live *live = engine->live;
	uint64_t time = live_pump(live, engine->stop_at);

	if (live_targets_ended(live)) {
		engine->status.targets_ended = true;
		end_sampling(engine, model->last_activity);
		return;
	}
	if (time >= engine->stop_at) {
		end_sampling(engine, engine->stop_at);
		return;
	}
	model_advance(model, time);
	if (engine->settings->sampling.stacks == STACKS_AUTO)
		live_set_stack_copy(live,
				    stack_sizer_advise(&model->sizer, live_stack_copy(live), time));
	if (time >= engine->next_news) {
		uint64_t every = engine->settings->news_every;

		measure_multiplexing(engine);
		engine->next_news += ((time - engine->next_news) / every + 1) * every;
		announce(engine);
	}
	engine->next_pump = live_is_busy(live) ? 0 : time_of_next_pump(engine, clock_now());
}

static void *run(void *argument)
{
	struct engine *engine = argument;
	struct dso_set *dsos = &engine->model.dsos;

	while (!engine->quitting) {
		struct pollfd sources[] = {
			{ engine->live ? live_fd(engine->live) : -1, POLLIN },
			{ engine->requests.fd, POLLIN },
			{ dsos->loader.done.fd, POLLIN },
			{ dsos->fetcher.done.fd, POLLIN },
		};

		poll(sources, COUNT_OF(sources),
		     engine->live ? clock_timeout(engine->next_pump) : -1);
		if (engine->live && (sources[0].revents || clock_now() >= engine->next_pump))
			pump(engine);
		for (struct request *request; (request = queue_pop(&engine->requests));) {
			request->run(engine, request->argument);
			queue_push(&engine->replies, request);
		}
		if (model_tend(&engine->model))
			announce(engine);
	}
	return NULL;
}

static void call(struct engine *engine, void (*function)(struct engine *, void *), void *argument)
{
	queue_push(&engine->requests, &(struct request){ function, argument });
	queue_wait(&engine->replies);
}

static void learn_process(void *live, pid_t pid)
{
	live_learn_process(live, pid);
}

static void learn_thread(void *live, pid_t pid, pid_t tid)
{
	live_learn_thread(live, pid, tid);
}

static void learn_cgroups(void *live)
{
	live_learn_cgroups(live);
}

static void describe_events(struct engine *engine)
{
	struct engine_status *status = &engine->status;

	vec_foreach(spec, live_events(engine->live)) {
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

static void begin_run(struct engine *engine)
{
	const struct engine_settings *settings = engine->settings;
	struct model *model = &engine->model;
	uint64_t start = live_start_time(engine->live);

	model->start_time = start;
	model->learner =
		(struct learner){ learn_process, learn_thread, learn_cgroups, engine->live };
	model->dsos.follows_ksymbols = live_follows_ksymbols(engine->live);
	live_describe_kernel(engine->live);
	engine->stop_at = settings->duration ? start + settings->duration : FOREVER;
	engine->next_news = settings->news_every ? start + settings->news_every : FOREVER;
	engine->status = (struct engine_status){
		.started_at = clock_to_wall(start),
		.stacks = model->unwinder,
		.watching_waits = settings->sampling.waits_only,
		.scope = live_scope(engine->live),
		.cpus = live_cpu_count(engine->live),
	};
	describe_events(engine);
}

static bool open_everything(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;
	struct model *model = &engine->model;
	struct model_settings model_settings = {
		.host = settings->host,
		.symbols = &settings->symbols,
		.history = settings->history,
		.stacks = settings->sampling.stacks != STACKS_NONE,
		.unwinding.max_depth = settings->max_depth,
		.data = settings->sampling.data,
		.load_aside = true,
	};
	bool ready = model_init(model, &model_settings);

	ready &= queue_init(&engine->requests);
	ready &= queue_init(&engine->replies);
	engine->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ready && engine->news >= 0) {
		engine->live = live_open(settings->host, &settings->sampling, &model->notices,
					 (struct record_sink){ model_take, model }, error);
		if (!engine->live)
			return false;
		begin_run(engine);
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
	engine->quitting = true;
}

void engine_destroy(struct engine *engine)
{
	if (engine->running) {
		call(engine, do_quit, NULL);
		pthread_join(engine->thread, NULL);
	}
	live_close(engine->live);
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
	engine->stop_at = MIN(engine->stop_at, clock_now());
	while (engine->live)
		pump(engine);
}

void engine_stop(struct engine *engine)
{
	call(engine, do_stop, NULL);
}

static void do_cut(struct engine *engine, void *time)
{
	if (engine->live)
		pump(engine);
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

	if (engine->live)
		pump(engine);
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
