#include "source/reader.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/queue.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* Bytes of records that await the consumer. Map and task records are never shed. */
#define CALL_CONSUMER_AT (2 * MIB)
#define SHED_STACKS_AT (32 * MIB)
#define SHED_SAMPLES_AT (64 * MIB)

/* The kernel stamps a record a moment before it publishes it. */
#define PUBLISHING_DELAY (500 * MICROSECOND)

enum {
	MOST_RESERVED = 16384, /* records */
	LONGEST_MAP_RECORD = PATH_MAX + 128,
};

struct reader {
	pthread_t thread;
	int epoll, stop, backlog;
	pthread_mutex_t lock; /* over the rings and all that follows */
	VEC(struct ring_set *) sets;
	VEC(struct run *) runs;
	size_t run_bytes, consumer_bytes;
	uint64_t shed, shed_time;
	bool holds_changes;
	struct ring_scratch scratch;
};

struct drain {
	struct reader *reader;
	const struct ring_set *set;
	size_t pending; /* bytes in the ring */
	struct run run;
};

static void keep_record(void *context, const void *bytes, size_t size)
{
	struct drain *drain = context;
	struct reader *reader = drain->reader;
	size_t held = reader->run_bytes + reader->consumer_bytes;
	struct record record;

	if (!record_decode(&drain->set->layout, bytes, size, &record))
		return;
	if (record.type == RECORD_LOST)
		record.lost.side_band = drain->set->side_band;
	if (held > SHED_SAMPLES_AT &&
	    (record.type == RECORD_SAMPLE || record.type == RECORD_SWITCH)) {
		reader->shed++;
		reader->shed_time = record.time;
		return;
	}
	if (held > SHED_STACKS_AT && record.type == RECORD_SAMPLE && record.sample.stack_size) {
		record.sample.stack_size = 0;
		record.sample.stack_filled = false;
		record.sample.stack_shed = true;
	}
	if (!drain->run.records.count)
		vec_reserve(&drain->run.records, MIN(drain->pending / size + 1, MOST_RESERVED));
	run_append(&drain->run, &record);
}

static void keep_run(struct reader *reader, const struct run *run)
{
	if (!run->records.count)
		return;
	reader->run_bytes += run_bytes(run);
	vec_push(&reader->runs, xcopy(run, sizeof *run));
}

/* The kernel reports a loss only with that ring's next record, which may never come. */
static void suspect_loss(struct run *run)
{
	if (run->records.count)
		run_append(run, &(struct record){ RECORD_LOST, .time = vec_last(&run->records).time,
						  .lost.side_band = true });
}

static void drain_all(struct reader *reader)
{
	vec_foreach(set, &reader->sets) {
		vec_foreach(each, &(*set)->rings) {
			struct drain drain = { reader, *set, ring_pending(&each->ring) };

			ring_drain(&each->ring, &reader->scratch, keep_record, &drain);
			if ((*set)->side_band &&
			    drain.pending + LONGEST_MAP_RECORD > each->ring.size)
				suspect_loss(&drain.run);
			reader->holds_changes |= (*set)->side_band && drain.run.records.count;
			keep_run(reader, &drain.run);
		}
	}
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
		if (reader->run_bytes >= CALL_CONSUMER_AT)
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
	vec_foreach(run, &reader->runs)
		run_destroy(*run);
	vec_free(&reader->runs);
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

static void report_shedding(struct reader *reader)
{
	struct run run = { 0 };

	if (!reader->shed)
		return;
	run_append(&run, &(struct record){ .type = RECORD_LOST,
					   .time = reader->shed_time,
					   .lost.count = reader->shed });
	keep_run(reader, &run);
	reader->shed = 0;
}

uint64_t reader_collect(struct reader *reader, struct order *order)
{
	uint64_t now = clock_now();
	eventfd_t ignored;

	pthread_mutex_lock(&reader->lock);
	if (reader->run_bytes >= CALL_CONSUMER_AT)
		eventfd_read(reader->backlog, &ignored);
	reader->consumer_bytes = order->bytes;
	drain_all(reader);
	report_shedding(reader);
	vec_foreach(run, &reader->runs)
		order_add(order, *run);
	reader->runs.count = reader->run_bytes = 0;
	reader->holds_changes = false;
	reader->consumer_bytes = order->bytes;
	pthread_mutex_unlock(&reader->lock);
	return now - PUBLISHING_DELAY;
}
