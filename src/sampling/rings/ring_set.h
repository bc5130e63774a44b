/* A ring for each of some CPUs, into which any number of events with one layout can write. */
#pragma once

#include "base/error.h"
#include "record/batch.h"
#include "sampling/rings/ring.h"

struct cpu_ring {
	int cpu, fd;
	struct ring ring;
};

struct ring_set {
	VEC(struct cpu_ring) rings;
	size_t size;              /* of each */
	struct record_batch kind; /* the template for the batches of its records */
};

/* The rings are the largest from `size` down to `least` that locked memory allows. */
struct ring_set *ring_set_create(const struct host *host, const int_vec *cpus, size_t size,
				 size_t least, struct error *error);
void ring_set_destroy(struct ring_set *set);

/* Whether it has rings for just these CPUs. The set may be NULL. */
bool ring_set_covers(const struct ring_set *set, const int_vec *cpus);
