#include "runtime/v8/owners.h"

enum {
	FRAME_CLOSURE = -2 * V8_WORD,
	FEEDBACK_SHARED = 3 * V8_WORD,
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
	return 0;
}
