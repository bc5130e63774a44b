#include "sampling/rings/ring.h"

#include "base/mem.h"
#include "base/number.h"

#include <assert.h>
#include <string.h>

enum {
	PREFETCHED = 512
};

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
		/*
		 * Prefetch, as another CPU wrote the records and a stack copy puts them far apart.
		 */
		for (size_t ahead = size > PREFETCHED ? 0 : PREFETCHED; ahead <= PREFETCHED;
		     ahead += CACHE_LINE)
			__builtin_prefetch(ring->data + ((tail + size + ahead) & (ring->size - 1)));
		visit(context, record, size);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
}
