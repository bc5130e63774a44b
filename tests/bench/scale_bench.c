/* The engine on a generated stream: 256 CPUs, 100,000 threads, and a process of 60,000 maps. */
#include "tests/support/world.h"

#include "record/encode.h"
#include "record/order.h"

enum {
	CPUS = 256,
	THREADS = 100000,
	THREADS_A_PROCESS = 100,
	MAPS = 60000,
	ROUNDS = 100, /* of a tenth of a second each */
	SAMPLES_A_BATCH = 100,
	DEPTH = 20,
	PATHS = 2000,
	FIRST_TID = 1000,
};

#define CODE UINT64_C(0x10000000)
#define MAP_SIZE UINT64_C(0x100000)

struct load {
	size_t cpus, threads, maps;
	bool stacks;
	bool scattered; /* threads run for 10 ms, all over their code; else for 100 ms, in a few
			   loops */
};

static void populate(struct world *world, const struct load *load)
{
	for (size_t i = 0; i < load->threads; i++) {
		pid_t tid = FIRST_TID + (pid_t)i, pid = tid - (pid_t)(i % THREADS_A_PROCESS);

		world_name(world, pid, tid, "worker", false);
		for (size_t map = 0; tid == pid && map < (i ? 8 : load->maps); map++) {
			char path[32];

			snprintf(path, sizeof path, "[library %zu]", map % 500);
			world_map(world, pid, pid, CODE + map * MAP_SIZE,
				  CODE + (map + 1) * MAP_SIZE, path);
		}
	}
}

/* Few places have most samples, as in real programs. */
static uint64_t address_in(const struct load *load, pid_t pid, uint64_t place)
{
	uint64_t hash = hash_mix(1, place);

	return CODE + hash % (pid == FIRST_TID ? load->maps : 8) * MAP_SIZE +
	       (hash >> 32) % MAP_SIZE;
}

/* What one CPU's ring holds after a tenth of a second. */
static void fill_ring(struct buffer *ring, const struct load *load, uint32_t cpu, uint64_t start)
{
	struct record record = { RECORD_SAMPLE, .cpu = cpu, .sample.period = MILLISECOND };
	uint64_t chain[DEPTH + 1] = { PERF_CONTEXT_USER };

	buffer_truncate(ring, 0);
	for (uint64_t i = 0; i < SAMPLES_A_BATCH; i++) {
		/* A tenth of the time goes to the process with the many maps. */
		uint64_t thread = draw(draw(10) ? load->threads : THREADS_A_PROCESS),
			 path = draw(1 + draw(PATHS));

		if (i % (load->scattered ? 10 : SAMPLES_A_BATCH) == 0) {
			record.tid = FIRST_TID + (pid_t)thread;
			record.pid = record.tid - (pid_t)(thread % THREADS_A_PROCESS);
		}
		record.time = start + i * MILLISECOND + cpu;
		record.sample.ip = chain[1] = address_in(
			load, record.pid, draw(1 + draw(1 + draw(load->scattered ? 20000 : 50))));
		for (size_t depth = 2; load->stacks && depth <= DEPTH; depth++)
			chain[depth] = address_in(load, record.pid, path >> depth / 2 << 8 | depth);
		record.sample.chain = chain;
		record.sample.chain_length = DEPTH + 1;
		record_encode(ring, ENCODED_FIELDS | (load->stacks ? PERF_SAMPLE_CALLCHAIN : 0),
			      &record);
	}
}

static void drain_ring(const struct buffer *ring, const struct load *load, struct order *order)
{
	struct record_batch kind = {
		{ ENCODED_FIELDS | (load->stacks ? PERF_SAMPLE_CALLCHAIN : 0) }, .loose = true
	};
	struct record_batch *batch = batch_create(&kind, ring->length / 4 * 5);

	for (size_t at = 0; at < ring->length;) {
		const struct perf_event_header *bytes = (const void *)(ring->bytes + at);

		batch_append(batch, record_peek_time(&kind.layout, bytes, bytes->size), bytes);
		at += bytes->size;
	}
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
	static struct buffer rings[CPUS];
	struct world *world = world_create(usual_history());
	CLEANUP(order_deinit) struct order order = { 0 };
	uint64_t begin = clock_read(CLOCK_THREAD_CPUTIME_ID), spent = 0;
	size_t samples = load.cpus * ROUNDS * SAMPLES_A_BATCH;

	populate(world, &load);
	uint64_t setting_up = clock_read(CLOCK_THREAD_CPUTIME_ID) - begin;

	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint32_t cpu = 0; cpu < load.cpus; cpu++)
			fill_ring(&rings[cpu], &load, cpu, round * 100 * MILLISECOND);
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

int main(void)
{
	if (scratch_enter(NULL) != 0)
		return EXIT_FAILURE;
	tune_allocator();
	for (int kind = 0; kind < 4; kind++) {
		bool stacks = kind & 1, scattered = kind & 2;

		printf("%s, %s:\n", scattered ? "scattered" : "in loops",
		       stacks ? "20 frames" : "plain");
		measure("  a tenth",
			(struct load){ CPUS / 10, THREADS / 10, MAPS / 10, stacks, scattered });
		measure("  whole", (struct load){ CPUS, THREADS, MAPS, stacks, scattered });
	}
	return scratch_leave(NULL);
}
