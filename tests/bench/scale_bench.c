/*
 * The engine on a generated stream: 256 CPUs, 100,000 threads, and a process of 60,000 maps.
 * Usage: scale_bench [KIND], where KIND is a row from 0 to 3, to profile just that one.
 */
#include "tests/support/load.h"
#include "tests/support/world.h"

#include "record/order.h"

enum {
	ROUNDS = 100
};

static void drain_ring(const struct buffer *ring, const struct load *load, struct order *order)
{
	struct record_batch kind = { { load_sample_type(load) }, .loose = true };
	struct record_batch *batch = batch_create(&kind, batch_room_for(ring->length));

	for (size_t at = 0; at < ring->length;) {
		const struct perf_event_header *bytes = (const void *)(ring->bytes + at);

		if (!batch_append_repeat(batch, bytes))
			batch_append(batch, record_peek_time(&kind.layout, bytes, bytes->size),
				     bytes);
		at += bytes->size;
	}
	batch_finish(batch);
	order_add(order, batch);
}

static void take(void *model, const struct record_batch *batch,
		 const struct perf_event_header *bytes)
{
	struct record record;

	if (batch_decode(batch, bytes, &record))
		model_take(model, &record);
}

/* Times all but the making of the bytes: decoding, ordering, resolving, storing and tidying. */
static void measure(const char *title, struct load load)
{
	static struct buffer rings[LOAD_CPUS];
	struct world *world = world_create(usual_history());
	CLEANUP(order_deinit) struct order order = { 0 };
	uint64_t begin = clock_read(CLOCK_THREAD_CPUTIME_ID), spent = 0;
	size_t samples = load.cpus * ROUNDS * SAMPLES_A_RING;

	load_populate(&load, world_sink(world));
	uint64_t setting_up = clock_read(CLOCK_THREAD_CPUTIME_ID) - begin;

	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint32_t cpu = 0; cpu < load.cpus; cpu++) {
			buffer_truncate(&rings[cpu], 0);
			load_fill_ring(&rings[cpu], &load, cpu, round * LOAD_ROUND);
		}
		begin = clock_read(CLOCK_THREAD_CPUTIME_ID);
		for (size_t cpu = 0; cpu < load.cpus; cpu++)
			drain_ring(&rings[cpu], &load, &order);
		for (bool done = false; !done; model_tend(&world->model)) {
			order.loose_until = model_next_cut(&world->model);
			done = order_release(&order, FOREVER, 4096,
					     (struct batch_sink){ take, &world->model });
		}
		spent += clock_read(CLOCK_THREAD_CPUTIME_ID) - begin;
	}
	auto_result struct result *result =
		world_query(world, (struct query){ .window.to = FOREVER });

	assert_int_equal(result->window.all.samples, samples);
	printf("%-10s %7zu samples in %5.3f s: %5.2f million a second; threads and maps in %.3f s\n",
	       title, samples, to_seconds(spent), (double)samples / 1e6 / to_seconds(spent),
	       to_seconds(setting_up));
	world_destroy(world);
}

int main(int count, char **arguments)
{
	if (scratch_enter(NULL) != 0)
		return EXIT_FAILURE;
	tune_allocator();
	for (int kind = 0; kind < 4; kind++) {
		bool stacks = kind & 1, scattered = kind & 2;

		if (count > 1 && *arguments[1] != '0' + kind)
			continue;
		printf("%s, %s:\n", scattered ? "scattered" : "in loops",
		       stacks ? "20 frames" : "plain");
		measure("  a tenth", (struct load){ LOAD_CPUS / 10, LOAD_THREADS / 10,
						    LOAD_MAPS / 10, stacks, scattered });
		measure("  whole",
			(struct load){ LOAD_CPUS, LOAD_THREADS, LOAD_MAPS, stacks, scattered });
	}
	return scratch_leave(NULL);
}
