#include "sampling/rings/reader.h"

#include "base/clock.h"
#include "base/number.h"
#include "os/mutex.h"
#include "os/signals.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* Bytes of records that await the consumer. Map and task records are the last to be shed. */
#define CALL_CONSUMER_AT (2 * MIB)
#define SHED_STACKS_AT (32 * MIB)
#define SHED_SAMPLES_AT (64 * MIB)
#define SHED_ALL_AT (96 * MIB)

/* The kernel stamps a record a moment before it publishes it. */
#define PUBLISHING_DELAY (500 * MICROSECOND)

enum {
	LONGEST_MAP_RECORD = PATH_MAX + 128,
	USUAL_SAVING = 64, /* how many times smaller a sample is once it is unwound */
};

struct reader {
	pthread_t thread;
	int epoll, wake,
		backlog;      /* the last two are eventfds: for this thread, and for the consumer */
	pthread_mutex_t lock; /* over the rings and all that follows */
	VEC(struct ring_set *) sets;
	VEC(struct record_batch *) batches;
	size_t batch_bytes, consumer_bytes;
	struct loss {
		uint64_t count;
		struct span span;
	} shed_samples, shed_changes, shed_kernel_code;
	struct span shed_waits; /* when any of `shed_samples` told of waits */
	uint64_t latest_change; /* the time of a map or task record */
	bool holds_changes;
	struct early_unwinder unwinder;
	uint64_t maps_hold_until; /* the unwinder's are right for the samples before this time */
	bool has_called, is_stopping;
	struct change_watch watch;
	uint64_t look_at; /* when the thread next wakes by itself, or FOREVER */
	struct ring_scratch scratch;
	struct buffer encoded;
};

/* One pass over a ring. */
struct drain {
	struct reader *reader;
	struct ring_set *set;
	struct cpu_ring *from;
	size_t pending;         /* bytes in the ring */
	size_t taken, longest;  /* bytes that were read, and the most of one record */
	uint64_t crowded_at;    /* from when a map record may not have fitted; or 0 */
	uint64_t unwinds_until; /* the samples before this time are unwound in the ring */
	struct record_batch *batch, *unwound; /* being filled, or NULL */
};

static void keep_batch(struct reader *reader, struct record_batch *batch)
{
	batch_finish(batch);
	reader->batch_bytes += batch_bytes(batch);
	vec_push(&reader->batches, batch);
}

static struct record_batch *batch_with_room(struct drain *drain, size_t size)
{
	struct record_batch *batch = drain->batch;

	if (batch && batch_has_room(batch, size))
		return batch;
	if (batch)
		keep_batch(drain->reader, batch);
	return drain->batch = batch_create(&drain->set->kind,
					   MIN(batch_room_for(drain->pending), FULL_BATCH));
}

static void shed(struct loss *loss, uint64_t time)
{
	loss->count++;
	span_cover(&loss->span, (struct span){ time, time + 1 });
}

/* The kernel tells of a loss only with the next record that fits, which can be much later. */
static void note_told_loss(struct drain *drain, uint64_t time,
			   const struct perf_event_header *bytes)
{
	const struct cpu_ring *from = drain->from;
	struct span span = { from->last_time ? from->last_time : time,
			     from->full_until ? from->full_until : time };
	struct record record;

	if (record_decode(&drain->set->kind.layout, bytes, bytes->size, &record))
		overflow_add(&drain->set->overflow, (struct overflow){ span, record.lost.count });
}

static bool keep_unwound(struct drain *drain, struct record *sample)
{
	struct reader *reader = drain->reader;

	if (sample->time >= drain->unwinds_until ||
	    !reader->unwinder.unwind(reader->unwinder.context, sample))
		return false;
	if (!drain->unwound)
		drain->unwound = batch_create(&unwound_batch_kind, drain->pending / USUAL_SAVING);
	batch_append_encoded(drain->unwound, sample, &reader->encoded);
	return true;
}

static void keep_record(struct drain *drain, uint64_t time, const struct perf_event_header *bytes)
{
	struct reader *reader = drain->reader;
	const struct record_batch *kind = &drain->set->kind;
	size_t held = reader->batch_bytes + reader->consumer_bytes, size = bytes->size;
	bool is_sample = bytes->type == PERF_RECORD_SAMPLE;
	struct record record;

	if (held > SHED_ALL_AT && kind->side_band) {
		shed(kind->kernel_code ? &reader->shed_kernel_code : &reader->shed_changes, time);
	} else if (held > SHED_SAMPLES_AT && (is_sample || bytes->type == PERF_RECORD_SWITCH ||
					      bytes->type == PERF_RECORD_SWITCH_CPU_WIDE)) {
		shed(&reader->shed_samples, time);
		if (kind->of_waits)
			span_cover(&reader->shed_waits, (struct span){ time, time + 1 });
	} else if (!is_sample || !(kind->layout.sample_type & PERF_SAMPLE_STACK_USER)) {
		batch_append(batch_with_room(drain, size), time, bytes);
	} else if (record_decode(&kind->layout, bytes, size, &record) &&
		   !keep_unwound(drain, &record)) {
		if (held > SHED_STACKS_AT)
			record.sample.stack_size = record.sample.stack_filled = 0;
		batch_append_trimmed(batch_with_room(drain, size), &record, bytes);
	}
}

/* Returns its time. */
__attribute__((noinline)) static uint64_t take_whole(struct drain *drain,
						     const struct perf_event_header *header)
{
	uint64_t time = record_peek_time(&drain->set->kind.layout, header, header->size);

	if (header->type == PERF_RECORD_LOST)
		note_told_loss(drain, time, header);
	else
		keep_record(drain, time, header);
	if (drain->set->kind.side_band)
		drain->reader->maps_hold_until = MIN(drain->reader->maps_hold_until,
						     header->type == PERF_RECORD_LOST ? 0 : time);
	return time;
}

static void take_record(void *context, const void *bytes, size_t size)
{
	struct drain *drain = context;
	struct cpu_ring *from = drain->from;
	uint64_t time = drain->batch ? batch_append_repeat(drain->batch, bytes) : 0;

	if (!time)
		time = take_whole(drain, bytes);
	from->last_time = time;
	from->full_until = 0;
	drain->pending = subtract_or_zero(drain->pending, size);
	drain->longest = MAX(drain->longest, size);
	drain->taken += size;
	if (!drain->crowded_at && drain->taken + LONGEST_MAP_RECORD > from->ring.size)
		drain->crowded_at = time;
}

/* What came in meanwhile counts too, as the room that the drain made may have come too late. */
static bool may_have_overflowed(const struct drain *drain)
{
	const struct record_batch *kind = &drain->set->kind;
	size_t next = kind->side_band                                    ? LONGEST_MAP_RECORD
		      : kind->layout.sample_type & PERF_SAMPLE_CALLCHAIN ? drain->longest + KIB
									 : 2 * drain->longest;

	return drain->taken &&
	       drain->taken + ring_pending(&drain->from->ring) + next > drain->from->ring.size;
}

static void note_gap(struct reader *reader, struct span gap, bool kernel_code)
{
	keep_batch(reader, batch_of_record(&(struct record){ RECORD_LOST, .time = gap.from,
							     .lost = { .side_band = true,
								       .kernel_code = kernel_code,
								       .until = gap.to } }));
}

static void drain_ring(struct reader *reader, struct ring_set *set, struct cpu_ring *from,
		       uint64_t unwinds_until)
{
	struct drain drain = { reader, set, from, ring_pending(&from->ring),
			       .unwinds_until = unwinds_until };

	ring_drain(&from->ring, &reader->scratch, take_record, &drain);
	bool was_full = may_have_overflowed(&drain);

	/* The last record before the loss may be among those that came in meanwhile. */
	if (was_full && (drain.pending = ring_pending(&from->ring)))
		ring_drain(&from->ring, &reader->scratch, take_record, &drain);
	if (drain.batch)
		keep_batch(reader, drain.batch);
	if (drain.unwound)
		keep_batch(reader, drain.unwound);
	if (set->kind.side_band && drain.taken) {
		reader->holds_changes = true;
		reader->latest_change = MAX(reader->latest_change, from->last_time);
	}
	if (!was_full)
		return;
	from->full_until = clock_now();
	span_cover(&set->overflow.span, (struct span){ from->last_time, from->full_until });
	if (set->kind.side_band)
		note_gap(reader,
			 (struct span){ drain.crowded_at ? drain.crowded_at : from->last_time,
					from->full_until },
			 set->kind.kernel_code);
}

static void drain_set(struct reader *reader, struct ring_set *set, uint64_t unwinds_until)
{
	vec_foreach(each, &set->rings)
		drain_ring(reader, set, each, unwinds_until);
}

static void drain_all(struct reader *reader)
{
	vec_foreach(set, &reader->sets)
		drain_set(reader, *set, 0);
}

/* An unwound sample has no room for a data address, or for what a BPF program has added. */
static bool may_be_unwound(const struct ring_set *set)
{
	uint64_t fields = set->kind.layout.sample_type;

	return set->kind.loose && fields & PERF_SAMPLE_STACK_USER &&
	       !(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW));
}

/* The other rings go first, as a change of maps ends the time for which the unwinder is right. */
static void drain_and_unwind(struct reader *reader, bool has_begun)
{
	const struct early_unwinder *unwinder = &reader->unwinder;
	uint64_t published = clock_now() - PUBLISHING_DELAY;

	vec_foreach(set, &reader->sets)
		if (!may_be_unwound(*set))
			drain_set(reader, *set, 0);
	bool unwinds = reader->maps_hold_until && (has_begun || unwinder->begin(unwinder->context));

	vec_foreach(set, &reader->sets)
		if (may_be_unwound(*set))
			drain_set(reader, *set,
				  unwinds ? MIN(reader->maps_hold_until, published) : 0);
	if (unwinds && !has_begun)
		unwinder->end(unwinder->context);
}

static bool has_changes(const struct reader *reader)
{
	vec_foreach(set, &reader->sets)
		vec_foreach(each, &(*set)->rings)
			if ((*set)->kind.side_band && ring_pending(&each->ring))
				return true;
	return reader->holds_changes;
}

/* A look is spared where the consumer is about to come, which then renews the watch. */
static uint64_t time_of_next_look(struct change_watch watch, uint64_t now)
{
	uint64_t next = now + watch.every;

	if (!watch.every || now >= watch.until + watch.every)
		return FOREVER;
	return next < watch.until ? next : watch.until + watch.every;
}

static void call_consumer_if_needed(struct reader *reader)
{
	if (reader->batch_bytes < CALL_CONSUMER_AT && !(reader->watch.every && has_changes(reader)))
		return;
	reader->has_called = true;
	eventfd_write(reader->backlog, 1);
}

static void *read_rings(void *argument)
{
	struct reader *reader = argument;

	for (int timeout = -1;;) {
		struct epoll_event events[64];
		int count = epoll_wait(reader->epoll, events, COUNT_OF(events), timeout);
		HOLD(held, &reader->lock);

		for (int i = 0; i < count; i++)
			if (events[i].data.fd == reader->wake)
				eventfd_read(reader->wake, &(eventfd_t){ 0 });
		if (reader->is_stopping)
			return NULL;
		if (count > 0)
			drain_and_unwind(reader, false);
		call_consumer_if_needed(reader);
		reader->look_at = time_of_next_look(reader->watch, clock_now());
		timeout = reader->look_at == FOREVER ? -1 : clock_timeout(reader->look_at);
	}
}

static void watch(struct reader *reader, int operation, int fd)
{
	epoll_ctl(reader->epoll, operation, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

static void release(struct reader *reader)
{
	vec_foreach(batch, &reader->batches)
		batch_destroy(*batch);
	vec_free(&reader->batches);
	vec_free(&reader->sets);
	buffer_deinit(&reader->encoded);
	close_fd(&reader->epoll);
	close_fd(&reader->wake);
	close_fd(&reader->backlog);
	pthread_mutex_destroy(&reader->lock);
	free(reader);
}

struct reader *reader_create(void)
{
	struct reader *reader = xcalloc(1, sizeof *reader);

	pthread_mutex_init(&reader->lock, NULL);
	reader->epoll = epoll_create1(EPOLL_CLOEXEC);
	reader->wake = eventfd(0, EFD_CLOEXEC);
	reader->look_at = FOREVER;
	reader->backlog = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (reader->epoll >= 0 && reader->wake >= 0 && reader->backlog >= 0) {
		watch(reader, EPOLL_CTL_ADD, reader->wake);
		if (thread_start(&reader->thread, "heattop-reader", read_rings, reader))
			return reader;
		errno = EAGAIN;
	}
	release(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	pthread_mutex_lock(&reader->lock);
	reader->is_stopping = true;
	pthread_mutex_unlock(&reader->lock);
	eventfd_write(reader->wake, 1);
	pthread_join(reader->thread, NULL);
	release(reader);
}

void reader_add(struct reader *reader, struct ring_set *set)
{
	pthread_mutex_lock(&reader->lock);
	vec_push(&reader->sets, set);
	vec_foreach(each, &set->rings)
		watch(reader, EPOLL_CTL_ADD, each->fd);
	pthread_mutex_unlock(&reader->lock);
}

void reader_remove(struct reader *reader, struct ring_set *set)
{
	pthread_mutex_lock(&reader->lock);
	drain_all(reader);
	vec_foreach(each, &set->rings)
		watch(reader, EPOLL_CTL_DEL, each->fd);
	for (size_t i = reader->sets.count; i-- > 0;)
		if (reader->sets.items[i] == set)
			vec_remove(&reader->sets, i, 1);
	pthread_mutex_unlock(&reader->lock);
}

int reader_fd(const struct reader *reader)
{
	return reader->backlog;
}

void reader_unwind_early(struct reader *reader, struct early_unwinder unwinder)
{
	HOLD(held, &reader->lock);

	reader->unwinder = unwinder;
	reader->maps_hold_until = reader->holds_changes ? 0 : FOREVER;
}

void reader_unwind_pending(struct reader *reader)
{
	HOLD(held, &reader->lock);

	if (reader->maps_hold_until)
		drain_and_unwind(reader, true);
}

bool reader_has_changes(struct reader *reader)
{
	HOLD(held, &reader->lock);

	return has_changes(reader);
}

void reader_watch_changes(struct reader *reader, struct change_watch watch)
{
	HOLD(held, &reader->lock);

	reader->watch = watch;
	if (watch.every && reader->look_at > clock_now() + watch.every)
		eventfd_write(reader->wake, 1);
}

struct overflow reader_take_overflow(struct reader *reader, struct ring_set *set)
{
	HOLD(held, &reader->lock);
	struct overflow overflow = set->overflow;

	set->overflow = (struct overflow){ 0 };
	return overflow;
}

uint64_t reader_latest_change(struct reader *reader)
{
	HOLD(held, &reader->lock);

	return reader->latest_change;
}

static void report_shedding(struct reader *reader, struct loss *loss)
{
	bool side_band = loss != &reader->shed_samples;

	if (!loss->count)
		return;
	if (side_band)
		note_gap(reader, loss->span, loss == &reader->shed_kernel_code);
	keep_batch(reader, batch_of_loss(loss->count, loss->span, side_band));
	*loss = (struct loss){ 0 };
}

uint64_t reader_collect(struct reader *reader, struct order *order)
{
	uint64_t now = clock_now();
	eventfd_t ignored;

	pthread_mutex_lock(&reader->lock);
	if (reader->has_called)
		eventfd_read(reader->backlog, &ignored);
	reader->has_called = false;
	reader->consumer_bytes = order->bytes;
	drain_all(reader);
	if (reader->shed_waits.to)
		keep_batch(reader, batch_of_lost_waits(reader->shed_waits));
	reader->shed_waits = (struct span){ 0 };
	report_shedding(reader, &reader->shed_samples);
	report_shedding(reader, &reader->shed_changes);
	report_shedding(reader, &reader->shed_kernel_code);
	vec_foreach(batch, &reader->batches)
		order_add(order, *batch);
	reader->batches.count = reader->batch_bytes = 0;
	reader->holds_changes = false;
	reader->maps_hold_until = 0;
	reader->consumer_bytes = order->bytes;
	pthread_mutex_unlock(&reader->lock);
	return now - PUBLISHING_DELAY;
}
