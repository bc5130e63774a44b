/* Records that pile up, before a consumer or a disk that is too slow for them. */
#include "tests/support/support.h"

#include "perfdata/recorder.h"
#include "perfdata/replay.h"
#include "record/encode.h"
#include "sampling/rings/reader.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

struct counts {
	uint64_t samples, maps, lost_samples, lost_maps;
	uint64_t last_map_at, first_loss_at;
};

static void count_record(void *context, const struct record *record)
{
	struct counts *counts = context;

	counts->samples += record->type == RECORD_SAMPLE;
	if (record->type == RECORD_MAP) {
		counts->maps++;
		counts->last_map_at = record->time;
	}
	if (record->type != RECORD_LOST)
		return;
	*(record->lost.side_band ? &counts->lost_maps : &counts->lost_samples) +=
		record->lost.count;
	if (!counts->first_loss_at)
		counts->first_loss_at = record->time;
}

static void count_bytes(void *counts, const struct record_batch *batch,
			const struct perf_event_header *bytes)
{
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	count_record(counts, &record);
}

static struct record map_at(uint64_t time, const char *path)
{
	return (struct record){ RECORD_MAP, .time = time, .pid = 7, .tid = 7,
				.map = { 0x1000, 0x2000, 0, path } };
}

/* Writes it as the kernel would. */
static void put(struct ring *ring, struct record record)
{
	auto_buffer struct buffer bytes = { 0 };

	record_encode(&bytes, ENCODED_FIELDS, &record);
	size_t at = ring->control->data_head % ring->size,
	       first = MIN(bytes.length, ring->size - at);

	memcpy((char *)ring->data + at, bytes.bytes, first);
	memcpy((char *)ring->data, bytes.bytes + first, bytes.length - first);
	ring->control->data_head += bytes.length;
}

/* A reader with one ring of map records, which never wakes it. */
struct map_ring {
	uint64_t words[64 * KIB];
	struct perf_event_mmap_page control;
	struct cpu_ring cpu;
	struct ring_set set;
	struct reader *reader;
};

static struct map_ring *open_map_ring(void)
{
	struct map_ring *maps = xcalloc(1, sizeof *maps);

	maps->cpu = (struct cpu_ring){
		0, eventfd(0, 0), { &maps->control, (const char *)maps->words, sizeof maps->words }
	};
	maps->set = (struct ring_set){ { &maps->cpu, 1 },
				       .kind = { { ENCODED_FIELDS }, .side_band = true } };
	maps->reader = reader_create();
	reader_add(maps->reader, &maps->set);
	return maps;
}

static void close_map_ring(struct map_ring **maps)
{
	reader_remove((*maps)->reader, &(*maps)->set);
	reader_destroy((*maps)->reader);
	close_fd(&(*maps)->cpu.fd);
	free(*maps);
}

static void test_map_records_are_shed_last_and_their_loss_is_reported(void **state)
{
	enum {
		MAPS = 40000,
		MAPS_A_COLLECTION = 50
	};
	const char *path = format("/%03000d", 0);
	CLEANUP(order_deinit) struct order order = { 0 };
	CLEANUP(close_map_ring) struct map_ring *maps = open_map_ring();
	struct reader *reader = maps->reader;
	struct counts counts = { 0 };
	struct batch_sink sink = { count_bytes, &counts };

	for (uint64_t time = 1; time <= MAPS; time++) {
		put(&maps->cpu.ring, map_at(time, path));
		if (time % MAPS_A_COLLECTION == 0)
			reader_collect(reader, &order);
	}
	assert_between(order.bytes, 96 * MIB, 98 * MIB);
	assert_true(order_release(&order, FOREVER, SIZE_MAX, sink));
	assert_int_equal(counts.maps + counts.lost_maps, MAPS);
	assert_int_equal(counts.lost_samples, 0);
	/* No sample after the first shed map may be taken before the loss is known. */
	assert_int_equal(counts.first_loss_at, counts.last_map_at + 1);

	put(&maps->cpu.ring, map_at(MAPS + 1, path));
	reader_collect(reader, &order);
	assert_true(order_release(&order, FOREVER, SIZE_MAX, sink));
	assert_int_equal(counts.last_map_at, MAPS + 1);
}

static bool calls_consumer(const struct reader *reader, int milliseconds)
{
	return poll(&(struct pollfd){ reader_fd(reader), POLLIN }, 1, milliseconds) > 0;
}

static void test_a_watch_calls_the_consumer_for_a_single_map_record(void **state)
{
	CLEANUP(order_deinit) struct order order = { 0 };
	CLEANUP(close_map_ring) struct map_ring *maps = open_map_ring();
	struct reader *reader = maps->reader;

	for (uint64_t time = 1; time <= 3; time++) {
		reader_watch_changes(reader,
				     (struct change_watch){ MILLISECOND, clock_now() + HOUR });
		assert_false(calls_consumer(reader, 20));
		put(&maps->cpu.ring, map_at(time, "/a"));
		assert_true(calls_consumer(reader, 30000));
		reader_collect(reader, &order);
		reader_watch_changes(reader, (struct change_watch){ 0 });
		put(&maps->cpu.ring, map_at(time, "/b"));
		assert_false(calls_consumer(reader, 20));
		reader_collect(reader, &order);
	}
}

enum {
	MOST_WAITING = 64 * KIB
};

/* Its workers have no threads, so the disk takes nothing until they are collected. */
struct recording {
	struct workers *workers;
	struct notices notices;
	struct recorder *recorder;
	uint64_t time;
};

static struct recording *begin_recording(const char *path)
{
	static struct event_spec clock = { "cpu-clock",
					   { PERF_TYPE_SOFTWARE, .sample_period = MILLISECOND } };
	static const event_spec_vec events = { &clock, 1 };
	const struct recorder_settings settings = { path, &events, .start_time = SECOND, .cpus = 1,
						    .most_waiting = MOST_WAITING };
	struct recording *recording = xcalloc(1, sizeof *recording);

	recording->workers =
		workers_create((struct workers_settings){ .concurrency = 1, .patience = FOREVER });
	recording->recorder = recorder_open(&settings, recording->workers, &recording->notices,
					    &(struct error){ 0 });
	recording->time = SECOND;
	assert_non_null(recording->recorder);
	recorder_begin(recording->recorder);
	workers_collect(recording->workers);
	return recording;
}

static void record_many(struct recording *recording, enum record_type type, int count)
{
	while (count--) {
		uint64_t time = recording->time += MILLISECOND;
		struct record record = { RECORD_SAMPLE, .time = time, .pid = 7, .tid = 7,
					 .sample = { 0x1000, MILLISECOND } };

		if (type == RECORD_MAP)
			record = map_at(time, "/library");
		recorder_write(recording->recorder, &record);
		recorder_advance(recording->recorder, time);
		assert_true(recorder_status(recording->recorder).unwritten <
			    (size_t)3 * MOST_WAITING);
	}
}

/* Returns the notices. */
static const char *end_recording(struct recording *recording, int problem)
{
	struct buffer text = { 0 };

	recorder_end(recording->recorder, recording->time);
	workers_collect(recording->workers);
	assert_true(recorder_status(recording->recorder).closed);
	assert_int_equal(recorder_status(recording->recorder).problem, problem);
	vec_foreach(notice, &recording->notices.list)
		buffer_printf(&text, "%s\n", notice->text);
	workers_destroy(recording->workers);
	recorder_destroy(recording->recorder);
	notices_deinit(&recording->notices);
	free(recording);
	return keep(buffer_take(&text));
}

static struct counts read_back(const char *path)
{
	const struct scope everything = { 0 };
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct workers *workers =
		workers_create((struct workers_settings){ .concurrency = 1, .patience = FOREVER });
	struct replay *replay =
		replay_open(path, &everything, &notices, workers, &(struct error){ 0 });
	struct counts counts = { 0 };

	assert_non_null(replay);
	while (replay_pump(replay, FOREVER, (struct record_sink){ count_record, &counts }))
		workers_collect(workers);
	assert_int_equal(notices.list.count, 0);
	replay_close(replay);
	workers_destroy(workers);
	return counts;
}

static void test_a_disk_that_keeps_up_gets_every_sample(void **state)
{
	struct recording *recording = begin_recording("data");

	for (int i = 0; i < 100; i++) {
		record_many(recording, RECORD_SAMPLE, 100);
		workers_collect(recording->workers);
	}
	assert_string_equal(end_recording(recording, 0), "");
	assert_int_equal(read_back("data").samples, 10000);
}

static void test_a_slow_disk_loses_samples_and_counts_them_but_keeps_the_maps(void **state)
{
	struct recording *recording = begin_recording("data");

	for (int stalls = 0; stalls < 2; stalls++) {
		workers_collect(recording->workers);
		record_many(recording, RECORD_SAMPLE, 10000);
		record_many(recording, RECORD_MAP, 10);
	}
	assert_matches(end_recording(recording, 0), "data lacks some samples");
	struct counts counts = read_back("data");

	assert_between(counts.samples, 2000, 10000);
	assert_int_equal(counts.samples + counts.lost_samples, 20000);
	assert_int_equal(counts.maps, 20);
}

static void test_a_recording_ends_before_it_would_lack_a_map(void **state)
{
	struct recording *recording = begin_recording("data");

	record_many(recording, RECORD_MAP, 10000);
	workers_collect(recording->workers);
	record_many(recording, RECORD_SAMPLE, 10);
	assert_matches(end_recording(recording, ENOBUFS), "data ends after");
	struct counts counts = read_back("data");

	assert_between(counts.maps, 500, 5000);
	assert_int_equal(counts.samples, 0);
}

static void test_a_full_disk_is_told_however_many_notices_came_before(void **state)
{
	struct recording *recording = begin_recording("data");
	struct rlimit usual;

	for (int i = 0; i < 2 * MAX_NOTICES; i++)
		notices_set(&recording->notices, format("%d", i), "earlier");
	record_many(recording, RECORD_SAMPLE, 1000);
	/* A limit on the file's size stands in for the disk. */
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 8 * KIB, usual.rlim_max });
	workers_collect(recording->workers);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_matches(end_recording(recording, EFBIG), "data ends after .* File too large");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_map_records_are_shed_last_and_their_loss_is_reported),
		TEST(test_a_watch_calls_the_consumer_for_a_single_map_record),
		TEST(test_a_disk_that_keeps_up_gets_every_sample),
		TEST(test_a_slow_disk_loses_samples_and_counts_them_but_keeps_the_maps),
		TEST(test_a_recording_ends_before_it_would_lack_a_map),
		TEST(test_a_full_disk_is_told_however_many_notices_came_before),
	};

	return RUN_TESTS(tests);
}
