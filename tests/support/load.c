/* Makes up the threads, maps and samples of a load. They are the same in every run. */
#include "tests/support/load.h"

#include "base/hash.h"
#include "record/encode.h"

enum {
	THREADS_A_PROCESS = 100,
	DEPTH = 20,
	PATHS = 2000,
	FIRST_TID = 1000,
};

#define CODE UINT64_C(0x10000000)
#define MAP_SIZE UINT64_C(0x100000)

uint64_t load_sample_type(const struct load *load)
{
	return ENCODED_FIELDS | (load->stacks ? PERF_SAMPLE_CALLCHAIN : 0);
}

void load_populate(const struct load *load, struct record_sink sink)
{
	for (size_t i = 0; i < load->threads; i++) {
		pid_t tid = FIRST_TID + (pid_t)i, pid = tid - (pid_t)(i % THREADS_A_PROCESS);

		sink_take(sink, &(struct record){ RECORD_COMM, .pid = pid, .tid = tid,
						  .comm.name = "worker" });
		for (size_t map = 0; tid == pid && map < (i ? 8 : load->maps); map++) {
			uint64_t start = CODE + map * MAP_SIZE;
			char path[32];

			snprintf(path, sizeof path, "[library %zu]", map % 500);
			sink_take(sink, &(struct record){ RECORD_MAP, .pid = pid, .tid = pid,
							  .map = { start,
								   start + MAP_SIZE,
								   0,
								   path,
								   { .inode = 1 } } });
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

void load_fill_ring(struct buffer *ring, const struct load *load, uint32_t cpu, uint64_t start)
{
	struct record record = { RECORD_SAMPLE, .cpu = cpu, .sample.period = MILLISECOND };
	uint64_t chain[DEPTH + 1] = { PERF_CONTEXT_USER };

	for (uint64_t i = 0; i < SAMPLES_A_RING; i++) {
		/* A tenth of the time goes to the process with the many maps. */
		uint64_t thread = draw(draw(10) ? load->threads : THREADS_A_PROCESS),
			 path = draw(1 + draw(PATHS));

		if (i % (load->scattered ? 10 : SAMPLES_A_RING) == 0) {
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
		record_encode(ring, load_sample_type(load), &record);
	}
}
