#include "perfdata/replay.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "perfdata/deferred_chains.h"
#include "perfdata/event_names.h"
#include "perfdata/perf_data.h"
#include "perfdata/recorded_losses.h"
#include "perfdata/recording_file.h"
#include "record/clip.h"
#include "record/exec_watch.h"
#include "record/order.h"
#include "sampling/events/rate.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum {
	RECORDS_A_PUMP = 4096,
	MOST_HELD = 32 * MIB, /* to be put in order, if the file has no rounds or huge ones */
};

/* How long the samples of a pipe are held up for a thread that stays in the kernel. */
#define USER_CHAIN_PATIENCE (5 * SECOND)

struct replay {
	const char *path;
	const struct scope *scope;
	struct notices *notices;
	struct recording_file file;
	event_spec_vec events;
	bool is_native; /* its registers are of our kind of CPU */

	struct record_batch *batch; /* being filled */
	uint64_t batch_time;        /* of its last record */
	struct order order;
	uint64_t latest, end_of_last_round, complete_until;
	enum stream_state state;
	uint64_t unreadable;
	struct deferred_chains chains;
	struct recorded_losses losses;
	struct exec_watch execs;

	struct record_sink sink;
	uint64_t start, time,
		until;  /* the first is a time of the file, or 0 until a sample comes */
	bool is_traced; /* its waits are, so that it must be read a little past `until` */
	bool has_reached_until, stopped;
};

static void locate(struct catalogue *catalogue)
{
	struct origin *origin = &catalogue->origin;
	uint64_t now = clock_read(CLOCK_REALTIME);
	uint64_t length = MIN(subtract_or_zero(catalogue->last_time, catalogue->first_time), YEAR);
	struct utsname here;

	if (!origin->ended_at)
		origin->ended_at = now;
	origin->has_clock = catalogue->wall_time && catalogue->first_time;
	if (origin->has_clock)
		origin->ended_at = catalogue->wall_time - catalogue->time_then +
				   catalogue->first_time + length;
	origin->started_at = subtract_or_zero(origin->ended_at, length);
	origin->is_here = uname(&here) == 0 && text_equal(here.nodename, origin->hostname) &&
			  text_equal(here.release, origin->release);
	origin->is_of_this_boot =
		origin->is_here && origin->started_at + clock_read(CLOCK_BOOTTIME) > now;
}

static void explain_rates(const struct replay *replay)
{
	struct notices *notices = replay->notices;

	if (!replay_has_field(replay, PERF_SAMPLE_TIME))
		notices_set(
			notices, "no-times",
			N_("%s has samples without times, so its length and its rates are unknown."),
			replay->path);
	else if (!replay_has_rates(replay))
		notices_set(
			notices, "no-periods",
			N_("%s has samples without periods, so its rates are unknown, and each sample counts the same."),
			replay->path);
	vec_foreach(event, &replay->events)
		if (event_is_clock(&event->attr) && !event->timed &&
		    rate_needs_timing(&event->attr, UINT64_MAX))
			notices_set(
				notices, "fast-clock",
				N_("%s was recorded at a rate at which it can skip ticks, so its cores may be too low."),
				event->name);
}

struct replay *replay_open(const char *path, const struct scope *scope, struct notices *notices,
			   struct workers *workers, struct error *error)
{
	struct replay *replay = xcalloc(1, sizeof *replay);
	struct catalogue *catalogue = &replay->file.catalogue;

	replay->path = text_equal(path, "-") ? "stdin" : path;
	replay->scope = scope;
	replay->notices = notices;
	if (!recording_file_open(&replay->file, path, workers, error)) {
		replay_close(replay);
		return NULL;
	}
	size_t left_out = catalogue_place_events(catalogue, &replay->events);

	if (left_out)
		notices_set(notices, "events",
			    N_("Only the first %d events of the recording are shown, of %zu."),
			    MAX_EVENTS, MAX_EVENTS + left_out);
	explain_rates(replay);
	locate(catalogue);
	log_info("reading %s, with %zu events, from '%s' with Linux %s", replay->path,
		 replay->events.count, catalogue->origin.hostname, catalogue->origin.release);
	replay->is_native = arch.native && (!*catalogue->origin.arch ||
					    text_equal(catalogue->origin.arch, arch.name));
	if (catalogue->own_version)
		replay->start = catalogue->first_time;
	return replay;
}

void replay_close(struct replay *replay)
{
	if (!replay)
		return;
	if (replay->batch)
		batch_destroy(replay->batch);
	order_deinit(&replay->order);
	deferred_chains_deinit(&replay->chains);
	exec_watch_deinit(&replay->execs);
	recording_file_close(&replay->file);
	vec_free(&replay->events);
	free(replay);
}

const event_spec_vec *replay_events(const struct replay *replay)
{
	return &replay->events;
}

const struct origin *replay_origin(const struct replay *replay)
{
	return &replay->file.catalogue.origin;
}

bool replay_has_stacks(const struct replay *replay)
{
	vec_foreach(event, &replay->file.catalogue.events)
		if (event->layout.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
			return true;
	return false;
}

bool replay_has_waits(const struct replay *replay)
{
	vec_foreach(event, &replay->file.catalogue.events)
		if (event->spec.attr.context_switch && !event->spec.lacks_times)
			return true;
	return false;
}

bool replay_has_field(const struct replay *replay, uint64_t field)
{
	vec_foreach(event, &replay->events)
		if (!(event->attr.sample_type & field))
			return false;
	return true;
}

bool replay_has_rates(const struct replay *replay)
{
	vec_foreach(event, &replay->events)
		if (event->lacks_times || event->lacks_periods)
			return false;
	return true;
}

static bool is_in_scope(const struct scope *scope, const struct record *record)
{
	if (record->type == RECORD_SAMPLE && record->sample.ends_wait)
		return true; /* a waker may be any task */
	return (!scope->ids.count ||
		int_vec_contains(&scope->ids,
				 scope->kind == SCOPE_THREADS ? record->tid : record->pid)) &&
	       (!scope->cpus.count || int_vec_contains(&scope->cpus, (int)record->cpu));
}

/* Makes the further times that a record has count from the start. */
static void shift_times(struct record *record, uint64_t start)
{
	if (record->type == RECORD_LOST && record->lost.until)
		record->lost.until = MAX(subtract_or_zero(record->lost.until, start), 1);
	else if (record->type == RECORD_WATCH && record->watch.lost_until)
		record->watch.lost_until =
			MAX(subtract_or_zero(record->watch.lost_until, start), 1);
	else if (record->type == RECORD_WAIT)
		wait_record_shift(&record->wait, start);
	else if (record->type == RECORD_SHORTAGE)
		record->shortage.span = span_since(record->shortage.span, start);
}

/* Returns whether a record at or after `until` still counts. */
static bool take_late(struct replay *replay, struct record *record)
{
	uint64_t end = replay->start + replay->until;

	replay->stopped |=
		!replay->is_traced || (record->type == RECORD_WATCH && !record->watch.lost_until &&
				       record->time >= end + ANNOUNCE_AGE);
	replay->has_reached_until = true;
	return record_clip(record, end);
}

/* Before version 2, a recording does not say what kind of records it has lost. */
static void doubt_waits(const struct replay *replay, const struct record *loss)
{
	if (replay->file.catalogue.own_version < 2 && !loss->lost.side_band && loss->lost.count &&
	    !loss->synthetic)
		sink_take(replay->sink,
			  &(struct record){ RECORD_WATCH, .time = loss->time,
					    .watch.lost_until = loss->time + LOSS_STEP });
}

static void pass(struct replay *replay, struct record *record)
{
	bool counts = record_is_measurement(record);

	if (counts && !replay->start)
		replay->start = record->time;
	replay->is_traced |= record->type == RECORD_WATCH && record->watch.kind == WATCH_TRACED;
	uint64_t time = replay->start ? subtract_or_zero(record->time, replay->start) : 0;

	if (time > YEAR) {
		replay->unreadable++;
		return;
	}
	if ((time >= replay->until && !take_late(replay, record)) || replay->stopped ||
	    (counts && !is_in_scope(replay->scope, record)))
		return;
	record->time = MIN(time, replay->until);
	shift_times(record, replay->start);
	/* Only samples make a recording longer, lost ones too. */
	if (counts || record->type == RECORD_LOST)
		replay->time = MAX(replay->time, record->time);
	else if (!replay->file.catalogue.own_version)
		record->time = MIN(record->time, replay->time);
	sink_take(replay->sink, record);
	if (record->type == RECORD_LOST)
		doubt_waits(replay, record);
}

static void end_batch(struct replay *replay)
{
	if (!replay->batch)
		return;
	batch_finish(replay->batch);
	order_add(&replay->order, replay->batch);
	replay->batch = NULL;
}

static void hold(struct replay *replay, const struct record *record,
		 const struct perf_event_header *bytes)
{
	if (replay->batch &&
	    (record->time < replay->batch_time || !batch_has_room(replay->batch, bytes->size)))
		end_batch(replay);
	if (!replay->batch)
		replay->batch = batch_create(&(struct record_batch){ 0 }, FULL_BATCH);
	batch_append_trimmed(replay->batch, record, bytes);
	replay->batch_time = record->time;
	replay->latest = MAX(replay->latest, record->time);
}

/* Picks ours out of those that were recorded. */
static void arrange_registers(const struct replay *replay, uint64_t mask, struct sample *sample,
			      uint64_t registers[MAX_REGISTERS])
{
	uint32_t count = 0;

	if (!replay->is_native || (mask & arch.sampled_registers) != arch.sampled_registers)
		mask = 0;
	for (size_t at = 0; mask; mask &= mask - 1, at++)
		if (mask & -mask & arch.sampled_registers)
			registers[count++] = sample->registers[at];
	sample->registers = count ? registers : NULL;
	sample->register_count = count;
}

/* Returns the event that wrote it, or NULL if it is damaged or of no use. */
static const struct recorded_event *
decode(struct replay *replay, const struct perf_event_header *bytes, struct record *record)
{
	const struct recorded_event *event =
		catalogue_event_of(&replay->file.catalogue, bytes, bytes->size);

	if (!event || !record_decode(&event->layout, bytes, bytes->size, record)) {
		replay->unreadable += bytes->type == PERF_RECORD_SAMPLE;
		return NULL;
	}
	if (record->time == UINT64_MAX)
		record->time = 0;
	/* What perf makes of /proc has no time, and its forks must not copy any maps. */
	if (record->type == RECORD_FORK && !record->time && !event->layout.no_trailer &&
	    event->layout.sample_type & PERF_SAMPLE_TIME)
		return NULL;
	return record->type == RECORD_SAMPLE && event->place == NO_EVENT ? NULL : event;
}

static uint64_t period_of(const struct recorded_event *event, const struct sample *sample)
{
	const struct perf_event_attr *attr = &event->spec.attr;
	uint64_t period =
		attr->sample_type & PERF_SAMPLE_PERIOD ? sample->period : rate_period(attr);

	return MAX(period, event_is_clock(attr) ? SHORTEST_CLOCK_PERIOD : 1);
}

/* A chain begins with the sampled address. */
static uint64_t first_address(const struct sample *sample)
{
	return sample->chain_length >= 2 && sample->chain[0] >= PERF_CONTEXT_MAX &&
			       sample->chain[1] < PERF_CONTEXT_MAX
		       ? sample->chain[1]
		       : 0;
}

static void complete_and_pass(struct replay *replay, const struct recorded_event *event,
			      struct record record)
{
	uint64_t registers[MAX_REGISTERS];

	deferred_chains_apply(&replay->chains, &record);
	if (record.type == RECORD_USER_CHAIN ||
	    (record.type != RECORD_SAMPLE && exec_watch_observe(&replay->execs, &record)))
		return;
	if (record.type == RECORD_MAP)
		catalogue_identify(&replay->file.catalogue, &record);
	if (record.type == RECORD_SAMPLE) {
		record.sample.event = event->place;
		record.sample.begins_wait = event->of_waits;
		record.sample.ends_wait = event->of_wakers;
		if (event->of_waits && replay->file.catalogue.own_version < 2)
			record.sample.address = 0;
		record.sample.timed = event->spec.timed && record.tid;
		record.sample.period = period_of(event, &record.sample);
		if (!(event->layout.sample_type & PERF_SAMPLE_IP))
			record.sample.ip = first_address(&record.sample);
		if (record.sample.registers)
			arrange_registers(replay, event->layout.sampled_registers, &record.sample,
					  registers);
	}
	pass(replay, &record);
}

static void pass_held(void *replay, const struct record_batch *batch,
		      const struct perf_event_header *bytes)
{
	struct record record;

	/* Only the batches of losses have a layout of their own. */
	if (batch->layout.sample_type) {
		if (batch_decode(batch, bytes, &record))
			pass(replay, &record);
		return;
	}
	const struct recorded_event *event = decode(replay, bytes, &record);

	if (event)
		complete_and_pass(replay, event, record);
}

static void take_kernel_record(struct replay *replay, const struct perf_event_header *bytes)
{
	struct record record;
	const struct recorded_event *event = decode(replay, bytes, &record);

	if (!event)
		return;
	if (replay->file.catalogue.own_version) {
		complete_and_pass(replay, event, record);
		return;
	}
	if (bytes->type == PERF_RECORD_LOST && record.lost.count && !replay->losses.reported)
		notices_set(
			replay->notices, "perf-losses",
			N_("perf lost records while it wrote %s. If maps were among them, later samples can have wrong names or none."),
			replay->path);
	if (recorded_losses_take(&replay->losses, &record, bytes, &event->layout, &replay->order))
		return;
	/* Records without times keep their order, but samples must still wait for their chains. */
	if (event->spec.lacks_times)
		record.time = replay->latest + 1;
	deferred_chains_note(&replay->chains, &record);
	if (record.time)
		hold(replay, &record, bytes);
	else
		complete_and_pass(replay, event, record);
}

static void end_round(struct replay *replay)
{
	uint64_t since =
		replay->file.data_size ? 0 : subtract_or_zero(replay->latest, USER_CHAIN_PATIENCE);
	uint64_t awaited_from = deferred_chains_awaited_from(&replay->chains, since);

	end_batch(replay);
	/* Every ring has been read twice since the end of the last round. */
	replay->complete_until = MIN(replay->end_of_last_round, subtract_or_zero(awaited_from, 1));
	replay->end_of_last_round = replay->latest;
	recorded_losses_end_round(&replay->losses);
}

static void take(struct replay *replay, const struct perf_event_header *record)
{
	if (record->type < TOOL_ATTR)
		take_kernel_record(replay, record);
	else if (record->type == TOOL_END_OF_ROUND)
		end_round(replay);
	else
		recording_file_note(&replay->file, record);
	if (record->type == TOOL_EVENT_UPDATE || record->type == TOOL_EVENT_TYPE ||
	    record->type == TOOL_FEATURE)
		event_names_refresh(&replay->file.catalogue, &replay->events);
}

static void explain_end(const struct replay *replay)
{
	const struct record_stream *stream = &replay->file.stream;
	const char *path = replay->path;

	if (replay->state == STREAM_NEEDS_ZSTD)
		notices_set(replay->notices, path,
			    N_("%s is compressed, and this heattop was built without libzstd."),
			    path);
	else if (replay->state == STREAM_DAMAGED)
		notices_set(replay->notices, path,
			    N_("%s is damaged. What comes before the damage is shown."), path);
	else if (replay->state == STREAM_CUT || replay->file.unfinished)
		notices_set(
			replay->notices, path,
			N_("%s is cut off. What it holds is shown, but it may lack build ids and so names."),
			path);
	else if (replay->unreadable)
		notices_set(replay->notices, path,
			    N_("%s has damaged records, which are left out: %" PRIu64 "."), path,
			    replay->unreadable);
	else if (stream->has_hardware_trace)
		notices_set(
			replay->notices, path,
			N_("%s has a hardware trace, which is not shown. perf inject --itrace turns it into samples."),
			path);
}

bool replay_pump(struct replay *replay, uint64_t until, struct record_sink sink)
{
	struct batch_sink in_order = { pass_held, replay };
	const struct perf_event_header *record = replay->file.first;

	replay->sink = sink;
	replay->until = until;
	replay->file.first = NULL;
	if (record)
		take(replay, record);
	for (size_t count = 0; count < RECORDS_A_PUMP && replay->state <= STREAM_WAITING; count++) {
		if (!order_release(&replay->order,
				   replay->order.bytes > MOST_HELD ? FOREVER
								   : replay->complete_until,
				   1, in_order))
			continue;
		replay->state = record_stream_next(&replay->file.stream, &record);
		if (replay->state != STREAM_RECORD)
			break;
		take(replay, record);
	}
	if (replay->state <= STREAM_WAITING && !replay->stopped)
		return true;
	end_batch(replay);
	if (!order_release(&replay->order, FOREVER, RECORDS_A_PUMP, in_order))
		return true;
	explain_end(replay);
	const struct catalogue *catalogue = &replay->file.catalogue;
	struct record last_loss = { RECORD_LOST, .synthetic = true,
				    .lost.count = recorded_losses_rest(&replay->losses) };

	if (last_loss.lost.count && !replay->has_reached_until)
		sink_take(sink, &last_loss);

	/* A recording of a single instant must still have a length. */
	replay->time = replay->has_reached_until ? until : MAX(replay->time + 1, MILLISECOND);
	if (catalogue->own_version && replay->state == STREAM_ENDED)
		replay->time = CLAMP(subtract_or_zero(catalogue->last_time, replay->start),
				     replay->time - 1, MIN(until, YEAR));
	return false;
}

bool replay_must_wait(const struct replay *replay)
{
	return replay->state == STREAM_WAITING && !replay->stopped &&
	       !record_stream_has_read(&replay->file.stream);
}

int replay_fd(const struct replay *replay)
{
	return replay_must_wait(replay) && !replay->file.stream.workers ? replay->file.fd : -1;
}

uint64_t replay_time(const struct replay *replay)
{
	return replay->time;
}

int replay_progress(const struct replay *replay)
{
	return replay->file.data_size ? (int)MIN(100, percent((double)replay->file.stream.done,
							      (double)replay->file.data_size))
				      : -1;
}
