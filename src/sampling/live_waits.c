/*
 * Watches waits in the best way that is allowed: with the tracer (waits/tracer.h), or else by the
 * kernel's records of context switches, with the stacks of some.
 */
#include "sampling/live_state.h"

#include "base/number.h"
#include "record/clip.h"
#include "sampling/live.h"
#include "sampling/proc/sleepers.h"
#include "sampling/targets/cgroups.h"
#include "sampling/waits/ongoing.h"
#include "sampling/waits/reports.h"

#define SCAN_AT_MOST_EVERY (50 * MILLISECOND)
#define SCAN_AT_LEAST_EVERY SECOND

enum {
	SCAN_COST_RATIO = 100, /* of the time between scans to the time that one takes */
	ANNOUNCEMENTS_A_PUMP = 64,
};

static void stop_tracing(struct live *live)
{
	struct live_waits *waits = &live->waits;

	tracer_unload(waits->tracer);
	channel_close(&live->channels[WAIT_STACKS], &live->attachment);
	channel_close(&live->channels[WAIT_REPORTS], &live->attachment);
	outsiders_deinit(&waits->outsiders);
	vec_free(&waits->ongoing);
	*waits = (struct live_waits){ 0 };
}

static bool awaits_exec(const struct live *live)
{
	return live->settings.scope.from_exec && !live->start_time;
}

/* Returns how waits can be watched. */
static enum wait_watch start_tracing(struct live *live)
{
	struct tracer_settings settings = {
		&live->targets,
		live->planner.cgroup,
		plan_wait_rate(&live->planner),
		.takes_stacks = live->settings.stacks != STACKS_NONE,
		.finds_waits = !awaits_exec(live),
	};
	enum wait_watch instead = WATCH_BPF_FORBIDDEN;
	struct error ignored;

	if (!live->planner.access.kernel)
		return WATCH_UNPRIVILEGED;
	if (!live->planner.access.all_cpus ||
	    !(live->waits.tracer = tracer_load(&settings, &instead)))
		return instead;
	live->per_cpu[WAIT_STACKS] = live->per_cpu[WAIT_REPORTS] = true;
	if (live_open_channel(live, WAIT_REPORTS, &ignored) &&
	    (!settings.takes_stacks || live_open_channel(live, WAIT_STACKS, &ignored)) &&
	    tracer_start(live->waits.tracer, &instead))
		return WATCH_TRACED;
	stop_tracing(live);
	return instead;
}

static bool start_switches(struct live *live, struct error *error)
{
	live->switches = (struct live_switches){ .period = 1 };
	if (!live_open_channel(live, WAITS, error))
		return false;
	live->switches.counted_since = clock_now();
	live->switches.sleepers_due = !awaits_exec(live);
	return true;
}

bool live_watch_waits(struct live *live, bool watch, struct error *error)
{
	if (!watch) {
		stop_tracing(live);
		channel_close(&live->channels[WAITS], &live->attachment);
		live->switches.sleepers_due = false;
	}
	if (!watch || live->waits.watch)
		return true;
	enum wait_watch kind = start_tracing(live);

	if (kind != WATCH_TRACED && !start_switches(live, error))
		return false;
	live->waits.watch = kind;
	live->waits.since = live->waits.counted_since = clock_now();
	live->waits.awaits_exec = awaits_exec(live);
	live->waits.has_begun = false;
	return true;
}

struct tracer *live_tracer(const struct live *live)
{
	return live->waits.tracer;
}

static void pass_to_sink(void *context, const struct record *given)
{
	struct live *live = context;
	struct record record = *given;

	if (record.time <= live->ends_at || record_clip(&record, live->ends_at))
		sink_take(live->sink, &record);
}

static bool is_watched(struct live *live, const struct record *record)
{
	return !live->waits.awaits_exec && record->time >= live->waits.since && record->tid > 0 &&
	       targets_include(&live->targets, record);
}

bool live_has_map_records(const struct live *live, pid_t pid)
{
	return live->targets.kind == SCOPE_ALL || live->targets.kind == SCOPE_USER ||
	       targets_cover(&live->targets, pid);
}

static void pass_stack(struct live *live, struct record *record)
{
	struct sample *sample = &record->sample;

	/* The raw bytes are only padding unless they are a script's frames. */
	if (sample->raw_size < sizeof(uint64_t))
		sample->raw = NULL;
	sample->begins_wait = record->id == RELAYED_WAIT_STACK;
	sample->ends_wait = !sample->begins_wait;
	if (sample->begins_wait ? is_watched(live, record)
				: live_has_map_records(live, record->pid) ||
					  outsider_is_mapped(&live->waits.outsiders, record->pid))
		pass_to_sink(live, record);
}

void live_pass_traced(struct live *live, struct record *record)
{
	struct traced_wait wait;

	if (!live->waits.tracer || record->pid <= 0)
		return;
	if (record->id == RELAYED_OUTSIDER) {
		if (!live_has_map_records(live, record->pid))
			outsiders_observe(&live->waits.outsiders, record, &live->scanner);
	} else if (record->id != RELAYED_WAIT) {
		pass_stack(live, record);
	} else if (is_watched(live, record) &&
		   report_read(&wait, record->sample.raw, record->sample.raw_size)) {
		shortages_note_process(&live->shortages, record->pid);
		live->waits.count += wait.sleep_weight / MAX(wait.woken_at - wait.left_at, 1);
		report_to_records(&wait, *record, (struct record_sink){ pass_to_sink, live });
	}
}

void live_waits_observe(struct live *live, const struct record *record)
{
	struct live_waits *waits = &live->waits;

	if (record->type == RECORD_COMM && record->comm.exec &&
	    targets_cover(&live->targets, record->pid))
		waits->awaits_exec = false;
	if (record->type == RECORD_EXIT && record->pid == record->tid)
		outsiders_forget(&waits->outsiders, record->pid);
	if (record->type != RECORD_WATCH || !waits->watch)
		return;
	/* Records have been lost, so the waits that are going on must be found again. */
	waits->lost_until = MAX(waits->lost_until, record->watch.lost_until);
	if (waits->tracer)
		tracer_forget_scans(waits->tracer);
	else
		live->switches.sleepers_due = true;
}

static void pass_sleeper(void *context, const struct record *record)
{
	struct live *live = context;

	if (targets_include(&live->targets, record))
		sink_take(live->sink, record);
}

static void report_sleepers(struct live *live)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };
	/* Those of a whole machine would hold up the records of switches for too long. */
	bool with_stacks = live->stack_copy && live->targets.kind != SCOPE_ALL &&
			   live->targets.kind != SCOPE_USER;

	live->switches.sleepers_due = false;
	if (live->settings.scope.cgroup)
		cgroup_list_processes(live->planner.cgroup, &pids);
	else
		targets_list(&live->targets, &pids);
	vec_foreach(pid, &pids)
		synthesize_sleepers(live->scanner.workers, live->attachment.host, *pid,
				    live->complete_until, with_stacks,
				    (struct record_sink){ pass_sleeper, live });
}

static void pass_watch(struct live *live, uint64_t time)
{
	sink_take(live->sink, &(struct record){ RECORD_WATCH, .time = time, .synthetic = true,
						.watch.kind = live->waits.watch });
}

static void scan(struct live_waits *waits)
{
	uint64_t start = clock_now();

	tracer_scan(waits->tracer, &waits->ongoing);
	waits->scanned_at = clock_now();
	waits->scan_began_at = start;
	waits->next_scan = start + CLAMP(SCAN_COST_RATIO * (waits->scanned_at - start),
					 SCAN_AT_MOST_EVERY, SCAN_AT_LEAST_EVERY);
}

uint64_t live_waits_before_pump(struct live *live)
{
	struct live_waits *waits = &live->waits;

	if (waits->watch && !waits->has_begun)
		pass_watch(live, waits->since);
	waits->has_begun = true;
	/* /proc shows the present, so the records must be up to date. */
	if (live->switches.sleepers_due && !live->behind &&
	    live->complete_until > waits->lost_until)
		report_sleepers(live);
	if (waits->tracer && !waits->scanned_at && clock_now() >= waits->next_scan)
		scan(waits);
	return waits->scanned_at ? waits->scanned_at : FOREVER;
}

bool live_waits_after_pump(struct live *live)
{
	struct live_waits *waits = &live->waits;

	if (!waits->scanned_at || live->complete_until < waits->scanned_at)
		return true;
	for (int count = 0; waits->ongoing.count; count++) {
		if (count == ANNOUNCEMENTS_A_PUMP)
			return false;
		const struct scanned_wait *found = &waits->ongoing.items[--waits->ongoing.count];
		struct record origin = { .time = waits->scanned_at,
					 .pid = found->pid,
					 .tid = found->tid };

		if (is_watched(live, &origin))
			ongoing_announce(found, waits->scanned_at,
					 live->settings.stacks != STACKS_NONE,
					 live->scanner.workers, live->attachment.host,
					 (struct record_sink){ pass_to_sink, live });
	}
	pass_watch(live, MIN(waits->scan_began_at, live->ends_at));
	waits->complete_until = waits->scan_began_at - ANNOUNCE_AGE;
	waits->scanned_at = 0;
	return true;
}

uint64_t live_waits_lag(const struct live *live)
{
	return live->waits.tracer ? ANNOUNCE_AGE : 0;
}

uint64_t live_waits_complete_until(const struct live *live)
{
	return live->waits.tracer ? MAX(live->waits.complete_until, live->waits.since) : FOREVER;
}

uint64_t live_next_scan(const struct live *live)
{
	return live->waits.next_scan;
}

bool live_awaits_scan(const struct live *live)
{
	return live->waits.scanned_at;
}
