#include "sampling/live.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "os/file.h"
#include "os/user.h"
#include "sampling/bpf/programs.h"
#include "sampling/live_state.h"
#include "sampling/proc/lookup_job.h"
#include "sampling/targets/cgroups.h"

#include <errno.h>

enum {
	FIRST_STACK_COPY = 16 * KIB,
	/* Beside a frame-pointer chain: enough for the frames that it skips. */
	LEAF_STACK_COPY = 512,
	SPARE_DESCRIPTORS = 64,
};

struct channel_plan live_plan(const struct live *live, enum channel_name name)
{
	switch (name) {
	case KERNEL_CODE:
		return plan_kernel_code(&live->planner);
	case SIDE_BAND:
		return plan_side_band(&live->planner);
	case SAMPLES:
		return plan_samples(&live->planner, live->stack_copy);
	case FIXED_SAMPLES:
		return plan_fixed_samples(&live->planner, live->stack_copy);
	case RELAYED:
		return plan_relayed(&live->planner, live->stack_copy);
	case WAIT_STACKS:
		return plan_wait_stacks(&live->planner, live->stack_copy);
	case WAIT_REPORTS:
		return plan_wait_reports(&live->planner);
	default:
		return plan_waits(&live->planner, live->stack_copy, live->switches.period);
	}
}

bool live_check_rate_limit(struct live *live)
{
	bool lowered =
		planner_follow_rate_limit(&live->planner, live->attachment.host, live->notices);

	live->outdated[SAMPLES] |= lowered;
	return lowered;
}

static bool open_as_planned(struct live *live, enum channel_name name, struct error *error)
{
	bool awaits_exec = live->planner.settings->scope.from_exec && !live->start_time;
	struct channel_plan plan = live_plan(live, name);

	plan.per_cpu = live->per_cpu[name];
	plan.program = plan.is_relayed ? 0 : live->relay.program;
	for (size_t i = 0; i < plan.count; i++)
		plan.attrs[i].enable_on_exec = awaits_exec && !plan.per_cpu;
	return channel_open(&live->channels[name], &live->attachment, &plan, error);
}

bool live_open_channel(struct live *live, enum channel_name name, struct error *error)
{
	static const char *const purposes[] = { [KERNEL_CODE] = "generated kernel code",
						[SIDE_BAND] = "maps and tasks",
						[SAMPLES] = "samples",
						[FIXED_SAMPLES] = "samples with a fixed period",
						[WAITS] = "context switches",
						[WAIT_STACKS] = "the stacks of waits",
						[WAIT_REPORTS] = "waits",
						[RELAYED] = "samples with the frames of scripts" };

	while (!open_as_planned(live, name, error)) {
		if (live_check_rate_limit(live))
			continue;
		log_warning("cannot open the events for %s: %s", purposes[name], error->message);
		return false;
	}
	live->outdated[name] = false;
	if (name >= RELAYED)
		live_set_relay_outputs(live, name);
	channel_log(&live->channels[name], purposes[name]);
	return true;
}

static void close_channels(struct live *live)
{
	for (size_t i = 0; i < CHANNELS; i++)
		channel_close(&live->channels[i], &live->attachment);
}

static bool open_samples(struct live *live, struct error *error)
{
	return live_open_channel(live, SAMPLES, error) &&
	       (!live_plan(live, FIXED_SAMPLES).count ||
		live_open_channel(live, FIXED_SAMPLES, error));
}

static bool open_channels(struct live *live, struct error *error)
{
	const struct planner *planner = &live->planner;

	if (!live_open_channel(live, SIDE_BAND, error))
		return false;
	/* Without it, generated kernel code only lacks its names. */
	live->per_cpu[KERNEL_CODE] = true;
	if (planner->access.ksymbols)
		live_open_channel(live, KERNEL_CODE, error);
	if (!planner->settings->waits_only && !open_samples(live, error))
		return false;
	return !planner->settings->waits || live_watch_waits(live, true, error);
}

/* With room for a second set of events, which a change needs for a moment. */
bool live_descriptors_suffice(const struct live *live, const int_vec *more)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 }, tids = { 0 };
	size_t events =
		1 + 2 * (MAX(live->planner.events.count, 1) + !!live->planner.timer.sample_period);

	targets_list(&live->targets, &pids);
	for (size_t i = 0; more && i < more->count; i++)
		vec_push(&pids, more->items[i]);
	vec_foreach(pid, &pids)
		file_list_numbers(&tids, "%s/%d/task", live->attachment.host->proc, *pid);
	return tids.count * live->planner.online_cpus.count * events + SPARE_DESCRIPTORS <
	       descriptor_limit();
}

static void look_for_v1_unit(struct live *live)
{
	struct scope *scope = &live->settings.scope;

	if (!scope->cgroup || (scope->kind != SCOPE_DEFAULT && scope->kind != SCOPE_ALL) ||
	    !cgroup_list_v1_unit(live->attachment.host, scope->cgroup, &live->unit.pids))
		return;
	live->unit.name = scope->cgroup;
	scope->cgroup = NULL;
	scope->kind = SCOPE_PROCESSES;
}

static bool follow_v1_unit(struct live *live, struct error *error)
{
	if (!targets_add_living(&live->targets, &live->unit.pids))
		return fail(error, _("the unit %s has no processes"), live->unit.name);
	notices_set(
		live->notices, "v1-unit",
		N_("Under cgroup v1 the kernel cannot sample the unit %s as a whole, so heattop follows the processes that are in it now and their children. It does not follow a restart."),
		live->unit.name);
	return true;
}

static bool choose_attachment(struct live *live, struct error *error)
{
	const struct host *host = live->attachment.host;
	struct scope scope = live->planner.settings->scope;
	bool privileged = live->planner.access.all_cpus;

	if (scope.kind == SCOPE_DEFAULT && (privileged || scope.cgroup || scope.cpus.count)) {
		scope.kind = SCOPE_ALL;
	} else if (scope.kind == SCOPE_DEFAULT) {
		scope.kind = SCOPE_USER;
		scope.uid = getuid();
		notices_set(
			live->notices, "own-only",
			N_("Only your own processes are sampled. For the whole machine, run heattop with sudo, or: sudo sysctl kernel.perf_event_paranoid=0"));
	}
	if (!privileged && (scope.kind == SCOPE_ALL || scope.cgroup))
		return access_explain(host, EACCES, 0, error);
	if (!privileged && scope.kind == SCOPE_USER && scope.uid != getuid()) {
		auto_free char *user = user_name_aside(live->scanner.workers, scope.uid);

		return fail(error, _("the processes of %s are not yours; run heattop with sudo"),
			    user);
	}
	if (!targets_init(&live->targets, host, &scope, error) ||
	    (live->unit.name && !follow_v1_unit(live, error)))
		return false;
	if (scope.kind == SCOPE_USER)
		targets_discover(&live->targets, &live->scanner.waiting);
	else if (!scope.from_exec)
		targets_list(&live->targets, &live->scanner.waiting);
	bool per_cpu = privileged && (scope.kind == SCOPE_ALL || scope.kind == SCOPE_USER ||
				      scope.cgroup || !live_descriptors_suffice(live, NULL));

	for (size_t i = 0; i < CHANNELS; i++)
		live->per_cpu[i] = per_cpu;
	return true;
}

static uint32_t first_stack_copy(const struct sampling_settings *settings)
{
	switch (settings->stacks) {
	case STACKS_FRAME_POINTER:
		return LEAF_STACK_COPY;
	case STACKS_DWARF:
		return settings->stack_copy;
	case STACKS_AUTO:
		return FIRST_STACK_COPY;
	default:
		return 0;
	}
}

static bool attend_to_descendants(struct live *live, struct error *error)
{
	const struct scope *scope = &live->settings.scope;

	if (scope->tree)
		return live_include_descendants(live, &(size_t){ 0 }, error);
	if (scope_may_leave_out_descendants(scope))
		live->left_out =
			(struct left_out){ &live->targets, live->scanner.workers, live->notices };
	return true;
}

static bool start(struct live *live, struct error *error)
{
	size_t asked = live->planner.settings->ring_size;

	live->attachment.reader = live->scanner.reader = reader_create();
	if (!live->attachment.reader)
		return access_explain(live->attachment.host, errno, 0, error);
	if (!choose_attachment(live, error) || !open_channels(live, error) ||
	    !attend_to_descendants(live, error))
		return false;
	const struct ring_set *rings = live->channels[SAMPLES].current.rings;

	if (rings && rings->size < asked)
		notices_set(
			live->notices, "ring",
			N_("The sample buffers have %zu KiB each, less than -m asks for. To allow more locked memory: ulimit -l"),
			rings->size / KIB);
	live->start_time = live->complete_until = live->discovered_at = clock_now();
	return true;
}

struct live *live_open(const struct host *host, const struct sampling_settings *settings,
		       struct notices *notices, struct workers *workers, struct record_sink sink,
		       struct error *error)
{
	struct live *live = xmalloc(sizeof *live);

	*live = (struct live){
		.settings = *settings,
		.attachment = { .host = host,
				.cores = &live->planner.cores,
				.targets = &live->targets },
		.scanner = { host, workers, sink, &live->order, .data = settings->data },
		.shortages = { host, workers, sink },
		.ends_at = FOREVER,
		.device_changes_fd = -1,
		.cores_signature = cores_signature(host),
		.sink = sink,
		.notices = notices,
		.stack_copy = first_stack_copy(settings),
		.most_stack_copy = MAX_STACK_COPY,
	};
	raise_descriptor_limit();
	live->device_changes = host_device_changes(host, &live->device_changes_fd);
	look_for_v1_unit(live);
	if (planner_init(&live->planner, host, &live->settings, notices, error) &&
	    start(live, error))
		return live;
	live_close(live);
	return NULL;
}

void live_close(struct live *live)
{
	if (!live)
		return;
	live_watch_waits(live, false, NULL);
	close_channels(live);
	shortages_deinit(&live->shortages);
	left_out_deinit(&live->left_out);
	live_tree_deinit(&live->tree);
	reader_destroy(live->attachment.reader);
	scanner_deinit(&live->scanner);
	order_deinit(&live->order);
	dither_deinit(&live->dither);
	exec_watch_deinit(&live->execs);
	vec_free(&live->unit.pids);
	vec_free(&live->detached);
	vec_free(&live->reattached);
	module_watch_deinit(&live->modules);
	close_fd(&live->device_changes_fd);
	targets_deinit(&live->targets);
	planner_deinit(&live->planner);
	free(live);
}

const event_spec_vec *live_events(const struct live *live)
{
	return &live->planner.events;
}

enum scope_kind live_scope(const struct live *live)
{
	return live->targets.kind;
}

size_t live_cpu_count(const struct live *live)
{
	return live->planner.sampled_cpus.count;
}

uint64_t live_start_time(const struct live *live)
{
	return live->start_time;
}

void live_start_anew(struct live *live)
{
	live->start_time = clock_now();
}

bool live_follows_ksymbols(const struct live *live)
{
	return channel_is_open(&live->channels[KERNEL_CODE]);
}

double live_running(const struct live *live, size_t event)
{
	const struct channel *samples = &live->channels[SAMPLES];
	const struct perf_event_attr *attr = &live->planner.events.items[event].attr;
	bool on_some_cpus = live->planner.settings->scope.cpus.count ||
			    cores_confine(&live->planner.cores, attr);

	/* A task's time on the other CPUs would look like time without a counter. */
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    (!samples->current.per_cpu && on_some_cpus))
		return 1;
	return channel_running(samples, event);
}

void live_describe_kernel(struct live *live)
{
	if (!live->planner.access.kernel)
		return;
	synthesize_kernel(live->attachment.host, live->sink);
	module_watch_update(&live->modules, live->attachment.host, live->sink);
	live_describe_kernel_code(live);
}

void live_describe_kernel_code(struct live *live)
{
	if (live->planner.access.kernel && live_follows_ksymbols(live))
		synthesize_bpf_programs(live->sink);
}

void live_finish_scan(struct live *live)
{
	while (scanner_is_busy(&live->scanner))
		scanner_continue(&live->scanner);
}

bool live_has_cgroups(const struct live *live)
{
	return live->planner.access.cgroups;
}

int live_fd(const struct live *live)
{
	return reader_fd(live->attachment.reader);
}

bool live_targets_ended(const struct live *live)
{
	return targets_ended(&live->targets);
}

bool live_misses_targets(const struct live *live)
{
	return live->misses_targets;
}

bool live_look_up_process(struct live *live, pid_t pid)
{
	return scanner_look_up(&live->scanner, pid);
}

void live_look_up_thread(struct live *live, pid_t pid, pid_t tid)
{
	synthesize_thread(live->attachment.host, pid, tid, live->sink);
}

bool live_is_replaced(struct live *live, pid_t pid)
{
	return scanner_finds_replaced(&live->scanner, pid);
}

struct cgroups_job {
	struct lookup_job base;
	const struct host *host;
};

static void walk_cgroups(const struct lookup_job *job, struct record_sink sink)
{
	synthesize_cgroups(((const struct cgroups_job *)job)->host, sink);
}

void live_look_up_cgroups(struct live *live)
{
	const struct host *host = live->attachment.host;
	struct cgroups_job job = { { .job.resource =
					     resource_of(RESOURCE_PATH, hash_string("cgroups")),
				     .make = walk_cgroups,
				     .sink = live->sink,
				     .may_be_late = true },
				   host };

	snprintf(job.base.subject, sizeof job.base.subject, "%s/fs/cgroup", host->sys);
	lookup_job_run(live->scanner.workers, &job.base, sizeof job);
}

uint32_t live_stack_copy(const struct live *live)
{
	return live->stack_copy;
}
