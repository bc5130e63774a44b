#include "engine/live_feed.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "engine/early_unwinding.h"
#include "os/user.h"
#include "sampling/live.h"

#include <errno.h>

/* Soon enough to catch the files of a process that is about to end; sooner for the first screen. */
#define PUMP_EVERY (100 * MILLISECOND)
#define FIRST_PUMP (10 * MILLISECOND)
/*
 * A run is calm while nothing but samples come. They are then taken once a second, as large batches
 * cost far less, and the reader looks for other records in between.
 */
#define CALM_PUMP_EVERY SECOND
#define CALM_LOOK_EVERY (250 * MILLISECOND)
#define NEVER_CALM_FOR (2 * SECOND)
/* Most of a recorder's cost is in waking, and nobody waits for its rows. */
#define RECORDERS_PUMP_EVERY (400 * MILLISECOND)
/* A reading of a command line takes about a tenth of a millisecond. */
#define COMMAND_LINE_TURN (20 * MILLISECOND)
#define RECORDERS_COMMAND_LINE_TURN (200 * MILLISECOND)
#define STEADY_LINE_PAUSE (950 * MILLISECOND)

enum {
	MOST_PREPARED_TARGETS = 8
};

struct live_feed {
	struct feed base;
	struct run_state *run;
	struct live *live; /* NULL once it is closed */
	uint64_t stop_at, next_pump, next_news;
	bool has_pumped; /* since it was last maintained */
	bool has_walker; /* attached to its events */
	bool tracer_has_walker;
	uint32_t stack_copy; /* that it should change to, or 0 */
};

static struct live_feed *as_live(const struct feed *feed)
{
	return (struct live_feed *)feed;
}

/* Their rates and their share of the counters can change during a run. */
static void update_events(struct live_feed *feed)
{
	struct run_state *run = feed->run;

	for (size_t i = 0; i < run->status.event_count; i++) {
		event_info_set_rate(&run->model.events[i], &live_events(feed->live)->items[i]);
		run->model.events[i].missed = 1 - live_running(feed->live, i);
		run->status.events[i] = run->model.events[i];
	}
}

static void end_sampling(struct live_feed *feed, uint64_t time)
{
	live_report_last_losses(feed->live);
	update_events(feed);
	run_end(feed->run, time);
}

static void align_slices(struct live_feed *feed)
{
	struct model *model = &feed->run->model;
	const struct wall_clock *clock = &feed->run->status.clock;
	struct clock_anchor latest = clock->anchors[clock->count - 1];

	profile_align(&model->profile, latest.wall - latest.time);
	feed->next_news = model_next_cut(model);
}

static void observe_clock(struct live_feed *feed)
{
	struct run_state *run = feed->run;
	struct wall_clock *clock = &run->status.clock;
	uint64_t before = clock_now(), wall = host_wall_time(run->settings->host);
	size_t anchors = clock->count;

	/* Being preempted between the two clocks would look like a step. */
	if (clock_now() - before < MILLISECOND || !anchors)
		wall_clock_observe(clock, before - run->model.start_time, wall);
	if (clock->anchors[clock->count - 1].time != before - run->model.start_time)
		return;
	if (anchors)
		log_info("the clock was set, or the machine was suspended");
	if (run->settings->is_recorder)
		align_slices(feed);
}

static uint64_t time_of_next_pump(const struct live_feed *feed, uint64_t now, uint64_t longest)
{
	uint64_t age = now - feed->run->model.start_time;
	uint64_t due = MIN(feed->stop_at, feed->next_news);

	if (live_awaits_scan(feed->live))
		return now + MILLISECOND / 2;
	if (due != FOREVER)
		due = MAX(due + live_waits_lag(feed->live), live_next_scan(feed->live)) +
		      MILLISECOND;
	return MIN(now + CLAMP(age, FIRST_PUMP, longest), due);
}

/* A JIT's announcements are dated by when they are read, and a recording must not lag. */
static bool may_lag(const struct live_feed *feed, uint64_t now)
{
	const struct model *model = &feed->run->model;

	return now > MAX(model->start_time, model->machine.generated_code_at) + NEVER_CALM_FOR &&
	       !model->recorder;
}

static void plan_next_pump(struct live_feed *feed)
{
	uint64_t now = clock_now();
	bool is_calm = may_lag(feed, now) && live_is_calm(feed->live);
	bool is_unhurried = feed->run->settings->is_recorder && may_lag(feed, now) &&
			    !live_waits_lag(feed->live);
	uint64_t busy_wait = is_unhurried ? RECORDERS_PUMP_EVERY : PUMP_EVERY;

	feed->next_pump =
		live_is_busy(feed->live)
			? 0
			: time_of_next_pump(feed, now, is_calm ? CALM_PUMP_EVERY : busy_wait);
	live_watch_changes(feed->live, is_calm ? MAX(busy_wait, CALM_LOOK_EVERY) : 0,
			   feed->next_pump);
}

static void warn_of_unrecorded_names(struct run_state *run)
{
	if (!run->model.machine.has_had_vm || run->status.recording_lacks_names)
		return;
	notices_set(&run->model.notices, "unrecorded-names", RECORDING_LACKS_NAMES);
	run->status.recording_lacks_names = run->has_news = true;
}

static void describe_targets(struct live_feed *feed)
{
	struct engine_status *status = &feed->run->status;
	uint64_t until = live_leaves_out_until(feed->live);

	status->targets_ended = live_targets_ended(feed->live);
	status->misses_targets = live_misses_targets(feed->live);
	status->leaves_out_until =
		until == FOREVER ? FOREVER : model_run_time(&feed->run->model, until);
}

/* Returns the time up to which all records have been taken. */
static uint64_t pump_until(struct live_feed *feed, uint64_t until)
{
	struct run_state *run = feed->run;
	struct model *model = &run->model;

	feed->has_pumped = true;
	observe_clock(feed);
	/* Within a slice, the order of samples matters only to a recording. */
	uint64_t reached = live_pump(feed->live,
				     live_waits_lag(feed->live) ? until : MIN(until, feed->stop_at),
				     model->recorder ? 0 : model_next_cut(model));
	uint64_t time = MIN(reached, feed->stop_at);
	uint64_t complete = MIN(time, live_waits_complete_until(feed->live));

	describe_targets(feed);
	if (run->status.targets_ended || complete >= feed->stop_at) {
		end_sampling(feed,
			     run->status.targets_ended ? model->last_activity : feed->stop_at);
		return FOREVER;
	}
	model_advance(model, time);
	if (model->recorder) {
		recorder_advance(model->recorder, time);
		warn_of_unrecorded_names(run);
	}
	if (model->unwinder && !model->recorder) {
		struct early_unwinder unwinder = model_early_unwinder(model);

		live_unwind_early(feed->live, &unwinder);
	}
	if (run->settings->sampling.stacks == STACKS_AUTO)
		feed->stack_copy = stack_sizer_advise(
			&model->sizer,
			feed->stack_copy ? feed->stack_copy : live_stack_copy(feed->live), time);
	if (complete >= feed->next_news) {
		uint64_t every = run->settings->news_every;

		update_events(feed);
		feed->next_news += ((complete - feed->next_news) / every + 1) * every;
		run->has_news = true;
	}
	plan_next_pump(feed);
	return reached;
}

static void pump(struct feed *base)
{
	pump_until(as_live(base), FOREVER);
}

static void stop(struct feed *base, uint64_t time)
{
	struct live_feed *feed = as_live(base);

	if (time >= feed->stop_at)
		return;
	feed->stop_at = time;
	feed->next_pump = 0;
	live_end_at(feed->live, time);
}

static void catch_up(struct feed *base)
{
	struct live_feed *feed = as_live(base);
	uint64_t now = clock_now();

	while (pump_until(feed, now) < now)
		turn_yield(feed->run->model.lock);
}

/* The program is loaded when the first interpreter is seen. */
static void attach_walker(struct live_feed *feed)
{
	struct bpf_walker *walker = feed->run->model.interpreters.walker;
	const struct tracer *tracer = live_tracer(feed->live);

	if (walker && !feed->has_walker)
		live_relay(feed->live, bpf_walker_relay(walker));
	feed->has_walker = walker;
	if (walker && tracer && !feed->tracer_has_walker) {
		struct wait_hooks hooks = tracer_hooks(tracer);

		if (!bpf_walker_join_tracer(walker, &hooks))
			notices_set(&feed->run->model.notices, "relay",
				    N_("The frames of scripts are not sampled: %s"),
				    strerror(errno));
	} else if (!tracer && feed->tracer_has_walker) {
		bpf_walker_leave_tracer(walker);
	}
	feed->tracer_has_walker = walker && tracer;
}

static void maintain(struct feed *base)
{
	struct live_feed *feed = as_live(base);

	attach_walker(feed);
	if (feed->has_pumped)
		live_adapt(feed->live);
	if (feed->stack_copy)
		live_set_stack_copy(feed->live, feed->stack_copy);
	feed->has_pumped = false;
	feed->stack_copy = 0;
}

static bool watch_waits(struct feed *base, bool watch, struct error *error)
{
	as_live(base)->next_pump = 0;
	bool changed = live_watch_waits(as_live(base)->live, watch, error);

	attach_walker(as_live(base));
	return changed;
}

static bool include_descendants(struct feed *base, size_t *count, struct error *error)
{
	as_live(base)->next_pump = 0;
	return live_include_descendants(as_live(base)->live, count, error);
}

static void close_events(struct feed *base)
{
	live_close(as_live(base)->live);
	as_live(base)->live = NULL;
}

static int descriptor(const struct feed *base)
{
	return live_fd(as_live(base)->live);
}

static uint64_t next_pump(const struct feed *base)
{
	return as_live(base)->next_pump;
}

static bool look_up_process(void *live, pid_t pid)
{
	return live_look_up_process(live, pid);
}

static void look_up_thread(void *live, pid_t pid, pid_t tid)
{
	live_look_up_thread(live, pid, tid);
}

static void look_up_cgroups(void *live)
{
	live_look_up_cgroups(live);
}

static bool is_replaced(void *live, pid_t pid)
{
	return live_is_replaced(live, pid);
}

static void look_up_kernel_code(void *live)
{
	live_describe_kernel_code(live);
}

static void report_exit(void *live, pid_t pid, pid_t tid, uint64_t time)
{
	live_report_exit(live, pid, tid, time);
}

struct feed *live_feed_open(struct run_state *run, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct model *model = &run->model;
	struct live_feed feed = {
		{ descriptor, next_pump, pump, stop, catch_up, maintain, watch_waits,
		  include_descendants, close_events },
		run,
		live_open(settings->host, &settings->sampling, &model->notices,
			  model->pools[POOL_OPENER], model_sink(model), error),
	};

	if (!feed.live)
		return NULL;
	run_describe_events(run, live_events(feed.live));
	return xcopy(&feed, sizeof feed);
}

static bool start_recording(struct run_state *run, const struct live *live, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct model *model = &run->model;
	struct recorder_settings recording = {
		.path = settings->record,
		.events = live_events(live),
		.optional_fields = (model->unwinder ? PERF_SAMPLE_CALLCHAIN : 0) |
				   (settings->sampling.data ? PERF_SAMPLE_ADDR : 0) |
				   (live_has_cgroups(live) ? PERF_SAMPLE_CGROUP : 0),
		.waits = settings->record_waits,
		.start_time = model->start_time,
		.cpus = live_cpu_count(live),
	};

	run->recorder = model->recorder =
		recorder_open(&recording, model->pools[POOL_WRITER], &model->notices, error);
	return run->recorder;
}

static void describe_run(struct run_state *run, const struct live *live)
{
	const struct scope *scope = &run->settings->sampling.scope;
	struct engine_status *status = &run->status;

	status->watching_waits = run->settings->sampling.waits;
	status->scope = live_scope(live);
	status->has_descendants = scope->tree;
	status->cpus = live_cpu_count(live);
	gethostname(status->hostname, sizeof status->hostname - 1);
	if (status->scope != SCOPE_USER)
		return;
	auto_free char *user = user_name_aside(run->model.pools[POOL_OPENER],
					       scope->kind == SCOPE_USER ? scope->uid : getuid());

	snprintf(status->user, sizeof status->user, "%s", user);
}

/* Returns whether any has a runtime. */
static bool prepare_targets(struct run_state *run)
{
	const struct engine_settings *settings = run->settings;
	const struct scope *scope = &settings->sampling.scope;
	struct task_status task;
	bool has_runtime = false;

	if (scope->from_exec || settings->symbols.no_runtimes)
		return false;
	for (size_t i = 0; i < MIN(scope->ids.count, MOST_PREPARED_TARGETS); i++)
		if (procfs_status(settings->host, scope->ids.items[i], &task))
			has_runtime |=
				model_prepare_target(&run->model, task.pid, scope->ids.items[i]);
	return has_runtime;
}

bool live_feed_start(struct feed *base, struct error *error)
{
	struct live_feed *feed = as_live(base);
	struct run_state *run = feed->run;
	const struct engine_settings *settings = run->settings;
	struct model *model = &run->model;

	model->lookup = (struct proc_lookup){ .process = look_up_process,
					      .thread = look_up_thread,
					      .cgroups = look_up_cgroups,
					      .is_replaced = is_replaced,
					      .kernel_code = look_up_kernel_code,
					      .exit = report_exit,
					      .context = feed->live };
	if (settings->is_recorder)
		model->dsos.own_program = realpath("/proc/self/exe", NULL);
	model->steady_line_pause = settings->counts_command_lines ? 0 : STEADY_LINE_PAUSE;
	if (settings->command_lines)
		model->command_line_turn =
			settings->is_recorder ? RECORDERS_COMMAND_LINE_TURN : COMMAND_LINE_TURN;
	/* A recording must begin before anything is looked up. */
	if (!settings->record && prepare_targets(run)) {
		attach_walker(feed);
		live_start_anew(feed->live);
	}
	uint64_t start = model->start_time = live_start_time(feed->live);

	if (settings->record && !start_recording(run, feed->live, error))
		return false;
	feed->next_news = settings->news_every ? start + settings->news_every : FOREVER;
	observe_clock(feed);
	describe_run(run, feed->live);
	model->dsos.follows_ksymbols = live_follows_ksymbols(feed->live);
	live_describe_kernel(feed->live);
	if (settings->record) {
		prepare_targets(run);
		attach_walker(feed);
		live_finish_scan(feed->live);
		warn_of_unrecorded_names(run);
	}
	feed->stop_at = settings->duration ? start + settings->duration : FOREVER;
	live_end_at(feed->live, feed->stop_at);
	return true;
}
