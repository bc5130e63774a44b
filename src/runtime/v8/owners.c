#include "runtime/v8/owners.h"

#include "base/clock.h"
#include "base/ranges.h"

enum {
	FRAME_CLOSURE = -2 * V8_WORD,
	FEEDBACK_SHARED = 3 * V8_WORD,

	MOST_INDEXED = 256 * KIB,
	WINDOW_SIZE = 4 * KIB,
	WALL_PER_CPU_TIME = 100, /* so making the index takes at most 1% of a core */
};

struct v8_clues v8_clues_in(const struct v8_layout *layout, const struct vm_frame *frame)
{
	/* Baseline code has the vector in place of the offset, or else after it as others do. */
	return (struct v8_clues){
		v8_frame_word(frame, FRAME_CLOSURE),
		{ v8_frame_word(frame, layout->frame.bytecode_offset),
		  v8_frame_word(frame, layout->frame.bytecode_offset - V8_WORD) },
	};
}

static bool owns(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t shared, uint64_t code)
{
	struct v8_objects *objects = heaps->objects;
	const struct v8_layout *layout = objects->layout;

	if (!v8_has_type(objects, shared, layout->types.shared))
		return false;
	uint64_t data = v8_field(objects, shared, layout->shared.data);

	if (data != code && v8_has_type(objects, data, layout->types.code))
		data = v8_field(objects, data, layout->code.data);
	return (data == code || v8_bytecode_in(objects, data) == code) &&
	       v8_live_script_of(heaps, heap, shared);
}

typedef VEC(uint64_t) object_vec;

static void list_functions(struct v8_objects *objects, struct v8_heap *heap, object_vec *functions)
{
	size_t seen = 0;

	v8_heap_list_scripts(objects, heap);
	u64map_foreach(script, &heap->scripts) {
		size_t count;
		auto_free uint64_t *list = v8_copy_array(
			objects, v8_field(objects, script->key, objects->layout->script.functions),
			V8_WORD, (MOST_INDEXED - seen) * V8_WORD, &count);

		seen += count;
		for (size_t i = 0; i < count; i++)
			if (v8_is_object(v8_strong(list[i])))
				vec_push(functions, v8_strong(list[i]));
	}
}

/* In the order of their addresses, one read gives many of them. */
static void make_index(struct v8_objects *objects, struct v8_heap *heap)
{
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	uint64_t window[WINDOW_SIZE / V8_WORD], window_number = UINT64_MAX;
	object_vec functions = { 0 };

	list_functions(objects, heap, &functions);
	vec_sort(&functions, compare_starts);
	u64map_deinit(&heap->owners);
	vec_foreach(shared, &functions) {
		uint64_t address = v8_address(*shared, objects->layout->shared.data);

		if (window_number != address / WINDOW_SIZE) {
			window_number = address / WINDOW_SIZE;
			memory_read(objects->memory, window_number * WINDOW_SIZE, window,
				    sizeof window);
		}
		u64map_set(&heap->owners, window[address % WINDOW_SIZE / V8_WORD], *shared);
	}
	vec_free(&functions);
	heap->next_index_at =
		clock_now() + WALL_PER_CPU_TIME * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
}

static uint64_t look_in_index(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t code)
{
	uint64_t shared = u64map_get(&heap->owners, code);

	if (owns(heaps, heap, shared, code))
		return shared;
	if (clock_now() < heap->next_index_at || v8_heap_is_collecting(heap))
		return 0;
	make_index(heaps->objects, heap);
	shared = u64map_get(&heap->owners, code);
	return owns(heaps, heap, shared, code) ? shared : 0;
}

uint64_t v8_find_owner(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t code,
		       const struct v8_clues *clues)
{
	struct v8_objects *objects = heaps->objects;
	const struct v8_layout *layout = objects->layout;

	if (owns(heaps, heap, clues->shared, code))
		return clues->shared;
	uint64_t shared = v8_field(objects, clues->closure, layout->closure.shared);

	if (owns(heaps, heap, shared, code))
		return shared;
	for (size_t i = 0; i < COUNT_OF(clues->feedback); i++) {
		if (!v8_has_type(objects, clues->feedback[i], layout->types.feedback_vector))
			continue;
		shared = v8_field(objects, clues->feedback[i], FEEDBACK_SHARED);
		if (owns(heaps, heap, shared, code))
			return shared;
	}
	return clues->closure ? 0 : look_in_index(heaps, heap, code);
}
