/* Samples that are stored as repeats of another must count exactly as they would alone. */
#include "tests/support/world.h"

#include "record/encode.h"
#include "record/order.h"

#define FIELDS (ENCODED_FIELDS | PERF_SAMPLE_CGROUP)
#define CODE UINT64_C(0x10000)

enum {
	SAMPLES = 20000,
	SAMPLES_A_MAP = 3000,
};

static struct record samples[SAMPLES];

static void make_samples(void)
{
	struct record next = { RECORD_SAMPLE, .pid = 10, .tid = 10 };

	for (size_t i = 0; i < SAMPLES; i++) {
		next.time += 1 + draw(400 * MICROSECOND);
		next.mode = draw(5) ? MODE_USER : draw(50) ? MODE_KERNEL : MODE_OTHER;
		next.sample.ip = CODE + draw(40);
		if (!draw(4))
			next.sample.period = draw(100) ? 1 + draw(3) : draw(2) << 33;
		next.tid += !draw(40);
		next.id += !draw(200);
		next.cpu ^= !draw(200);
		next.sample.cgroup += !draw(200);
		samples[i] = next;
	}
}

static void queue_samples(struct order *order, bool with_repeats)
{
	struct record_batch *batch =
		batch_create(&(struct record_batch){ { FIELDS }, .loose = true }, 4 * MIB);

	for (size_t i = 0; i < SAMPLES; i++) {
		auto_buffer struct buffer bytes = { 0 };

		record_encode(&bytes, FIELDS, &samples[i]);
		if (!with_repeats || !batch_append_repeat(batch, (const void *)bytes.bytes))
			batch_append(batch, samples[i].time, (const void *)bytes.bytes);
	}
	order_add(order, batch);
}

struct arrivals {
	uint64_t until, loose_until;
	size_t samples, records;
};

static void expect_next(const struct arrivals *arrivals, const struct record *record)
{
	const struct record *expected = &samples[arrivals->samples];

	assert_int_equal(record->time, expected->time);
	assert_int_equal(record->mode, expected->mode);
	assert_int_equal(record->id, expected->id);
	assert_int_equal(record->tid, expected->tid);
	assert_int_equal(record->cpu, expected->cpu);
	assert_int_equal(record->sample.ip, expected->sample.ip);
	assert_int_equal(record->sample.period, expected->sample.period);
	assert_int_equal(record->sample.cgroup, expected->sample.cgroup);
	assert_true(record->time <= arrivals->until);
}

static void compare(void *context, const struct record_batch *batch,
		    const struct perf_event_header *bytes)
{
	struct arrivals *arrivals = context;
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	bool has_repeats = record.sample.repeat_count;

	do {
		expect_next(arrivals, &record);
		assert_true(!has_repeats || record.time < arrivals->loose_until);
		arrivals->samples++;
	} while (record_next_repeat(&record));
	arrivals->records++;
}

/* Returns in how many records they came. */
static size_t release_in_steps(uint64_t loose_until)
{
	CLEANUP(order_deinit) struct order order = { .loose_until = loose_until };
	struct arrivals arrivals = { .loose_until = loose_until };

	queue_samples(&order, true);
	while (order.bytes) {
		arrivals.until += draw(30 * MILLISECOND);
		order_release(&order, arrivals.until, 1 + draw(20),
			      (struct batch_sink){ compare, &arrivals });
	}
	assert_int_equal(arrivals.samples, SAMPLES);
	return arrivals.records;
}

static void test_each_sample_comes_once_and_as_it_was(void **state)
{
	make_samples();
	assert_int_equal(release_in_steps(0), SAMPLES);
	assert_between(release_in_steps(samples[SAMPLES / 2].time), SAMPLES * 0.5, SAMPLES * 0.6);
	assert_between(release_in_steps(FOREVER), 1, SAMPLES * 0.2);
}

static void double_the_period(void *sum, const struct record_batch *batch,
			      const struct perf_event_header *bytes)
{
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	record.sample.period *= 2;
	do
		*(uint64_t *)sum += record.sample.period;
	while (record_next_repeat(&record));
}

static void test_a_corrected_period_holds_for_the_repeats_that_shared_it(void **state)
{
	CLEANUP(order_deinit) struct order order = { .loose_until = FOREVER };
	uint64_t sum = 0;

	make_samples();
	for (size_t i = 0; i < SAMPLES; i++)
		samples[i].sample.period = 1000;
	queue_samples(&order, true);
	for (uint64_t until = 0; order.bytes; until += 10 * MILLISECOND)
		order_release(&order, until, SAMPLES,
			      (struct batch_sink){ double_the_period, &sum });
	assert_int_equal(sum, SAMPLES * 2000);
}

static void take(void *model, const struct record_batch *batch,
		 const struct perf_event_header *bytes)
{
	struct record record;

	assert_true(batch_decode(batch, bytes, &record));
	model_take(model, &record);
}

/* Another file takes the place of the sampled one every so often. */
static struct world *profile_samples(bool with_repeats)
{
	struct profile_settings history = usual_history();
	CLEANUP(order_deinit) struct order order = { 0 };

	history.intervals_for = MINUTE;
	struct world *world = world_create(history);

	queue_samples(&order, with_repeats);
	for (size_t i = 0; i < SAMPLES; i += SAMPLES_A_MAP)
		order_add(&order,
			  batch_of_record(&(struct record){
				  RECORD_MAP, .time = samples[i].time - 1, .pid = 10, .tid = 10,
				  .map = { CODE, 2 * CODE, 0, format("[file %zu]", i) } }));
	do
		order.loose_until = model_next_cut(&world->model);
	while (!order_release(&order, FOREVER, 50, (struct batch_sink){ take, &world->model }));
	model_cut(&world->model);
	return world;
}

static void test_the_profile_is_the_same_with_repeats(void **state)
{
	make_samples();
	struct world *alone = profile_samples(false), *repeated = profile_samples(true);
	const struct profile *a = &alone->model.profile, *b = &repeated->model.profile;
	const struct interval_log *logs[] = { a->intervals, b->intervals };

	assert_between(a->slices.count, 4, 5);
	assert_int_equal(a->slices.count, b->slices.count);
	assert_int_equal(alone->model.last_activity, repeated->model.last_activity);
	assert_int_equal(a->locations.limit, b->locations.limit);
	assert_memory_equal(interner_at(&a->locations, 1), interner_at(&b->locations, 1),
			    interner_count(&a->locations) * sizeof(struct location));
	for (size_t i = 0; i < a->slices.count; i++) {
		const cell_vec *ours = a->slices.items[i].cells, *theirs = b->slices.items[i].cells;

		assert_true(span_equal(a->slices.items[i].span, b->slices.items[i].span));
		assert_int_equal(ours->count, theirs->count);
		assert_memory_equal(ours->items, theirs->items, ours->count * sizeof *ours->items);
	}
	assert_true(logs[0]->chunks.count && logs[0]->bytes == logs[1]->bytes);
	for (size_t i = 0; i < logs[0]->chunks.count; i++)
		assert_memory_equal(logs[0]->chunks.items[i].words, logs[1]->chunks.items[i].words,
				    logs[0]->chunks.items[i].used * sizeof(uint32_t));
	world_destroy(alone);
	world_destroy(repeated);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_each_sample_comes_once_and_as_it_was),
		TEST(test_a_corrected_period_holds_for_the_repeats_that_shared_it),
		TEST(test_the_profile_is_the_same_with_repeats),
	};

	return RUN_TESTS(tests);
}
