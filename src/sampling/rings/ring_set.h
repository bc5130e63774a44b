/* A ring for each of some CPUs, into which any number of events with one layout can write. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "record/batch.h"
#include "sampling/rings/ring.h"

struct cpu_ring {
	int cpu, fd;
	struct ring ring;
	uint64_t last_time;  /* of the last record that was read */
	uint64_t full_until; /* if it has been found full since then, when that ended; else 0 */
};

/* A time in which rings had no room. All zeros is none. */
struct overflow {
	struct span span;
	uint64_t told; /* the records that the kernel has said it lost */
};

/* Widens a span, which may be all zeros, to take in another. */
static inline void span_cover(struct span *span, struct span other)
{
	if (other.to)
		*span = (struct span){ span->to ? MIN(span->from, other.from) : other.from,
				       MAX(span->to, other.to) };
}

static inline void overflow_add(struct overflow *sum, struct overflow more)
{
	span_cover(&sum->span, more.span);
	sum->told += more.told;
}

struct ring_set {
	VEC(struct cpu_ring) rings;
	size_t size;              /* of each */
	struct record_batch kind; /* the template for the batches of its records */
	struct overflow overflow; /* the reader's, until it is taken */
};

/* The rings are the largest from `size` down to `least` that locked memory allows. */
struct ring_set *ring_set_create(const struct host *host, const int_vec *cpus, size_t size,
				 size_t least, struct error *error);
void ring_set_destroy(struct ring_set *set);

/* Whether it has rings for just these CPUs. The set may be NULL. */
bool ring_set_covers(const struct ring_set *set, const int_vec *cpus);
