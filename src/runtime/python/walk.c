/*
 * Up to 3.10, each frame has a call of the interpreter's loop to itself. In 3.11 and 3.12 each call
 * links a _PyCFrame on the native stack, which has the innermost frame of its run. A run ends at a
 * frame that is marked in 3.11, and from 3.12 on at an entry frame on the native stack.
 */
#include "runtime/python/walk.h"

enum {
	PYTHON_TAG_BITS = 3,       /* of a reference to a code object, from 3.14 on */
	PYTHON_HASHED_LINES = 128, /* bytes of the line table that an id covers */
	PYTHON_THREAD_SIZE = 4096, /* at least that of the C library's struct for a thread */
};

struct python_state {
	uint64_t interpreter, thread, frame;
	uint64_t cframe;  /* of the present run, in the versions that have one */
	uint64_t runs;    /* that have ended */
	uint64_t is_open; /* frames have been added since the last of those */
	uint64_t steps,
		passed; /* the frame at the latest power of two, to which a circle returns */
};

WALK_INLINE const struct python_settings *python_settings(const struct script_walk *walk)
{
	return (const void *)walk->settings.own;
}

WALK_INLINE const struct python_layout *python_layout(const struct script_walk *walk)
{
	return &python_settings(walk)->layout;
}

WALK_INLINE struct python_state *python_state(struct script_walk *walk)
{
	return (void *)walk->state;
}

WALK_INLINE bool python_has_cframes(const struct python_layout *layout)
{
	return layout->version == 311 || layout->version == 312;
}

/*
 * Begins at a thread state if it is the sampled thread's and has frames. Its id is pthread_self(),
 * which is the thread pointer on x86-64 and a little below it on arm64.
 */
WALK_STEP int python_enter_thread(struct script_walk *walk, uint64_t thread)
{
	if (!walk)
		return false;
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);

	if (walk->thread_pointer - walk_word(walk, thread + layout->thread_id) >=
	    PYTHON_THREAD_SIZE)
		return false;
	state->thread = thread;
	state->frame = walk_word(walk, thread + layout->thread_frame);
	if (!python_has_cframes(layout))
		return state->frame != 0;
	state->cframe = state->frame;
	state->frame = walk_word(walk, state->cframe + layout->cframe_frame);
	return state->frame || walk_word(walk, state->cframe + layout->cframe_previous);
}

/* The search ends with a `thread` if that is the one, and else with neither. */
WALK_STEP int python_try_next_thread(struct script_walk *walk)
{
	if (!walk)
		return false;
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);

	if (state->thread) {
		state->thread = walk_word(walk, state->thread + layout->thread_next);
	} else if (state->interpreter) {
		state->thread = walk_word(walk, state->interpreter + layout->interpreter_threads);
		state->interpreter = walk_word(walk, state->interpreter + layout->interpreter_next);
	} else {
		return false;
	}
	return !state->thread || !python_enter_thread(walk, state->thread);
}

WALK_LOOP(python_search_threads, python_try_next_thread)

/* A thread may have a state in each interpreter. The newest that has frames is the innermost. */
WALK_INLINE bool python_find_thread(struct script_walk *walk)
{
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);
	uint64_t key = walk_mix(walk->process, walk->thread_pointer);
	uint64_t first =
		walk_word(walk, python_settings(walk)->runtime + layout->runtime_interpreters);
	struct walk_hint *hint = walk_hint(walk, key);

	if (hint->key == key && !walk_word(walk, first + layout->interpreter_next) &&
	    python_enter_thread(walk, hint->value))
		return true;
	state->interpreter = first;
	state->thread = 0;
	if (python_search_threads(walk) || !state->thread)
		return false;
	*hint = (struct walk_hint){ key, state->thread };
	return true;
}

WALK_INLINE int python_add_string(struct script_walk *walk, uint32_t part, uint64_t string)
{
	const struct python_layout *layout = python_layout(walk);

	if (!walk_load_ahead(walk, string, layout->ascii_data))
		return false;
	uint32_t state = block_u32(walk, layout->string_state);
	uint32_t width = state >> layout->width_bit & 7;
	uint64_t data =
		string + (state >> layout->ascii_bit & 1 ? layout->ascii_data : layout->other_data);

	if (width != 1 && width != 2 && width != 4)
		return walk_fail(walk);
	uint64_t length = block_u64(walk, layout->string_length);

	/* An instance of a subclass of str points to its characters. */
	if (!(state >> layout->compact_bit & 1))
		data = walk_word(walk, string + layout->other_data);
	return walk_add_text(walk, part, data, length, width);
}

/*
 * Returns the id of the code object that is in the block. Its co_version would save these reads,
 * but each new interpreter in a process counts that from the start.
 */
WALK_STEP uint64_t python_describe(struct script_walk *walk)
{
	if (!walk)
		return 0;
	const struct python_layout *layout = python_layout(walk);
	uint64_t name = block_u64(walk, layout->code_name),
		 file = block_u64(walk, layout->code_file);
	uint64_t lines = block_u64(walk, layout->code_lines);

	walk_begin_description(walk, block_u32(walk, layout->code_first_line), layout->version);
	python_add_string(walk, PART_NAME, name);
	python_add_string(walk, PART_FILE, file);
	walk_load_ahead(walk, lines, layout->bytes_data);
	uint64_t size = block_u64(walk, layout->object_length);

	walk_add_part(walk, PART_LINES, lines + layout->bytes_data,
		      size < PYTHON_HASHED_LINES ? size : PYTHON_HASHED_LINES, 1);
	uint64_t id = walk_hash_description(walk, size);

	if (walk_is_described(walk, id))
		return id;
	if (walk_add_part(walk, PART_LINES, lines + layout->bytes_data, size, 1) && !walk->failed)
		walk_send_description(walk, id);
	return id;
}

WALK_INLINE uint64_t python_identify(struct script_walk *walk, uint64_t code)
{
	uint64_t id = walk_recall(walk, code);

	return id ? id : walk_remember(walk, code, python_describe(walk));
}

/* The loop links its _PyCFrame before it fills it in, so the first run may be of dead frames. */
WALK_STEP int python_skip_first_run(struct script_walk *walk)
{
	if (!walk)
		return false;
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);

	if (!python_has_cframes(layout) || state->runs++)
		return walk_break(walk);
	walk_begin(walk);
	state->is_open = state->steps = state->passed = 0;
	state->cframe = walk_word(walk, state->cframe + layout->cframe_previous);
	state->frame = walk_word(walk, state->cframe + layout->cframe_frame);
	return !walk->failed || walk_break(walk);
}

/* A generator that is thrown into keeps its mark, but is linked without a call of the loop. */
WALK_INLINE void python_end_run(struct script_walk *walk, uint64_t entry_frame)
{
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);
	uint64_t on_native_stack = entry_frame;

	if (python_has_cframes(layout)) {
		uint64_t outer = walk_word(walk, state->cframe + layout->cframe_previous);

		if (state->frame != walk_word(walk, outer + layout->cframe_frame))
			return;
		on_native_stack = state->cframe;
		state->cframe = outer;
	}
	walk_end_run(walk, on_native_stack);
	state->runs++;
	state->is_open = false;
}

/* Adds the frame in the block. Returns false if it is no frame. */
WALK_INLINE int python_add_frame(struct script_walk *walk)
{
	const struct python_layout *layout = python_layout(walk);
	uint64_t code = block_u64(walk, layout->frame_code) & ~(uint64_t)PYTHON_TAG_BITS;
	uint64_t instruction = block_u64(walk, layout->frame_instruction);
	uint32_t copy = layout->code_copies ? block_u32(walk, layout->frame_copy) : 0;
	int64_t position = (int32_t)block_u32(walk, layout->frame_instruction);

	python_state(walk)->is_open = true;
	if (!walk_load(walk, code, layout->code_size))
		return walk_add_frame(walk, 0, NO_POSITION, 0, 0);
	if (layout->version >= 311) {
		uint64_t length = block_u64(walk, layout->object_length);
		uint64_t start = code + layout->code_size;

		/* Without the GIL, each thread runs a copy of the bytecode. */
		if (copy)
			start = walk_word(walk, block_u64(walk, layout->code_copies) +
							layout->copies_items + 8 * (uint64_t)copy);
		position = (int64_t)(instruction - start);
		if (position < -2 || position > 2 * (int64_t)length)
			return false;
		/* The interpreter puts such a frame of its own below __init__. */
		if (block_u32(walk, layout->code_first_traceable) >= length)
			return true;
	} else if (layout->version == 310) {
		position *= 2;
	} else if (!python_state(walk)->frame &&
		   block_u32(walk, layout->code_flags) & layout->generator_flags) {
		/* While it passes on an exception, 3.9 does not link a generator to its caller. */
		walk->sample.stack.end = WALK_CUT;
	}
	return walk_add_frame(walk, python_identify(walk, code), position < 0 ? 0 : position, 0, 0);
}

WALK_STEP int python_step(struct script_walk *walk)
{
	if (!walk)
		return false;
	const struct python_layout *layout = python_layout(walk);
	struct python_state *state = python_state(walk);
	uint64_t frame = state->frame;

	if (!frame)
		return (state->is_open || !state->runs) && python_skip_first_run(walk);
	if (frame == state->passed || !walk_load_frame(walk, frame, layout->frame_size))
		return python_skip_first_run(walk);
	state->steps++;
	if (!(state->steps & (state->steps - 1)))
		state->passed = frame;
	bool is_marked = block_u8(walk, layout->frame_mark) == layout->entry_mark;

	state->frame = block_u64(walk, layout->frame_previous);
	if (!(is_marked && layout->version >= 312) && !python_add_frame(walk))
		return walk->sample.stack.end != WALK_TOO_DEEP && python_skip_first_run(walk);
	if (layout->version < 311)
		python_end_run(walk, 0);
	else if (is_marked)
		python_end_run(walk, frame);
	return true;
}

WALK_LOOP(python_follow_frames, python_step)

/* Whether the first frame is in the part of the thread's data stack that is not in use. */
WALK_INLINE bool python_starts_at_dead_frame(struct script_walk *walk)
{
	const struct python_layout *layout = python_layout(walk);
	const struct python_state *state = python_state(walk);

	return python_has_cframes(layout) &&
	       state->frame >= walk_word(walk, state->thread + layout->thread_stack_top) &&
	       state->frame < walk_word(walk, state->thread + layout->thread_stack_limit);
}

int python_walk(struct script_walk *walk)
{
	if (!python_find_thread(walk))
		return false;
	struct python_state *state = python_state(walk);

	state->runs = state->is_open = state->steps = state->passed = 0;
	walk_clear_failure(walk);
	if (python_starts_at_dead_frame(walk) && !python_skip_first_run(walk))
		return false;
	return !python_follow_frames(walk) || walk_break(walk);
}
