#include "runtime/v8/source_map.h"

#include "base/number.h"
#include "runtime/v8/maglev.h"

enum {
	LARGEST_TABLE = MIB,
	LARGEST_INLININGS = 64 * KIB,
	/* Each deoptimisation has an entry of three elements in the data. */
	ENTRY_LENGTH = 3,
	ENTRY_PC = 2,
	/* For a span that may be part of any inlined function. */
	ANY_INLINING = V8_NOT_INLINED - 1,
};

static struct v8_function *function_in(const struct v8_source_map *map, int32_t inlining)
{
	return inlining < 0 ? map->function : map->inlinings.items[inlining].function;
}

static struct v8_span span_of(const struct v8_source_map *map, struct v8_position position)
{
	if (position.inlining >= (int64_t)map->inlinings.count)
		return (struct v8_span){ .inlining = ANY_INLINING };
	struct v8_function *function = function_in(map, position.inlining);
	struct v8_span span = { .inlining = position.inlining };

	if (function)
		span.line =
			v8_script_place(function->script, position.character, &function->line_hint)
				.line;
	return span;
}

static struct v8_span unknown_span(const struct v8_source_map *map)
{
	return (struct v8_span){ .inlining = map->inlinings.count ? ANY_INLINING : V8_NOT_INLINED };
}

/* Of several spans at one offset, the last counts. */
static void add_span(struct v8_source_map *map, int64_t offset, struct v8_span span)
{
	span.offset = (uint32_t)CLAMP(offset, 0, INT32_MAX);
	if (map->spans.count && vec_last(&map->spans).offset >= span.offset)
		span.offset = map->spans.items[--map->spans.count].offset;
	if (!map->spans.count || vec_last(&map->spans).line != span.line ||
	    vec_last(&map->spans).inlining != span.inlining)
		vec_push(&map->spans, span);
}

static struct v8_span span_at(const struct v8_source_map *map, uint64_t offset)
{
	size_t low = 0;

	for (size_t count = map->spans.count, half; count > 1; count -= half) {
		half = count / 2;
		low += map->spans.items[low + half].offset <= offset ? half : 0;
	}
	return map->spans.count && map->spans.items[low].offset <= offset
		       ? map->spans.items[low]
		       : (struct v8_span){ .inlining = V8_NOT_INLINED };
}

/* Returns the offset of the last position. */
static int64_t read_positions(struct v8_source_map *map, struct v8_objects *objects,
			      const struct v8_code_head *head)
{
	size_t size;
	auto_free void *table = v8_copy_array(objects, head->positions, 1, LARGEST_TABLE, &size);
	struct v8_position_reader reader = v8_positions_in(cursor_over(table, size));
	int64_t last = 0;

	while (v8_next_position(&reader))
		add_span(map, last = reader.offset, span_of(map, reader.position));
	return last;
}

static void read_baseline(struct v8_source_map *map, struct v8_objects *objects,
			  const struct v8_code_head *head)
{
	size_t positions_size, table_size, bytecode_size = v8_length(objects, head->bytecode);
	auto_free void *positions =
		v8_copy_array(objects, head->positions, 1, LARGEST_TABLE, &positions_size);

	if (!positions_size || bytecode_size > LARGEST_TABLE)
		return;
	auto_free void *table =
		v8_copy_array(objects, head->baseline_table, 1, LARGEST_TABLE, &table_size);
	auto_free void *bytecode = memory_copy(
		objects->memory, v8_address(head->bytecode, objects->layout->bytecode.start),
		bytecode_size);
	struct v8_position_reader next = v8_positions_in(cursor_over(positions, positions_size));
	struct v8_baseline_reader reader = { cursor_over(table, table_size),
					     cursor_over(bytecode, bytecode_size) };
	bool has_next = v8_next_position(&next);

	while (has_next && v8_next_bytecode(&reader, objects->layout))
		for (; has_next && next.offset < (int64_t)(reader.offset + reader.size);
		     has_next = v8_next_position(&next))
			add_span(map, next.offset < 0 ? 0 : (int64_t)reader.pc,
				 span_of(map, next.position));
	if (has_next)
		map->spans.count = 0;
}

static void read_inlinings(struct v8_source_map *map, const struct v8_code_source *source,
			   const struct v8_code_head *head)
{
	struct v8_objects *objects = source->objects;
	uint64_t literals = v8_element(objects, head->deopt_data, objects->layout->deopt.literals);
	size_t size;
	auto_free void *table =
		v8_copy_array(objects, v8_deopt_element(objects, head, V8_DEOPT_INLININGS), 1,
			      LARGEST_INLININGS, &size);
	struct cursor in = cursor_over(table, size);

	while (in.left) {
		struct v8_span call = span_of(map, v8_position_unpack(cursor_u64(&in)));
		int32_t literal = (int32_t)cursor_u64(&in);
		uint64_t shared = v8_strong(v8_element(objects, literals, literal));
		struct v8_inlining inlining = { NULL, call.line, V8_NOT_INLINED };

		/* A function that is inlined into itself is not among the literals. */
		if (call.inlining != ANY_INLINING) {
			inlining.caller = call.inlining;
			inlining.function = literal == -1 ? map->function
							  : v8_function_of(source->functions,
									   source->heap, shared);
		}
		vec_push(&map->inlinings, inlining);
	}
}

/* It has none unless they fit in the code. */
static struct v8_deopt_exits read_exits(struct v8_objects *objects, const struct v8_code_head *head)
{
	struct v8_deopt_exits exits = {
		(uint32_t)v8_integer(v8_deopt_element(objects, head, V8_DEOPT_EXIT_START)),
		(uint32_t)v8_integer(v8_deopt_element(objects, head, V8_DEOPT_EAGER_COUNT)),
		(uint32_t)v8_integer(v8_deopt_element(objects, head, V8_DEOPT_LAZY_COUNT)),
	};

	return v8_deopt_exit_at(&exits, (uint64_t)exits.eager + exits.lazy) <= head->size
		       ? exits
		       : (struct v8_deopt_exits){ 0 };
}

/* The return address of the call that a lazy exit stands for, or 0. */
static int64_t call_of_exit(const struct v8_layout *layout, struct cursor deopt_data,
			    const struct v8_deopt_exits *exits, uint64_t exit)
{
	uint64_t index = (uint64_t)layout->deopt.optimisation_id + V8_DEOPT_ENTRIES +
			 exit * ENTRY_LENGTH + ENTRY_PC;
	struct cursor in = cursor_from(deopt_data, index * V8_WORD);
	int64_t call = v8_integer(cursor_u64(&in));

	return call > 0 && call <= exits->start ? call : 0;
}

static void read_turbofan(struct v8_source_map *map, struct v8_objects *objects,
			  const struct v8_code_head *head)
{
	struct v8_deopt_exits exits = read_exits(objects, head);
	size_t count;
	auto_free void *elements =
		v8_copy_array(objects, head->deopt_data, V8_WORD, LARGEST_TABLE, &count);
	struct cursor data = cursor_over(elements, count * V8_WORD);
	int64_t end = read_positions(map, objects, head);

	if (!map->spans.count) {
		add_span(map, 0, unknown_span(map));
		return;
	}
	/* The whole function's slow paths follow the last position. They call no JavaScript. */
	for (uint64_t i = exits.eager; i < exits.eager + exits.lazy; i++)
		end = MAX(end, call_of_exit(objects->layout, data, &exits, i));
	add_span(map, end, (struct v8_span){ .inlining = V8_NOT_INLINED });
	for (uint64_t i = exits.eager; i < exits.eager + exits.lazy; i++) {
		int64_t call = call_of_exit(objects->layout, data, &exits, i);

		/* A return address is looked up by the byte before it. */
		add_span(map, (int64_t)v8_deopt_exit_at(&exits, i) - 1,
			 call ? span_at(map, (uint64_t)call - 1) : unknown_span(map));
	}
}

/* What is true of both, and so of the code between them. */
static struct v8_span common_part(const struct v8_source_map *map, struct v8_span a,
				  struct v8_span b)
{
	if (a.inlining == ANY_INLINING || b.inlining == ANY_INLINING)
		return unknown_span(map);
	while (a.inlining != b.inlining) {
		struct v8_span *inner = a.inlining > b.inlining ? &a : &b;
		const struct v8_inlining *inlining = &map->inlinings.items[inner->inlining];

		*inner = (struct v8_span){ 0, inlining->call_line, inlining->caller };
	}
	return (struct v8_span){ 0, a.line == b.line ? a.line : 0, a.inlining };
}

static void read_maglev(struct v8_source_map *map, struct v8_objects *objects,
			const struct v8_code_head *head)
{
	struct v8_deopt_exits exits = read_exits(objects, head);
	size_t size, table_size = v8_safepoints_size(objects->memory, head->start + head->size);
	auto_free void *relocations =
		v8_copy_array(objects, head->relocations, 1, LARGEST_TABLE, &size);
	auto_free void *code = memory_copy(objects->memory, head->start, head->size + table_size);
	struct v8_maglev_code parts = { exits, cursor_over(code, head->size),
					cursor_from(cursor_over(code, head->size + table_size),
						    head->size),
					cursor_over(relocations, size) };
	struct v8_span before = { .inlining = V8_NOT_INLINED };
	v8_point_vec points = { 0 };
	int64_t end = 0;

	if (!code || !v8_maglev_points(&parts, &points))
		add_span(map, 0, unknown_span(map));
	vec_foreach(point, &points) {
		struct v8_span span = span_of(map, point->position);

		if (point->end < exits.start)
			add_span(map, end, common_part(map, before, span));
		add_span(map, (int64_t)point->end - 1, span);
		add_span(map, end = point->end, (struct v8_span){ .inlining = V8_NOT_INLINED });
		before = span;
	}
	vec_free(&points);
}

void v8_source_map_read(struct v8_source_map *map, const struct v8_code_source *source,
			const struct v8_code_head *head)
{
	map->function = head->function;
	switch (head->kind) {
	case V8_CODE_BYTECODE:
		map->tier = TIER_INTERPRETED;
		read_positions(map, source->objects, head);
		break;
	case V8_CODE_BASELINE:
		map->tier = TIER_BASELINE;
		read_baseline(map, source->objects, head);
		break;
	case V8_CODE_MAGLEV:
		map->tier = TIER_MIDDLE;
		read_inlinings(map, source, head);
		read_maglev(map, source->objects, head);
		break;
	default:
		map->tier = TIER_OPTIMISED;
		read_inlinings(map, source, head);
		read_turbofan(map, source->objects, head);
	}
	if (map->spans.count)
		vec_shrink(&map->spans);
	if (map->inlinings.count)
		vec_shrink(&map->inlinings);
}

void v8_source_map_deinit(struct v8_source_map *map)
{
	vec_free(&map->spans);
	vec_free(&map->inlinings);
}

static void add_frame(const struct v8_source_map *map, const struct v8_function *function,
		      uint32_t line, uint8_t flags, struct vm_step *step)
{
	vm_step_add(step, (struct script_frame){ function ? function->named : NULL, line,
						 (uint8_t)map->tier, flags });
}

void v8_source_map_describe(const struct v8_source_map *map, uint64_t offset, bool is_call,
			    struct vm_step *step)
{
	struct v8_span span = span_at(map, offset);

	/* Without this frame, the function would seem to make a call that it does not have. */
	if (span.inlining == ANY_INLINING && is_call)
		add_frame(map, NULL, 0, SCRIPT_INLINED, step);
	while (span.inlining >= 0) {
		const struct v8_inlining *inlining = &map->inlinings.items[span.inlining];

		add_frame(map, inlining->function, span.line, SCRIPT_INLINED, step);
		span = (struct v8_span){ 0, inlining->call_line, inlining->caller };
	}
	add_frame(map, map->function, span.line, map->tier == TIER_INTERPRETED ? SCRIPT_ADDED : 0,
		  step);
}
