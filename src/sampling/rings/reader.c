#include "sampling/rings/reader.h"

#include "base/clock.h"
#include "base/number.h"
#include "os/signals.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* Bytes of records that await the consumer. Map and task records are the last to be shed. */
#define CALL_CONSUMER_AT (6 * MIB)
#define SHED_STACKS_AT (32 * MIB)
#define SHED_SAMPLES_AT (64 * MIB)
#define SHED_ALL_AT (96 * MIB)

/* The kernel stamps a record a moment before it publishes it. */
#define PUBLISHING_DELAY (500 * MICROSECOND)

enum {
	LONGEST_MAP_RECORD = PATH_MAX + 128
};

struct reader {
	pthread_t thread;
	int epoll, stop, backlog;
	pthread_mutex_t lock; /* over the rings and all that follows */
	VEC(struct ring_set *) sets;
	VEC(struct record_batch *) batches;
	size_t batch_bytes, consumer_bytes;
	struct loss {
		uint64_t count, time; /* the time is that of the first lost record */
	} shed_samples, shed_changes;
	bool holds_changes;
	struct ring_scratch scratch;
};

struct drain {
	struct reader *reader;
	const struct record_batch *kind;
	size_t pending;             /* bytes in the ring */
	uint64_t time;              /* of the latest record */
	struct record_batch *batch; /* being filled, or NULL */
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
	/* A batch adds one word to each record, and a record has at least four. */
	return drain->batch = batch_create(
		       drain->kind, MIN(drain->pending / 4 * 5 + sizeof(uint64_t), FULL_BATCH));
}

static void shed(struct loss *loss, uint64_t time)
{
	loss->time = loss->count++ ? MIN(loss->time, time) : time;
}

static void keep_record(void *context, const void *bytes, size_t size)
{
	const struct perf_event_header *header = bytes;
	struct drain *drain = context;
	struct reader *reader = drain->reader;
	const struct record_layout *layout = &drain->kind->layout;
	size_t held = reader->batch_bytes + reader->consumer_bytes;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct record record;

	drain->time = record_peek_time(layout, bytes, size);
	if (held > SHED_ALL_AT && drain->kind->side_band) {
		shed(&reader->shed_changes, drain->time);
	} else if (held > SHED_SAMPLES_AT && (is_sample || header->type == PERF_RECORD_SWITCH ||
					      header->type == PERF_RECORD_SWITCH_CPU_WIDE)) {
		shed(&reader->shed_samples, drain->time);
	} else if (!is_sample || !(layout->sample_type & PERF_SAMPLE_STACK_USER)) {
		batch_append(batch_with_room(drain, size), drain->time, header);
	} else if (record_decode(layout, bytes, size, &record)) {
		if (held > SHED_STACKS_AT)
			record.sample.stack_size = record.sample.stack_filled = 0;
		batch_append_trimmed(batch_with_room(drain, size), &record, header);
	}
	drain->pending = subtract_or_zero(drain->pending, size);
}

static void drain_ring(struct reader *reader, const struct record_batch *kind, struct ring *ring)
{
	struct drain drain = { reader, kind, ring_pending(ring) };
	bool was_full = drain.pending + LONGEST_MAP_RECORD > ring->size;

	ring_drain(ring, &reader->scratch, keep_record, &drain);
	if (!drain.batch)
		return;
	keep_batch(reader, drain.batch);
	reader->holds_changes |= kind->side_band;
	/* The kernel reports a loss only with that ring's next record, which may never come. */
	if (kind->side_band && was_full)
		keep_batch(reader,
			   batch_of_record(&(struct record){ RECORD_LOST, .time = drain.time,
							     .lost.side_band = true }));
}

static void drain_all(struct reader *reader)
{
	vec_foreach(set, &reader->sets)
		vec_foreach(each, &(*set)->rings)
			drain_ring(reader, &(*set)->kind, &each->ring);
}

static void *read_rings(void *argument)
{
	struct reader *reader = argument;

	for (;;) {
		struct epoll_event events[64];
		int count = epoll_wait(reader->epoll, events, COUNT_OF(events), -1);

		for (int i = 0; i < count; i++)
			if (events[i].data.fd == reader->stop)
				return NULL;
		pthread_mutex_lock(&reader->lock);
		drain_all(reader);
		if (reader->batch_bytes >= CALL_CONSUMER_AT)
			eventfd_write(reader->backlog, 1);
		pthread_mutex_unlock(&reader->lock);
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
	close_fd(&reader->epoll);
	close_fd(&reader->stop);
	close_fd(&reader->backlog);
	pthread_mutex_destroy(&reader->lock);
	free(reader);
}

struct reader *reader_create(void)
{
	struct reader *reader = xcalloc(1, sizeof *reader);

	pthread_mutex_init(&reader->lock, NULL);
	reader->epoll = epoll_create1(EPOLL_CLOEXEC);
	reader->stop = eventfd(0, EFD_CLOEXEC);
	reader->backlog = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (reader->epoll >= 0 && reader->stop >= 0 && reader->backlog >= 0) {
		watch(reader, EPOLL_CTL_ADD, reader->stop);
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
	eventfd_write(reader->stop, 1);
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

bool reader_holds_changes(struct reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	bool holds = reader->holds_changes;

	pthread_mutex_unlock(&reader->lock);
	return holds;
}

static void report_shedding(struct reader *reader, struct loss *loss, bool side_band)
{
	if (loss->count)
		keep_batch(reader,
			   batch_of_record(&(struct record){ RECORD_LOST, .time = loss->time,
							     .lost = { loss->count, side_band } }));
	loss->count = 0;
}

uint64_t reader_collect(struct reader *reader, struct order *order)
{
	uint64_t now = clock_now();
	eventfd_t ignored;

	pthread_mutex_lock(&reader->lock);
	if (reader->batch_bytes >= CALL_CONSUMER_AT)
		eventfd_read(reader->backlog, &ignored);
	reader->consumer_bytes = order->bytes;
	drain_all(reader);
	report_shedding(reader, &reader->shed_samples, false);
	report_shedding(reader, &reader->shed_changes, true);
	vec_foreach(batch, &reader->batches)
		order_add(order, *batch);
	reader->batches.count = reader->batch_bytes = 0;
	reader->holds_changes = false;
	reader->consumer_bytes = order->bytes;
	pthread_mutex_unlock(&reader->lock);
	return now - PUBLISHING_DELAY;
}
