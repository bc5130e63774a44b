#include "event/order.h"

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

static uint64_t next_time(const struct run *run)
{
	return run->records.items[run->next].time;
}

static bool precedes(const struct run *a, const struct run *b)
{
	return next_time(a) != next_time(b) ? next_time(a) < next_time(b)
					    : a->sequence < b->sequence;
}

static void sift_down(struct order *order)
{
	struct run **heap = order->heap.items, *run = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < order->heap.count; at = child) {
		if (child + 1 < order->heap.count && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

void order_add(struct order *order, struct run *run)
{
	run->sequence = order->runs_added++;
	order->bytes += run_bytes(run);
	vec_push(&order->heap, run);
	struct run **heap = order->heap.items;
	size_t at = order->heap.count - 1;

	for (; at && precedes(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
}

bool order_release(struct order *order, uint64_t until, size_t limit, struct record_sink sink)
{
	while (order->heap.count && next_time(order->heap.items[0]) <= until) {
		if (!limit--)
			return false;
		struct run *run = order->heap.items[0];
		const struct record *record = &run->records.items[run->next++];
		bool spent = run->next == run->records.count;

		/* The heap is whole again before the sink runs. */
		if (spent)
			order->heap.items[0] = order->heap.items[--order->heap.count];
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
	vec_foreach(run, &order->heap)
		for (size_t i = (*run)->next; i < (*run)->records.count; i++)
			sink_take(sink, &(*run)->records.items[i]);
}

void order_deinit(struct order *order)
{
	vec_foreach(run, &order->heap)
		run_destroy(*run);
	vec_free(&order->heap);
}
