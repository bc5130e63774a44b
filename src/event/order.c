#include "event/order.h"

#include "base/number.h"

void run_append(struct run *run, const struct record *record)
{
	vec_push(&run->records, *record);
	struct record *copy = &vec_last(&run->records);
	struct arena *arena = &run->payloads;

	if (copy->type == RECORD_SAMPLE) {
		struct sample *sample = &copy->sample;

		sample->chain =
			arena_copy(arena, sample->chain, sample->chain_length * sizeof(uint64_t));
		sample->registers = arena_copy(arena, sample->registers,
					       sample->register_count * sizeof(uint64_t));
		sample->stack = arena_copy(arena, sample->stack, sample->stack_size);
	} else if (copy->type == RECORD_MAP) {
		copy->map.path = arena_string(arena, copy->map.path);
	} else if (copy->type == RECORD_CGROUP) {
		copy->cgroup.path = arena_string(arena, copy->cgroup.path);
	} else if (copy->type == RECORD_KSYMBOL) {
		copy->ksymbol.name = arena_string(arena, copy->ksymbol.name);
	}
}

size_t run_bytes(const struct run *run)
{
	return run->records.capacity * sizeof(struct record) + run->payloads.bytes;
}

void run_destroy(struct run *run)
{
	vec_free(&run->records);
	arena_deinit(&run->payloads);
	free(run);
}

static bool precedes(struct queued_run a, struct queued_run b)
{
	return a.time != b.time ? a.time < b.time : a.run->sequence < b.run->sequence;
}

static void sift_down(struct order *order)
{
	struct queued_run *heap = order->heap.items, top = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < order->heap.count; at = child) {
		child += child + 1 < order->heap.count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], top))
			break;
		heap[at] = heap[child];
	}
	heap[at] = top;
}

/* Records have left the cache by the time that they are taken, and many runs defeat the CPU's
 * guess. */
static void prefetch_next(const struct run *run)
{
	const struct record *next = &run->records.items[run->next];

	if (run->next + 1 < run->records.count)
		prefetch(next + 1, sizeof *next);
	if (next->type != RECORD_SAMPLE)
		return;
	prefetch(next->sample.chain, next->sample.chain_length * sizeof(uint64_t));
	prefetch(next->sample.registers, next->sample.register_count * sizeof(uint64_t));
	prefetch(next->sample.stack, MIN(next->sample.stack_size, 6 * KIB));
}

void order_add(struct order *order, struct run *run)
{
	struct queued_run added = { run->records.items[0].time, run };

	run->sequence = order->runs_added++;
	order->bytes += run_bytes(run);
	vec_push(&order->heap, added);

	struct queued_run *heap = order->heap.items;
	size_t at = order->heap.count - 1;

	for (; at && precedes(added, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = added;
}

bool order_release(struct order *order, uint64_t until, size_t limit, struct record_sink sink)
{
	while (order->heap.count && order->heap.items[0].time <= until) {
		if (!limit--)
			return false;
		struct run *run = order->heap.items[0].run;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a run is in the heap only once */
		const struct record *record = &run->records.items[run->next++];
		bool spent = run->next == run->records.count;

		/* The heap is whole again before the sink runs. */
		if (spent) {
			order->heap.items[0] = order->heap.items[--order->heap.count];
		} else {
			order->heap.items[0].time = record[1].time;
			prefetch_next(run);
		}
		if (order->heap.count)
			sift_down(order);
		sink_take(sink, record);
		if (spent) {
			order->bytes -= run_bytes(run);
			run_destroy(run);
		}
	}
	return true;
}

void order_peek(const struct order *order, struct record_sink sink)
{
	vec_foreach(queued, &order->heap)
		for (size_t i = queued->run->next; i < queued->run->records.count; i++)
			sink_take(sink, &queued->run->records.items[i]);
}

void order_deinit(struct order *order)
{
	vec_foreach(queued, &order->heap)
		run_destroy(queued->run);
	vec_free(&order->heap);
}
