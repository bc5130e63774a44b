/* Records from the running kernel, and their recording. */
#include "engine/engine_state.h"

#include "base/i18n.h"
#include "base/number.h"

/* Soon enough to catch the files of a process that is about to end; sooner for the first screen. */
#define PUMP_EVERY (100 * MILLISECOND)
#define FIRST_PUMP (10 * MILLISECOND)
/* Larger batches cost far less, as the caches are cold after each sleep. */
#define CALM_PUMP_EVERY SECOND
#define CALM_LOOK_EVERY (250 * MILLISECOND)
#define NEVER_CALM_FOR (2 * SECOND)

static void measure_multiplexing(struct engine *engine)
{
	for (size_t i = 0; i < engine->status.event_count; i++)
		engine->model.events[i].missed = 1 - live_running(engine->live, i);
}

static void note_recording_problem(struct engine *engine, int problem)
{
	if (problem && !engine->recording_problem)
		notices_set(&engine->model.notices, "recording",
			    N_("The recording %s ends after %.1f s: %s."), engine->settings->record,
			    to_seconds(profile_now(&engine->model.profile)), strerror(problem));
	engine->recording_problem = problem;
}

static void end_sampling(struct engine *engine, uint64_t time)
{
	struct model *model = &engine->model;

	live_report_last_losses(engine->live);
	measure_multiplexing(engine);
	engine_end(engine, time);
	if (model->recorder)
		note_recording_problem(
			engine, recorder_close(model->recorder,
					       model->start_time + profile_now(&model->profile)));
	model->recorder = NULL;
	model->lookup = (struct proc_lookup){ 0 };
	live_close(engine->live);
	engine->live = NULL;
}

static uint64_t time_of_next_pump(const struct engine *engine, uint64_t now, uint64_t longest_wait)
{
	uint64_t age = now - engine->model.start_time;
	uint64_t due = MIN(engine->stop_at, engine->next_news);

	return MIN(now + CLAMP(age, FIRST_PUMP, longest_wait),
		   due == FOREVER ? due : due + MILLISECOND);
}

/* A JIT's announcements are dated by when they are read, and a recording must not lag. */
static bool is_calm(const struct engine *engine, uint64_t now)
{
	const struct model *model = &engine->model;

	return now > MAX(model->start_time, model->machine.generated_code_at) + NEVER_CALM_FOR &&
	       !model->recorder && live_is_calm(engine->live);
}

/* Returns the time up to which all records have been taken. */
static uint64_t pump(struct engine *engine, uint64_t until)
{
	engine->pumped_at = clock_now();
	struct model *model = &engine->model;
	struct live *live = engine->live;
	/* Within a slice, the order of samples matters only to a recording. */
	uint64_t time = live_pump(live, MIN(until, engine->stop_at),
				  model->recorder ? 0 : model_next_cut(model));

	if (live_targets_ended(live)) {
		engine->status.targets_ended = true;
		end_sampling(engine, model->last_activity);
		return FOREVER;
	}
	if (time >= engine->stop_at) {
		end_sampling(engine, engine->stop_at);
		return FOREVER;
	}
	model_advance(model, time);
	if (model->recorder)
		note_recording_problem(engine, recorder_advance(model->recorder, time));
	if (engine->settings->sampling.stacks == STACKS_AUTO)
		live_set_stack_copy(live,
				    stack_sizer_advise(&model->sizer, live_stack_copy(live), time));
	if (time >= engine->next_news) {
		uint64_t every = engine->settings->news_every;

		measure_multiplexing(engine);
		engine->next_news += ((time - engine->next_news) / every + 1) * every;
		engine->has_news = true;
	}
	uint64_t now = clock_now();

	engine->next_pump =
		live_is_busy(live)
			? 0
			: time_of_next_pump(engine, now,
					    is_calm(engine, now) ? CALM_LOOK_EVERY : PUMP_EVERY);
	return time;
}

static void pump_unless_calm(struct engine *engine)
{
	uint64_t now = clock_now();

	if (now >= engine->next_pump && now < MIN(engine->stop_at, engine->next_news) &&
	    now < engine->pumped_at + CALM_PUMP_EVERY && is_calm(engine, now))
		engine->next_pump = time_of_next_pump(engine, now, CALM_LOOK_EVERY);
	else
		pump(engine, FOREVER);
}

static void stop(struct engine *engine)
{
	engine->stop_at = MIN(engine->stop_at, clock_now());
	while (engine->live)
		pump(engine, FOREVER);
}

static int descriptor(const struct engine *engine)
{
	return live_fd(engine->live);
}

static uint64_t next_pump(const struct engine *engine)
{
	return engine->next_pump;
}

static void look_up_process(void *live, pid_t pid)
{
	live_look_up_process(live, pid);
}

static void look_up_thread(void *live, pid_t pid, pid_t tid)
{
	live_look_up_thread(live, pid, tid);
}

static void look_up_cgroups(void *live)
{
	live_look_up_cgroups(live);
}

void live_feed_catch_up(struct engine *engine)
{
	uint64_t now = clock_now();

	for (uint64_t reached = 0; engine->live && reached < now;)
		reached = pump(engine, now);
}

bool live_feed_open(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;

	engine->live = live_open(settings->host, &settings->sampling, &engine->model.notices,
				 engine_sink(engine), error);
	if (engine->live)
		engine_describe_events(engine, live_events(engine->live));
	return engine->live;
}

static bool start_recording(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;
	struct recorder_settings recording = {
		.path = settings->record,
		.events = live_events(engine->live),
		.optional_fields = (engine->model.unwinder ? PERF_SAMPLE_CALLCHAIN : 0) |
				   (settings->sampling.data ? PERF_SAMPLE_ADDR : 0) |
				   (live_has_cgroups(engine->live) ? PERF_SAMPLE_CGROUP : 0),
		.waits = settings->record_waits,
		.start_time = engine->model.start_time,
		.cpus = live_cpu_count(engine->live),
	};

	return (engine->model.recorder = recorder_open(&recording, error));
}

bool live_feed_start(struct engine *engine, struct error *error)
{
	static const struct feed feed = { descriptor, next_pump, pump_unless_calm, stop };
	const struct engine_settings *settings = engine->settings;
	struct engine_status *status = &engine->status;
	struct model *model = &engine->model;
	uint64_t start = live_start_time(engine->live);

	model->start_time = start;
	if (settings->record && !start_recording(engine, error))
		return false;
	model->lookup = (struct proc_lookup){ look_up_process, look_up_thread, look_up_cgroups,
					      engine->live };
	model->dsos.follows_ksymbols = live_follows_ksymbols(engine->live);
	live_describe_kernel(engine->live);
	if (settings->record)
		live_finish_scan(engine->live);
	engine->feed = &feed;
	engine->stop_at = settings->duration ? start + settings->duration : FOREVER;
	engine->next_news = settings->news_every ? start + settings->news_every : FOREVER;
	wall_clock_observe(&status->clock, 0, clock_to_wall(start));
	status->watching_waits = settings->sampling.waits_only;
	status->scope = live_scope(engine->live);
	if (status->scope == SCOPE_USER) {
		auto_free char *user = user_name(settings->sampling.scope.kind == SCOPE_USER
							 ? settings->sampling.scope.uid
							 : getuid());

		snprintf(status->user, sizeof status->user, "%s", user);
	}
	status->cpus = live_cpu_count(engine->live);
	gethostname(status->hostname, sizeof status->hostname - 1);
	return true;
}
