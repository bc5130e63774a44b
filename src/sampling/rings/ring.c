#include "sampling/rings/ring.h"

#include "base/mem.h"
#include "base/number.h"

#include <assert.h>
#include <string.h>

enum {
	SHORT_RECORD = 512,
	PREFETCHED = 1536, /* bytes of a longer one, or ahead of a short one */
};

static void prefetch_at(const struct ring *ring, uint64_t position)
{
	prefetch(ring->data + (position & (ring->size - 1)));
}

/*
 * Another CPU wrote the records, and stack copies put them far apart. The next is most likely as
 * long as the last. Its start has the innermost frames, and its last fields follow the copy.
 */
static void prefetch_after(const struct ring *ring, uint64_t next, size_t size)
{
	if (size <= SHORT_RECORD) {
		prefetch_at(ring, next + PREFETCHED);
		return;
	}
	for (size_t ahead = 0; ahead < MIN(size, PREFETCHED); ahead += CACHE_LINE)
		prefetch_at(ring, next + ahead);
	prefetch_at(ring, next + size - 1);
}

void ring_drain(struct ring *ring, struct ring_scratch *scratch, ring_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;

	assert(ring->size == round_up_to_power_of_two(ring->size));
	while (tail != head) {
		size_t at = tail & (ring->size - 1), before_end = ring->size - at;
		const void *record = ring->data + at;
		size_t size = ((const struct perf_event_header *)record)->size;

		if (!size || size % sizeof(uint64_t) || size > head - tail || size > ring->size) {
			/*
			 * The size is damaged, so the next record cannot be found. Skip them all.
			 */
			__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
			return;
		}
		if (size > before_end) {
			memcpy(scratch->words, record, before_end);
			memcpy((char *)scratch->words + before_end, ring->data, size - before_end);
			record = scratch->words;
		}
		prefetch_after(ring, tail + size, size);
		visit(context, record, size);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
}
