/* Hands the sink the records that are the targets', once their time has come. */
#include "sampling/live_state.h"

#include "base/clock.h"
#include "base/number.h"
#include "sampling/live.h"

#define CALM_AFTER (200 * MILLISECOND)

enum {
	RECORDS_A_PUMP = 4096
};

/* Which event a sample or a switch counts for. */
static struct claim claim(struct live *live, const struct record *record)
{
	if (record->id == live->last_claim.id && record->tid == live->last_claim.tid)
		return live->last_claim.claim;
	struct claim found = { -1 };

	for (enum channel_name name = SAMPLES; found.event < 0 && name < RELAYED; name++)
		found = (struct claim){ channel_claim(&live->channels[name], &live->attachment,
						      record),
					name == WAITS };
	if (found.event >= 0)
		shortages_note_process(&live->shortages, record->pid);
	live->last_claim.id = record->id;
	live->last_claim.tid = record->tid;
	return live->last_claim.claim = found;
}

static void pass_ticks(struct live *live, struct record *sample)
{
	do {
		struct record tick = *sample;

		tick.type = RECORD_CPU_TIME;
		tick.cpu_time = sample->sample.period ? sample->sample.period
						      : live->planner.timer.sample_period;
		sink_take(live->sink, &tick);
	} while (record_next_repeat(sample));
}

static void pass_sample(struct live *live, struct record *record)
{
	struct claim claimed = claim(live, record);

	/* Other tasks' samples count, as a CPU's clock may be missing the targets altogether. */
	if (record->type == RECORD_SAMPLE)
		dither_take(&live->dither, &live->channels[SAMPLES].current, record);
	if (claimed.event < 0)
		return;
	while (record->time < live->start_time)
		if (record->type != RECORD_SAMPLE || !record_next_repeat(record))
			return;
	if (record->type == RECORD_SWITCH) {
		live->switches.count += record->context_switch.out;
		live->switches.latest = record->time;
	} else if (claimed.of_waits) {
		record->sample.begins_wait = true;
		record->sample.address = 0;
		record->sample.period = record->time < live->switches.changed_at
						? live->switches.earlier_period
						: live->switches.period;
	} else if (claimed.event == TIMER_PLACE) {
		if (record->tid)
			pass_ticks(live, record);
		return;
	} else {
		const struct event_spec *event = &live->planner.events.items[claimed.event];

		record->sample.event = (uint8_t)claimed.event;
		record->sample.precise = event->attr.precise_ip;
		record->sample.timed = event->timed && record->tid;
		if (!record->sample.period)
			record->sample.period = event->attr.sample_period;
	}
	sink_take(live->sink, record);
}

static bool is_of_a_task(const struct record *record)
{
	return record->type == RECORD_MAP || record->type == RECORD_COMM ||
	       record->type == RECORD_FORK || record->type == RECORD_EXIT;
}

/* A fast clock has these all the time, and they are no reason to take its samples more often. */
static bool is_only_a_count(const struct record *record)
{
	return record->type == RECORD_THROTTLE ||
	       (record->type == RECORD_LOST && !record->lost.side_band);
}

static void pass_change(struct live *live, const struct record *record)
{
	const char *program = exec_watch_observe(&live->execs, record);

	if (program) {
		live_note_detached(live, record, program);
		return;
	}
	bool new_target = targets_observe(&live->targets, record);

	/* Events on the CPUs tell of every process. */
	if (live->has_moved_to_cpus && is_of_a_task(record) && !record->synthetic &&
	    !live_has_map_records(live, record->pid))
		return;
	scanner_observe(&live->scanner, record);
	live_waits_observe(live, record);
	if (!is_only_a_count(record))
		live->changed_at = record->time;
	live->last_claim.id = UINT64_MAX;
	live->turnover.births += record->type == RECORD_FORK;
	live->turnover.deaths += record->type == RECORD_EXIT;
	if (new_target)
		live_tree_observe_fork(live, record);

	for (size_t i = SAMPLES; i < CHANNELS; i++) {
		if (new_target)
			live_note_attach_problem(live, record->pid,
						 channel_note_fork(&live->channels[i], record));
		if (record->type == RECORD_EXIT)
			channel_note_exit(&live->channels[i], record->tid);
	}
	sink_take(live->sink, record);
}

static void pass(void *context, const struct record_batch *batch,
		 const struct perf_event_header *bytes)
{
	struct live *live = context;
	struct record record;

	if (!batch_decode(batch, bytes, &record))
		return;
	if (record.type == RECORD_SAMPLE && record.id >= RELAYED_WAIT)
		live_pass_traced(live, &record);
	else if (record.time > live->ends_at)
		return;
	else if (record.type == RECORD_SAMPLE || record.type == RECORD_SWITCH)
		pass_sample(live, &record);
	else
		pass_change(live, &record);
}

static void notice_devices(struct live *live)
{
	uint64_t changes = host_device_changes(live->attachment.host, &live->device_changes_fd);

	if (changes == live->device_changes && !live->modules.must_recheck)
		return;
	live->device_changes = changes;
	live->cpus_unchecked = true;
	if (live->planner.access.kernel)
		module_watch_update(&live->modules, live->attachment.host, live->sink);
}

uint64_t live_pump(struct live *live, uint64_t until, uint64_t loose_until)
{
	struct batch_sink sink = { pass, live };

	if (live->missed_changes)
		sink_take(live->sink,
			  &(struct record){ RECORD_LOST, .synthetic = true,
					    .lost = { .side_band = true, .until = clock_now() } });
	live->missed_changes = false;
	vec_foreach(pid, &live->reattached)
		scanner_look_up(&live->scanner, *pid);
	live->reattached.count = 0;
	uint64_t scanned = live_waits_before_pump(live);

	reader_unwind_pending(live->attachment.reader);
	uint64_t collected = reader_collect(live->attachment.reader, &live->order);
	uint64_t counted = live_queue_losses(live);

	if (!live->behind)
		notice_devices(live);
	until = MIN(MIN(until, scanned), MIN(collected, counted));
	/* Which of an old and a new event a sample counts for goes by their order. */
	live->order.loose_until =
		channel_is_changing(&live->channels[SAMPLES]) ||
				channel_is_changing(&live->channels[FIXED_SAMPLES])
			? 0
			: MIN(loose_until, live->ends_at);
	live->last_claim.id = UINT64_MAX;
	live->behind = !order_release(&live->order, until, RECORDS_A_PUMP, sink);
	if (live->behind)
		return live->complete_until;
	live->complete_until = MAX(live->complete_until, until);
	live->behind = !live_waits_after_pump(live);
	targets_prune(&live->targets, until);
	left_out_continue(&live->left_out, until);
	scanner_continue(&live->scanner);
	return live->complete_until;
}

void live_unwind_early(struct live *live, const struct early_unwinder *unwinder)
{
	if (!live->behind && !live->missed_changes && !order_holds_changes(&live->order))
		reader_unwind_early(live->attachment.reader, *unwinder);
}

void live_end_at(struct live *live, uint64_t time)
{
	live->ends_at = time;
}

void live_report_exit(struct live *live, pid_t pid, pid_t tid, uint64_t time)
{
	pass_change(live, &(struct record){ RECORD_EXIT, .time = time, .pid = pid, .tid = tid,
					    .synthetic = true });
}

bool live_is_busy(const struct live *live)
{
	return live->behind || scanner_is_busy(&live->scanner);
}

bool live_is_calm(const struct live *live)
{
	for (size_t i = 0; i < CHANNELS; i++)
		if (channel_is_changing(&live->channels[i]) || live->outdated[i])
			return false;
	return !live_is_busy(live) && !live->modules.must_recheck &&
	       !live->targets.doubtful.count && !live->waits.watch && !live->tree.listed_at &&
	       live->complete_until > live->changed_at + CALM_AFTER &&
	       !reader_has_changes(live->attachment.reader);
}

void live_watch_changes(struct live *live, uint64_t every, uint64_t until)
{
	reader_watch_changes(live->attachment.reader, (struct change_watch){ every, until });
}
