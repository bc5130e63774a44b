/*
 * A piece is the number of slices before it, and then its strings, stacks, wait details, contexts
 * and slices, each list after its length. The stacks and the cells are written one field at a time,
 * which compresses far better.
 */
#include "store/block.h"

#include "base/number.h"
#include "unwind/stack.h"

/* No sum of these overflows. */
#define MAX_WEIGHT (UINT64_C(1) << 62)

enum {
	DEEPEST_STACK = MAX_STACK_DEPTH + 8, /* with its labels */
	COUNT_BITS = 40,

	/* Several times what is ever written, to bound what a small file can make of itself. */
	MOST_ENTRIES = 1 << 20, /* strings, contexts or wait details */
	MOST_STACKS = 1 << 24,
	MOST_SLICES = 1 << 16,
	MOST_CELLS = 1 << 21,
	BYTES_OF_STRING = 40, /* beside its text */

	/* The flags of a cell, above the end of its stack. */
	ENDING_BITS = 4,
	IS_RESAMPLED = 1 << ENDING_BITS,
	IS_OPEN = 2 << ENDING_BITS,
	IS_ESTIMATE = 4 << ENDING_BITS,
};

_Static_assert(STACK_ENDS <= 1 << ENDING_BITS, "a stored cell has no room for more");

/* Declares `cell` as a pointer to each cell of a range of slices. */
#define foreach_cell(cell, first, end)                                        \
	for (__auto_type stored_ = (first); stored_ < (end); stored_++)       \
		for (enum measure measure = 0; measure < MEASURES; measure++) \
			vec_foreach(cell, &stored_->slice.cells[measure])

static void encode_stacks(const struct stack_node *stacks, uint32_t first, uint32_t end,
			  struct buffer *out)
{
	put_number(out, end - first);
	for (uint32_t id = first; id < end; id++)
		put_number(out, stacks[id].parent ? id - stacks[id].parent : 0);
	for (uint32_t id = first; id < end; id++)
		put_number(out, stacks[id].location);
}

static void encode_wait(const struct wait_details *details, struct buffer *out)
{
	const uint64_t fields[] = { details->waker_thread,
				    (uint32_t)details->waker_pid,
				    (uint32_t)details->waker_tid,
				    details->waker_name,
				    details->resource,
				    details->waker_stack,
				    details->lock,
				    details->reason,
				    details->waker,
				    details->is_for_work,
				    details->before_watching };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		put_number(out, fields[i]);
}

static void encode_context(const struct context *context, struct buffer *out)
{
	const uint64_t fields[] = { context->comm,
				    context->process_name,
				    context->cgroup,
				    context->command_line,
				    context->state,
				    context->wait,
				    (uint32_t)context->machine,
				    context->data,
				    context->is_idle };

	put_number(out, context->process);
	put_difference(out, context->thread, context->process);
	put_number(out, (uint32_t)context->pid);
	put_difference(out, (uint32_t)context->tid, (uint32_t)context->pid);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		put_number(out, fields[i]);
}

static void encode_slice(const struct stored_slice *stored, uint64_t previous_end,
			 struct buffer *out)
{
	const struct slice *slice = &stored->slice;
	const uint64_t fields[] = { slice->span.from - previous_end,
				    span_length(slice->span),
				    slice->lost,
				    slice->lost_changes,
				    slice->throttled,
				    slice->timing.weight,
				    slice->timing.cpu_time,
				    stored->watch,
				    stored->watched,
				    stored->waits_lost,
				    stored->shortages.count };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		put_number(out, fields[i]);
	vec_foreach(shortage, &stored->shortages) {
		put_number(out, span_length(shortage->span));
		put_number(out, shortage->denied);
		put_number(out, shortage->wanted);
		put_number(out, shortage->quota);
		put_number(out, shortage->period);
		put_text(out, shortage->cgroup);
	}
	for (enum measure measure = 0; measure < MEASURES; measure++)
		put_number(out, slice->cells[measure].count);
}

static unsigned flags_of(const struct cell_key *key)
{
	return key->ending | (key->resampled ? IS_RESAMPLED : 0) | (key->is_open ? IS_OPEN : 0) |
	       (key->is_estimate ? IS_ESTIMATE : 0);
}

/* A clock's samples all have the same weight, so that of the cell before tells this one's. */
static uint64_t expected_weight(const struct cell *cell, const struct cell *previous)
{
	return previous->count ? previous->weight / previous->count * cell->count : 0;
}

static void encode_cells(const struct stored_slice *first, const struct stored_slice *end,
			 struct buffer *out)
{
	struct cell previous = { 0 };

	foreach_cell(cell, first, end)
	{
		put_difference(out, cell->key.context, previous.key.context);
		previous.key.context = cell->key.context;
	}
	foreach_cell(cell, first, end)
	{
		put_difference(out, cell->key.callers, previous.key.callers);
		previous.key.callers = cell->key.callers;
	}
	foreach_cell(cell, first, end) put_number(out, cell->key.leaf);
	foreach_cell(cell, first, end) put_number(out, cell->key.cpu);
	foreach_cell(cell, first, end) put_number(out, cell->count);
	foreach_cell(cell, first, end)
	{
		put_number(out, cell->key.event);
		put_number(out, flags_of(&cell->key));
		put_number(out, cell->longest);
		put_difference(out, cell->weight, expected_weight(cell, &previous));
		previous = *cell;
	}
}

void block_encode(const struct profile *tables, const stored_slice_vec *slices,
		  struct block_marks *marks, struct buffer *out)
{
	struct key_tables from = key_tables_of(tables);
	struct block_marks end = { (uint32_t)strpool_limit(&tables->strings) - 1,
				   tables->stacks.limit - 1, tables->wait_details.limit - 1,
				   tables->contexts.limit - 1, (uint32_t)slices->count };

	put_number(out, marks->slices);
	put_number(out, end.strings - marks->strings);
	for (uint32_t id = marks->strings + 1; id <= end.strings; id++)
		put_text(out, from.strings[id]);
	encode_stacks(from.stacks, marks->stacks + 1, end.stacks + 1, out);
	put_number(out, end.wait_details - marks->wait_details);
	for (uint32_t id = marks->wait_details + 1; id <= end.wait_details; id++)
		encode_wait(&from.wait_details[id], out);
	put_number(out, end.contexts - marks->contexts);
	for (uint32_t id = marks->contexts + 1; id <= end.contexts; id++)
		encode_context(&from.contexts[id], out);
	put_number(out, end.slices - marks->slices);
	for (uint32_t at = marks->slices; at < end.slices; at++)
		encode_slice(&slices->items[at], at ? slices->items[at - 1].slice.span.to : 0, out);
	if (end.slices)
		encode_cells(slices->items + marks->slices, slices->items + end.slices, out);
	*marks = end;
}

void block_encode_anew(struct key_tables tables, stored_slice_vec *slices, struct buffer *out)
{
	CLEANUP(profile_deinit) struct profile needed;
	CLEANUP(key_copier_deinit) struct key_copier copier = { tables, &needed };

	profile_init_tables(&needed);
	vec_foreach(stored, slices) {
		key_copier_copy(&copier, &stored->slice);
		stored_slice_thin(stored, NULL, SIZE_MAX);
	}
	block_encode(&needed, slices, &(struct block_marks){ 0 }, out);
}

void block_deinit(struct block *block)
{
	string_vec_free(&block->strings);
	vec_free(&block->stacks);
	vec_free(&block->wait_details);
	vec_free(&block->contexts);
	vec_free(&block->depths);
	stored_slices_free(&block->slices);
}

size_t block_bytes(const struct block *block)
{
	return block->strings.count * BYTES_OF_STRING +
	       block->stacks.count * (sizeof(struct stack_node) + sizeof(uint16_t)) +
	       block->wait_details.count * sizeof(struct wait_details) +
	       block->contexts.count * sizeof(struct context) +
	       block->slices.count * sizeof(struct stored_slice) +
	       block->cells * sizeof(struct cell) +
	       block->shortages * (sizeof(struct shortage) + BYTES_OF_STRING);
}

/* The number of items that follow, of a list that has so many already. */
static size_t take_more(struct cursor *in, size_t count, size_t most)
{
	size_t more = take_count(in);

	require(in, count + more <= most);
	return in->failed ? 0 : more;
}

static uint32_t take_site(struct cursor *in)
{
	return (uint32_t)take_below(in, MAX_NAMES);
}

static uint32_t take_string(const struct block *block, struct cursor *in)
{
	return (uint32_t)take_below(in, block->strings.count);
}

static void decode_stacks(struct block *block, struct cursor *in)
{
	size_t first = block->stacks.count, end = first + take_more(in, first, MOST_STACKS);

	vec_extend(&block->stacks, end);
	vec_extend(&block->depths, end);
	for (size_t id = first; id < end; id++) {
		size_t back = take_below(in, id), parent = back ? id - back : 0;

		block->stacks.items[id].parent = (uint32_t)parent;
		block->depths.items[id] = (uint16_t)(block->depths.items[parent] + 1);
		require(in, block->depths.items[id] <= DEEPEST_STACK);
	}
	for (size_t id = first; id < end; id++)
		block->stacks.items[id].location = take_site(in);
}

static void decode_wait(struct block *block, struct cursor *in)
{
	struct wait_details details = { take_number(in) };

	details.waker_pid = (int32_t)take_number(in);
	details.waker_tid = (int32_t)take_number(in);
	details.waker_name = take_string(block, in);
	details.resource = take_string(block, in);
	details.waker_stack = (uint32_t)take_below(in, block->stacks.count);
	details.lock = take_site(in);
	details.reason = (uint16_t)take_below(in, REASONS);
	details.waker = (uint16_t)take_below(in, WAKER_KINDS);
	details.is_for_work = (uint16_t)take_below(in, 2);
	details.before_watching = (uint16_t)take_below(in, 2);
	vec_push(&block->wait_details, details);
}

static void decode_context(struct block *block, struct cursor *in)
{
	struct context context = { .process = take_number(in) };

	context.thread = take_difference(in, context.process);
	context.pid = (int32_t)take_number(in);
	context.tid = (int32_t)take_difference(in, (uint32_t)context.pid);
	context.comm = take_string(block, in);
	context.process_name = take_string(block, in);
	context.cgroup = take_string(block, in);
	context.command_line = take_string(block, in);
	context.state = (uint32_t)take_below(in, TASK_PREEMPTED + 1);
	context.wait = (uint32_t)take_below(in, block->wait_details.count);
	context.machine = (int32_t)take_number(in);
	context.data = take_site(in);
	context.is_idle = (uint32_t)take_below(in, 2);
	vec_push(&block->contexts, context);
}

static void decode_shortage(struct stored_slice *stored, struct cursor *in)
{
	struct shortage shortage = { { 0, take_below(in, span_length(stored->slice.span) + 1) } };

	shortage.denied = take_below(in, MAX_WEIGHT);
	shortage.wanted = take_below(in, MAX_WEIGHT);
	shortage.quota = take_number(in);
	shortage.period = take_number(in);
	shortage.cgroup = xstrdup(cursor_string(in));
	vec_push(&stored->shortages, shortage);
}

static void decode_slice(struct block *block, struct cursor *in)
{
	uint64_t previous_end = block->slices.count ? vec_last(&block->slices).slice.span.to : 0;
	struct stored_slice stored = { .slice.span.from =
					       previous_end + take_below(in, MAX_STORED_TIME) };
	struct slice *slice = &stored.slice;
	uint64_t length = take_below(in, YEAR + 1);

	slice->span.to = slice->span.from + length;
	require(in, length && slice->span.to < MAX_STORED_TIME);
	slice->lost = take_number(in);
	slice->lost_changes = take_number(in);
	slice->throttled = take_number(in);
	slice->timing.weight = take_number(in);
	slice->timing.cpu_time = take_number(in);
	stored.watch = (enum wait_watch)take_below(in, WATCH_KINDS);
	stored.watched = take_below(in, length + 1);
	stored.waits_lost = take_below(in, length + 1);
	for (size_t left = take_more(in, block->shortages, MOST_ENTRIES); left && !in->failed;
	     left--)
		decode_shortage(&stored, in);
	block->shortages += stored.shortages.count;
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		vec_extend(&slice->cells[measure], take_more(in, block->cells, MOST_CELLS));
		block->cells += slice->cells[measure].count;
	}
	vec_push(&block->slices, stored);
}

static void decode_rest_of_cell(struct block *block, struct cursor *in, struct cell *cell,
				const struct cell *previous)
{
	uint64_t flags = take_number(in), ending = flags % (1 << ENDING_BITS);

	require(in, ending < STACK_ENDS);
	cell->key.ending = (uint8_t)ending;
	cell->key.resampled = (flags & IS_RESAMPLED) != 0;
	cell->key.is_open = (flags & IS_OPEN) != 0;
	cell->key.is_estimate = (flags & IS_ESTIMATE) != 0;
	cell->longest = take_below(in, cell_code_of_length(MAX_STORED_TIME));
	cell->weight = take_difference(in, expected_weight(cell, previous));
	require(in, cell->weight < MAX_WEIGHT - block->weight);
	block->weight += in->failed ? 0 : cell->weight;
}

static void decode_cells(struct block *block, struct cursor *in, struct stored_slice *first,
			 size_t events)
{
	const struct stored_slice *end = block->slices.items + block->slices.count;
	struct cell previous = { 0 };

	foreach_cell(cell, first, end)
	{
		cell->key.context = (uint32_t)take_difference(in, previous.key.context);
		previous.key.context = cell->key.context;
		require(in, cell->key.context && cell->key.context < block->contexts.count);
	}
	foreach_cell(cell, first, end)
	{
		cell->key.callers = (uint32_t)take_difference(in, previous.key.callers);
		previous.key.callers = cell->key.callers;
		require(in, cell->key.callers < block->stacks.count);
	}
	foreach_cell(cell, first, end) cell->key.leaf = take_site(in);
	foreach_cell(cell, first, end) cell->key.cpu = (uint16_t)take_below(in, UNKNOWN_CPU + 1);
	foreach_cell(cell, first, end) cell->count = take_below(in, UINT64_C(1) << COUNT_BITS);
	foreach_cell(cell, first, end)
	{
		cell->key.event =
			(uint8_t)take_below(in, measure == MEASURE_WAITS ? MAX_EVENTS : events);
		decode_rest_of_cell(block, in, cell, &previous);
		previous = *cell;
	}
}

bool block_decode(struct block *block, const struct buffer *piece, size_t events)
{
	struct cursor in = cursor_over(piece->bytes, piece->length);
	size_t first = block->slices.count;

	/* Each table's id 0 is no entry. */
	vec_extend(&block->strings, 1);
	vec_extend(&block->stacks, 1);
	vec_extend(&block->wait_details, 1);
	vec_extend(&block->contexts, 1);
	require(&in, take_number(&in) == first);
	for (size_t left = take_more(&in, block->strings.count, MOST_ENTRIES); left && !in.failed;
	     left--)
		vec_push(&block->strings, xstrdup(cursor_string(&in)));
	decode_stacks(block, &in);
	for (size_t left = take_more(&in, block->wait_details.count, MOST_ENTRIES);
	     left && !in.failed; left--)
		decode_wait(block, &in);
	for (size_t left = take_more(&in, block->contexts.count, MOST_ENTRIES); left && !in.failed;
	     left--)
		decode_context(block, &in);
	for (size_t left = take_more(&in, block->slices.count, MOST_SLICES); left && !in.failed;
	     left--)
		decode_slice(block, &in);
	if (block->slices.count > first)
		decode_cells(block, &in, block->slices.items + first, events);
	while (in.failed && block->slices.count > first)
		stored_slice_deinit(&block->slices.items[--block->slices.count]);
	return !in.failed;
}
