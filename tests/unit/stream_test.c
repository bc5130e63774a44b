/* From bytes in a ring to records in order. */
#include "tests/support/support.h"

#include "record/decode.h"
#include "record/encode.h"
#include "record/order.h"
#include "sampling/rings/reader.h"
#include "sampling/rings/ring.h"

#include <sys/eventfd.h>
#include <sys/mman.h>

#define HEADER(type, misc, words) \
	((uint64_t)(type) | (uint64_t)(misc) << 32 | (uint64_t)(8 * (words)) << 48)
#define PAIR(low, high) ((uint64_t)(low) | (uint64_t)(high) << 32)
#define ORIGIN (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static void collect_bytes(void *context, const void *record, size_t size)
{
	buffer_append(context, record, size);
}

static void test_the_ring_at_every_wrap_offset(void **state)
{
	static struct ring_scratch scratch;
	uint64_t data[32];

	for (uint64_t start = 0; start < 2 * COUNT_OF(data); start++) {
		struct perf_event_mmap_page control = { .data_tail = 8 * start };
		struct ring ring = { &control, (const char *)data, sizeof data };
		auto_buffer struct buffer seen = { 0 };
		uint64_t written[COUNT_OF(data)];
		size_t count = 0;

		while (count < COUNT_OF(data)) {
			size_t words = 1 + draw(MIN(9, COUNT_OF(data) - count));

			for (size_t i = 0; i < words; i++, count++)
				data[(start + count) % COUNT_OF(data)] = written[count] =
					i ? draw(UINT64_MAX) : HEADER(9, 0, words);
		}
		control.data_head = 8 * (start + count);
		ring_drain(&ring, &scratch, collect_bytes, &seen);
		assert_int_equal(seen.length, sizeof written);
		assert_memory_equal(seen.bytes, written, sizeof written);
		assert_int_equal(control.data_tail, control.data_head);
	}
}

static const struct record_layout with_stacks = {
	ORIGIN | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
		PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP,
	0x5,
};

static const uint64_t sample_words[] = {
	HEADER(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 18),
	77,
	0x1234,
	PAIR(10, 11),
	999,
	3,
	1000,
	2,
	PERF_CONTEXT_KERNEL,
	0x1234,
	PERF_SAMPLE_REGS_ABI_64,
	21,
	22,
	16,
	0xaa,
	0xbb,
	8,
	55,
};

static void test_a_sample_with_every_field(void **state)
{
	struct record record;

	assert_true(record_decode(&with_stacks, sample_words, sizeof sample_words, &record));
	assert_true(record.type == RECORD_SAMPLE && record.mode == MODE_KERNEL && record.id == 77);
	assert_true(record.pid == 10 && record.tid == 11 && record.time == 999 && record.cpu == 3);
	assert_true(record.sample.ip == 0x1234 && record.sample.period == 1000 &&
		    record.sample.cgroup == 55);
	assert_true(record.sample.chain_length == 2 && record.sample.registers[1] == 22);
	assert_true(record.sample.stack_size == 8 && record.sample.stack[0] == 0xaa &&
		    !record.sample.stack_filled);
}

static void test_a_map_with_a_build_id(void **state)
{
	uint64_t words[] = {
		HEADER(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID,
		       14),
		PAIR(10, 11),
		0x1000,
		0x2000,
		0x3000,
		PAIR(2, 0xffffcdab),
		0,
		0,
		5,
		0,
		PAIR(10, 11),
		999,
		3,
		77,
	};
	struct record record;

	memcpy(&words[9], "/bin/x", sizeof "/bin/x");
	assert_true(record_decode(&(struct record_layout){ ORIGIN, .build_ids = true }, words,
				  sizeof words, &record));
	assert_true(record.type == RECORD_MAP && record.time == 999 && record.id == 77);
	assert_true(record.map.start == 0x1000 && record.map.end == 0x3000 &&
		    record.map.offset == 0x3000);
	assert_string_equal(record.map.path, "/bin/x");
	assert_string_equal(build_id_format(&record.map.identity.build_id).text, "abcd");
	assert_true(record_decode(&(struct record_layout){ ORIGIN }, words, sizeof words, &record));
	assert_int_equal(record.map.identity.build_id.size, 0);
}

static void test_a_trimmed_stack_copy_decodes_as_the_whole_one_did(void **state)
{
	enum {
		ROOM = 64,
		ROOM_AT = 13
	};
	uint64_t words[ROOM_AT + ROOM / 8 + 3];
	struct record whole, trimmed;

	memcpy(words, sample_words, ROOM_AT * sizeof *words);
	words[0] = HEADER(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, COUNT_OF(words));
	for (size_t i = ROOM_AT; i < COUNT_OF(words); i++)
		words[i] = i == ROOM_AT ? ROOM : draw(UINT64_MAX);
	for (uint64_t used = 0; used <= ROOM; used++) {
		struct record_batch *batch = batch_create(&(struct record_batch){ with_stacks }, 0);

		words[COUNT_OF(words) - 2] = used;
		assert_true(record_decode(&with_stacks, words, sizeof words, &whole));
		batch_append_trimmed(batch, &whole, (const void *)words);
		assert_true(batch_entry_at(batch, 0)->header.size <=
			    sizeof words - ROOM + used + 8);
		assert_true(batch_decode(batch, &batch_entry_at(batch, 0)->header, &trimmed));
		assert_int_equal(trimmed.sample.stack_size, used);
		assert_int_equal(trimmed.sample.stack_filled, used == ROOM);
		assert_int_equal(trimmed.sample.cgroup, whole.sample.cgroup);
		assert_memory_equal(trimmed.sample.stack, whole.sample.stack, used);
		batch_destroy(batch);
	}
}

static void test_cut_or_damaged_records_are_never_read_past_their_end(void **state)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0),
	     *guard = pages + page;
	struct record_batch *batch = batch_create(&(struct record_batch){ with_stacks }, 0);
	struct record record;
	size_t decoded = 0;

	assert_int_equal(mprotect(guard, page, PROT_NONE), 0);
	for (size_t size = 0; size < sizeof sample_words; size += 8)
		assert_false(record_decode(&with_stacks, memcpy(guard - size, sample_words, size),
					   size, &record));
	for (int round = 0; round < 20000; round++) {
		uint64_t *words =
			memcpy(guard - sizeof sample_words, sample_words, sizeof sample_words);

		words[0] = HEADER(draw(22), draw(65536), COUNT_OF(sample_words));
		words[1 + draw(COUNT_OF(sample_words) - 1)] = draw(UINT64_MAX) >> draw(64);
		if (!record_decode(&with_stacks, words, sizeof sample_words, &record))
			continue;
		assert_int_equal(record_peek_time(&with_stacks, words, sizeof sample_words),
				 record.time);
		batch_append_trimmed(batch, &record, (const void *)words);
		decoded++;
	}
	assert_between(decoded, 1000, 19000);
	batch_destroy(batch);
	munmap(pages, 2 * page);
}

enum {
	RINGS = 7,
	LOOSE_RINGS = 4
};

struct arrivals {
	uint64_t loose_until;
	uint64_t latest, latest_strict, latest_of_ring[RINGS], count, overtaken;
};

static void expect_order(void *context, const struct record_batch *batch,
			 const struct perf_event_header *bytes)
{
	struct arrivals *arrivals = context;
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	bool may_be_late = batch->loose && arrivals->latest < arrivals->loose_until;

	assert_true(record.time >= (may_be_late ? arrivals->latest_strict : arrivals->latest));
	assert_true(record.time >= arrivals->latest_of_ring[record.cpu]);
	arrivals->overtaken += record.time < arrivals->latest;
	arrivals->latest = MAX(arrivals->latest, record.time);
	arrivals->latest_of_ring[record.cpu] = record.time;
	if (!batch->loose)
		arrivals->latest_strict = record.time;
	arrivals->count++;
}

/* Returns how many records it has written, from the ring's clock to just past `now`. */
static uint64_t add_batch(struct order *order, uint32_t ring, uint64_t *clock, uint64_t now)
{
	struct record_batch *batch = batch_create(
		&(struct record_batch){ { ENCODED_FIELDS }, .loose = ring < LOOSE_RINGS }, 0);
	uint64_t count = 0;

	for (; !count || *clock <= now; count++) {
		auto_buffer struct buffer bytes = { 0 };

		*clock += draw(batch->loose ? 10 : 90);
		record_encode(&bytes, ENCODED_FIELDS,
			      &(struct record){ RECORD_SAMPLE, .time = *clock, .cpu = ring });
		batch_append(batch, *clock, (const void *)bytes.bytes);
	}
	order_add(order, batch);
	return count;
}

static struct arrivals merge_rings(uint64_t loose_until)
{
	CLEANUP(order_deinit) struct order order = { .loose_until = loose_until };
	struct arrivals arrivals = { loose_until };
	struct batch_sink sink = { expect_order, &arrivals };
	uint64_t clocks[RINGS] = { 0 }, written = 0;

	for (uint64_t now = 100; now < 10000; now += 100) {
		for (uint32_t ring = 0; ring < RINGS; ring++)
			written += add_batch(&order, ring, &clocks[ring], now);
		while (!order_release(&order, now, 1 + draw(9), sink))
			;
		assert_true(arrivals.latest <= now);
	}
	assert_true(order_release(&order, FOREVER, SIZE_MAX, sink));
	assert_int_equal(arrivals.count, written);
	assert_int_equal(order.bytes, 0);
	return arrivals;
}

static void test_records_of_many_rings_come_in_order_and_none_too_early(void **state)
{
	assert_int_equal(merge_rings(0).overtaken, 0);
}

static void test_samples_overtake_only_each_other_and_only_before_the_bound(void **state)
{
	assert_true(merge_rings(5050).overtaken > 100);
}

struct intake {
	uint64_t with_stack, without_stack, lost, exits;
};

static void count_intake(void *context, const struct record_batch *batch,
			 const struct perf_event_header *bytes)
{
	struct intake *intake = context;
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	intake->with_stack += record.type == RECORD_SAMPLE && record.sample.stack_size;
	intake->without_stack += record.type == RECORD_SAMPLE && !record.sample.stack_size;
	intake->lost += record.type == RECORD_LOST ? record.lost.count : 0;
	intake->exits += record.type == RECORD_EXIT;
}

static void test_overload_sheds_stacks_then_samples_but_no_task_record(void **state)
{
	enum {
		WORDS = 8192,
		CHAIN = 1000,
		COPY = 7000,
		ROUNDS = 6000
	};
	/* An exit, and a sample that fills the rest of the ring. */
	static uint64_t words[WORDS] = {
		HEADER(PERF_RECORD_EXIT, 0, 5),
		[5] = HEADER(PERF_RECORD_SAMPLE, 0, WORDS - 5),
		[7] = CHAIN,
		[8 + CHAIN] = sizeof(uint64_t) * COPY,
		[9 + CHAIN + COPY] = sizeof(uint64_t) * COPY,
	};
	struct perf_event_mmap_page control = { 0 };
	auto_close int silent = eventfd(0, 0);
	struct cpu_ring ring = { 0, silent, { &control, (const char *)words, sizeof words } };
	struct ring_set rings = { { &ring, 1 },
				  .kind.layout = { PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
						   PERF_SAMPLE_STACK_USER } };
	CLEANUP(order_deinit) struct order order = { 0 };
	struct reader *reader = reader_create();
	struct intake intake = { 0 };

	reader_add(reader, &rings);
	for (int round = 0; round < ROUNDS; round++) {
		control.data_head += sizeof words;
		reader_collect(reader, &order);
	}
	reader_remove(reader, &rings);
	reader_destroy(reader);
	assert_between(order.bytes, 64 * MIB, 70 * MIB);
	assert_true(order_release(&order, FOREVER, SIZE_MAX,
				  (struct batch_sink){ count_intake, &intake }));
	assert_true(intake.with_stack > 100 && intake.without_stack > 100 && intake.lost > 100);
	assert_int_equal(intake.with_stack + intake.without_stack + intake.lost, ROUNDS);
	assert_int_equal(intake.exits, ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_ring_at_every_wrap_offset),
		TEST(test_a_sample_with_every_field),
		TEST(test_a_map_with_a_build_id),
		TEST(test_a_trimmed_stack_copy_decodes_as_the_whole_one_did),
		TEST(test_cut_or_damaged_records_are_never_read_past_their_end),
		TEST(test_records_of_many_rings_come_in_order_and_none_too_early),
		TEST(test_samples_overtake_only_each_other_and_only_before_the_bound),
		TEST(test_overload_sheds_stacks_then_samples_but_no_task_record),
	};

	return RUN_TESTS(tests);
}
