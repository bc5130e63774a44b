/* A generated stream of records, as from a large machine at 1,000 samples a second on each CPU. */
#pragma once

#include "tests/support/support.h"

#include "record/record.h"

#define LOAD_ROUND (100 * MILLISECOND)

enum {
	LOAD_CPUS = 256,
	LOAD_THREADS = 100000,
	LOAD_MAPS = 60000,    /* of one process; the others have a few */
	SAMPLES_A_RING = 100, /* in one round */
};

struct load {
	size_t cpus, threads, maps;
	bool stacks; /* of 20 frames */
	/* Threads run for 10 ms, all over their code; else for 100 ms, in a few loops. */
	bool scattered;
};

uint64_t load_sample_type(const struct load *load);

/* The records that name the threads and map their code, at time 0. */
void load_populate(const struct load *load, struct record_sink sink);

/* Appends what one CPU's ring holds after the round that begins at `start`. */
void load_fill_ring(struct buffer *ring, const struct load *load, uint32_t cpu, uint64_t start);
