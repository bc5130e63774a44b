/* Reads one of the ring buffers into which the kernel writes perf records. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size; /* a power of two */
};

/* Room for the longest record. */
struct ring_scratch {
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

typedef void ring_visitor(void *context, const void *record, size_t size);

/* The bytes that it holds. Any thread may ask. */
static inline size_t ring_pending(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) -
	       __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED);
}

/* Visits each record as contiguous bytes, then gives its room back to the kernel. */
void ring_drain(struct ring *ring, struct ring_scratch *scratch, ring_visitor *visit,
		void *context);
