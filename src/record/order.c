#include "record/order.h"

#include "base/number.h"

#include <assert.h>

/* How far ahead and how much to prefetch, in words. Most stack copies are no longer. */
enum {
	PREFETCH_DISTANCE = 32,
	MOST_PREFETCHED = 3 * KIB / sizeof(uint64_t),
};

/* So many repeats take about as long as one record with a stack. */
enum {
	REPEATS_A_RECORD = 8
};

static bool precedes(struct queued_batch a, struct queued_batch b)
{
	return a.time != b.time ? a.time < b.time : a.batch->sequence < b.batch->sequence;
}

static uint64_t next_time(const struct record_batch *batch)
{
	const struct batch_entry *entry = batch_entry_at(batch, batch->next);

	return batch->released ? batch_entry_repeats(entry)[batch->released - 1].time : entry->time;
}

static void push(batch_heap *heap, struct record_batch *batch)
{
	struct queued_batch added = { next_time(batch), batch };

	vec_push(heap, added);
	size_t at = heap->count - 1;

	for (; at && precedes(added, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = added;
}

static void replace_top(batch_heap *heap, struct queued_batch top)
{
	struct queued_batch *batches = heap->items;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && precedes(batches[child + 1], batches[child]);
		if (!precedes(batches[child], top))
			break;
		batches[at] = batches[child];
	}
	batches[at] = top;
}

static void pop(batch_heap *heap)
{
	replace_top(heap, heap->items[--heap->count]);
}

void order_add(struct order *order, struct record_batch *batch)
{
	assert(batch->next < batch->words.count);
	batch->sequence = order->batches_added++;
	order->bytes += batch_bytes(batch);
	push(batch->loose ? &order->loose : &order->strict, batch);
}

/* Returns the heap that has the earliest record, or NULL. */
static batch_heap *next_heap(struct order *order)
{
	if (order->loose.count &&
	    (!order->strict.count || precedes(order->loose.items[0], order->strict.items[0])))
		return &order->loose;
	return order->strict.count ? &order->strict : NULL;
}

static size_t word_after(const struct record_batch *batch, size_t word)
{
	const struct batch_entry *entry = batch_entry_at(batch, word);

	return word + batch_entry_words(entry->header.size) +
	       entry->repeat_count * sizeof(struct repeat) / sizeof(uint64_t);
}

static bool is_exhausted(const struct record_batch *batch)
{
	return batch->next == batch->words.count;
}

static const struct perf_event_header *take_next(struct record_batch *batch)
{
	const struct batch_entry *entry = batch_entry_at(batch, batch->next);

	batch->next = word_after(batch, batch->next);
	assert(batch->next <= batch->words.count);
	/* Records have left the cache by now. The next is most likely as long as this one. */
	size_t from = batch->next + PREFETCH_DISTANCE,
	       to = from + MIN(batch_entry_words(entry->header.size), MOST_PREFETCHED);

	for (size_t word = from; word < MIN(to, batch->words.count);
	     word += CACHE_LINE / sizeof(uint64_t))
		prefetch(&batch->words.items[word]);
	return &entry->header;
}

/* Takes the next sample, and those of its repeats that are before that time. */
static const struct perf_event_header *take_part(struct record_batch *batch, uint64_t before)
{
	const struct batch_entry *entry = batch_entry_at(batch, batch->next);
	const struct repeat *repeats = batch_entry_repeats(entry);
	uint32_t to = batch->released + 1;

	while (to <= entry->repeat_count && repeats[to - 1].time < before)
		to++;
	batch->part.from = batch->released;
	batch->part.to = to;
	batch->released = to > entry->repeat_count ? 0 : to;
	return batch->released ? &entry->header : take_next(batch);
}

/* Restores the heap before it calls the sink, which may add batches or peek. */
static size_t release_strict(struct order *order, struct record_batch *batch,
			     struct batch_sink sink)
{
	const struct perf_event_header *bytes = take_next(batch);

	if (is_exhausted(batch))
		pop(&order->strict);
	else
		replace_top(&order->strict, (struct queued_batch){ next_time(batch), batch });
	sink.take(sink.context, batch, bytes);
	return 1;
}

static size_t release_loose(struct order *order, struct record_batch *batch, uint64_t until,
			    size_t limit, struct batch_sink sink)
{
	uint64_t before = MIN(order->loose_until, until);
	size_t count = 0;

	if (order->strict.count)
		before = MIN(before, order->strict.items[0].time);
	pop(&order->loose);
	do {
		sink.take(sink.context, batch, take_part(batch, before));
		count += 1 + (batch->part.to - batch->part.from) / REPEATS_A_RECORD;
	} while (count < limit && !is_exhausted(batch) && next_time(batch) < before);
	if (!is_exhausted(batch))
		push(&order->loose, batch);
	return MIN(count, limit);
}

bool order_release(struct order *order, uint64_t until, size_t limit, struct batch_sink sink)
{
	for (const batch_heap *heap; (heap = next_heap(order)) && heap->items[0].time <= until;) {
		if (!limit)
			return false;
		struct record_batch *batch = heap->items[0].batch;

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a batch is in a heap only once */
		limit -= batch->loose ? release_loose(order, batch, until, limit, sink)
				      : release_strict(order, batch, sink);
		if (is_exhausted(batch)) {
			order->bytes -= batch_bytes(batch);
			batch_destroy(batch);
		}
	}
	return true;
}

void order_peek(const struct order *order, struct batch_sink sink)
{
	vec_foreach(queued, &order->strict) {
		const struct record_batch *batch = queued->batch;

		for (size_t at = batch->next; at < batch->words.count; at = word_after(batch, at))
			sink.take(sink.context, batch, &batch_entry_at(batch, at)->header);
	}
}

bool order_holds_changes(const struct order *order)
{
	vec_foreach(queued, &order->strict)
		if (queued->batch->side_band)
			return true;
	return false;
}

static void free_heap(batch_heap *heap)
{
	vec_foreach(queued, heap)
		batch_destroy(queued->batch);
	vec_free(heap);
}

void order_deinit(struct order *order)
{
	free_heap(&order->strict);
	free_heap(&order->loose);
}
