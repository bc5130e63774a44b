#include "event/order.h"

#include "base/number.h"

/* In words. Most programs use no more of a stack copy. */
enum {
	AHEAD = 32,
	MOST_PREFETCHED = 3 * KIB / sizeof(uint64_t),
};

static bool precedes(struct queued_run a, struct queued_run b)
{
	return a.time != b.time ? a.time < b.time : a.run->sequence < b.run->sequence;
}

static void push(run_heap *heap, struct run *run)
{
	struct queued_run added = { run_entry_at(run, run->next)->time, run };

	vec_push(heap, added);
	size_t at = heap->count - 1;

	for (; at && precedes(added, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = added;
}

static void replace_top(run_heap *heap, struct queued_run top)
{
	struct queued_run *runs = heap->items;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && precedes(runs[child + 1], runs[child]);
		if (!precedes(runs[child], top))
			break;
		runs[at] = runs[child];
	}
	runs[at] = top;
}

static void pop(run_heap *heap)
{
	replace_top(heap, heap->items[--heap->count]);
}

void order_add(struct order *order, struct run *run)
{
	run->sequence = order->runs_added++;
	order->bytes += run_bytes(run);
	push(run->loose ? &order->loose : &order->strict, run);
}

/* The one that has the earliest record, or NULL. */
static run_heap *next_heap(struct order *order)
{
	if (order->loose.count &&
	    (!order->strict.count || precedes(order->loose.items[0], order->strict.items[0])))
		return &order->loose;
	return order->strict.count ? &order->strict : NULL;
}

static size_t word_after(const struct run *run, size_t word)
{
	return word + run_entry_words(run_entry_at(run, word)->header.size);
}

static bool is_spent(const struct run *run)
{
	return run->next == run->words.count;
}

static uint64_t next_time(const struct run *run)
{
	return run_entry_at(run, run->next)->time;
}

static const struct perf_event_header *take_next(struct run *run)
{
	const struct run_entry *entry = run_entry_at(run, run->next);

	run->next = word_after(run, run->next);
	/* Records have left the cache by now. The next is most likely as long as this one. */
	size_t from = run->next + AHEAD,
	       to = from + MIN(run_entry_words(entry->header.size), MOST_PREFETCHED);

	for (size_t word = from; word < MIN(to, run->words.count);
	     word += CACHE_LINE / sizeof(uint64_t))
		__builtin_prefetch(&run->words.items[word]);
	return &entry->header;
}

/* The heap is whole again before the sink runs. */
static size_t release_strict(struct order *order, struct run *run, struct run_sink sink)
{
	const struct perf_event_header *bytes = take_next(run);

	if (is_spent(run))
		pop(&order->strict);
	else
		replace_top(&order->strict, (struct queued_run){ next_time(run), run });
	sink.take(sink.context, run, bytes);
	return 1;
}

static size_t release_loose(struct order *order, struct run *run, uint64_t until, size_t limit,
			    struct run_sink sink)
{
	uint64_t before = MIN(order->loose_until, until);
	size_t count = 0;

	if (order->strict.count)
		before = MIN(before, order->strict.items[0].time);
	pop(&order->loose);
	do {
		sink.take(sink.context, run, take_next(run));
	} while (++count < limit && !is_spent(run) && next_time(run) < before);
	if (!is_spent(run))
		push(&order->loose, run);
	return count;
}

bool order_release(struct order *order, uint64_t until, size_t limit, struct run_sink sink)
{
	for (const run_heap *heap; (heap = next_heap(order)) && heap->items[0].time <= until;) {
		if (!limit)
			return false;
		struct run *run = heap->items[0].run;

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a run is in a heap only once */
		limit -= run->loose ? release_loose(order, run, until, limit, sink)
				    : release_strict(order, run, sink);
		if (is_spent(run)) {
			order->bytes -= run_bytes(run);
			run_destroy(run);
		}
	}
	return true;
}

void order_peek(const struct order *order, struct run_sink sink)
{
	vec_foreach(queued, &order->strict) {
		const struct run *run = queued->run;

		for (size_t at = run->next; at < run->words.count; at = word_after(run, at))
			sink.take(sink.context, run, &run_entry_at(run, at)->header);
	}
}

static void empty(run_heap *heap)
{
	vec_foreach(queued, heap)
		run_destroy(queued->run);
	vec_free(heap);
}

void order_deinit(struct order *order)
{
	empty(&order->strict);
	empty(&order->loose);
}
