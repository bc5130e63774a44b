/*
 * Without opcache, PHP frees its functions after each request, and has no number to tell a new one
 * at the same address by. So a function's id is a hash of its names, which are read at each sample.
 */
#include "runtime/php/walk.h"

enum {
	PHP_TYPE_MASK = 0xf,
	PHP_MOST_DELEGATIONS = 32,
};

struct php_state {
	uint64_t call;
	uint64_t is_from_c; /* the latest frame was called from C, as the outermost one must be */
};

WALK_INLINE const struct php_settings *php_settings(const struct script_walk *walk)
{
	return (const void *)walk->settings.own;
}

WALK_INLINE const struct php_layout *php_layout(const struct script_walk *walk)
{
	return &php_settings(walk)->layout;
}

WALK_INLINE struct php_state *php_state(struct script_walk *walk)
{
	return (void *)walk->state;
}

WALK_INLINE int php_add_string(struct script_walk *walk, uint32_t part, uint64_t string)
{
	if (!string)
		return false;
	const struct php_layout *layout = php_layout(walk);

	if (!walk_load_ahead(walk, string, layout->string_data))
		return false;
	if ((block_u32(walk, layout->string_flags) & PHP_TYPE_MASK) != layout->string_type)
		return walk_fail(walk);
	return walk_add_text(walk, part, string + layout->string_data,
			     block_u64(walk, layout->string_length), 1);
}

/* Returns the id of the function that is in the block. */
WALK_STEP uint64_t php_describe(struct script_walk *walk, int is_internal)
{
	if (!walk)
		return 0;
	const struct php_layout *layout = php_layout(walk);
	uint64_t name = block_u64(walk, layout->function_name);
	uint64_t class = block_u64(walk, layout->function_class);
	uint64_t file = is_internal ? 0 : block_u64(walk, layout->function_file);

	walk_begin_description(walk, is_internal ? 0 : block_u32(walk, layout->function_first_line),
			       0);
	php_add_string(walk, PART_NAME, name);
	php_add_string(walk, PART_FILE, file);
	if (name && class)
		php_add_string(walk, PART_CLASS, walk_word(walk, class + layout->class_name));
	uint64_t id = walk_hash_description(walk, 0);

	if (!walk->failed && !walk_is_described(walk, id))
		walk_send_description(walk, id);
	return id;
}

WALK_INLINE uint64_t php_identify(struct script_walk *walk, uint64_t function, bool is_internal)
{
	uint64_t id = walk_recall(walk, function);

	return id ? id : walk_remember(walk, function, php_describe(walk, is_internal));
}

/* The innermost frame's place is in a register, and is stored only before a call or an error. */
WALK_INLINE uint32_t php_find_line(struct script_walk *walk, uint64_t stored)
{
	const struct php_layout *layout = php_layout(walk);
	uint64_t code = block_u64(walk, layout->function_code);
	uint64_t size =
		(uint64_t)block_u32(walk, layout->function_length) * layout->instruction_size;
	uint64_t held = walk->sample.stack.count ? 0 : walk->instruction;
	uint64_t instruction = held - code < size ? held : stored;

	if (instruction - code >= size || (instruction - code) % layout->instruction_size)
		return NO_POSITION;
	return walk_word(walk, instruction + layout->instruction_line);
}

/* Adds the frame of the call that is in the block. Returns false if the walk must end. */
WALK_STEP int php_add_frame(struct script_walk *walk, uint32_t flags)
{
	if (!walk)
		return false;
	const struct php_layout *layout = php_layout(walk);
	uint64_t function = block_u64(walk, layout->call_function);
	uint64_t stored = block_u64(walk, layout->call_instruction);

	/* That of a function in C is shorter, and may end with the last readable page. */
	if (!walk_load(walk, function, layout->function_size)) {
		walk_clear_failure(walk);
		if (!walk_load(walk, function, layout->internal_size) ||
		    block_u8(walk, 0) != layout->internal_type) {
			walk_fail(walk);
			walk->failed_at = function;
			return walk_add_frame(walk, 0, NO_POSITION, flags, 0);
		}
	}
	uint8_t type = block_u8(walk, 0);

	if (type == layout->internal_type) {
		uint64_t handler = block_u64(walk, layout->function_handler);

		/* One without a name is only the base of a fiber, or of a call that failed. */
		return !block_u64(walk, layout->function_name) ||
		       walk_add_frame(walk, php_identify(walk, function, true), NO_POSITION,
				      WALKED_IN_C, handler);
	}
	if (type != layout->user_type && type != layout->eval_type)
		return walk_break(walk);
	uint32_t line = php_find_line(walk, stored);

	return walk_add_frame(walk, php_identify(walk, function, false), line, flags, 0);
}

/* Returns the generator that is reached by following `yield from` so many times, or 0. */
WALK_STEP uint64_t php_find_delegate(struct script_walk *walk, uint64_t generator, int steps)
{
	for (int i = 0; walk && i < PHP_MOST_DELEGATIONS && i < steps && generator; i++)
		generator = walk_word(walk, generator + php_layout(walk)->generator_delegate);
	return generator;
}

WALK_STEP int php_add_generator(struct script_walk *walk, uint64_t outermost, int steps)
{
	if (!walk)
		return false;
	const struct php_layout *layout = php_layout(walk);
	uint64_t generator = php_find_delegate(walk, outermost, steps);
	uint64_t call = walk_word(walk, generator + layout->generator_call);

	return walk_load(walk, call, layout->call_size) ? php_add_frame(walk, 0) : walk_break(walk);
}

/*
 * One stand-in takes the place of all the generators that wait in `yield from`, and only the
 * outermost of them knows the others. They are no calls of the loop, so they join the latest run.
 */
WALK_INLINE int php_add_waiting_generators(struct script_walk *walk, uint64_t outermost)
{
	int count = 0;

	for (uint64_t generator = outermost; count < PHP_MOST_DELEGATIONS; count++)
		if (!(generator = php_find_delegate(walk, generator, 1)))
			break;
	walk_extend_run(walk);
	/* A mark for the innermost of them, which are left out. */
	if (count == PHP_MOST_DELEGATIONS && !walk_fail(walk))
		walk_add_frame(walk, 0, NO_POSITION, 0, 0);
	for (int i = 0; i < PHP_MOST_DELEGATIONS; i++)
		if (i < count && !php_add_generator(walk, outermost, count - 1 - i))
			return false;
	walk_end_run(walk, 0);
	return true;
}

WALK_STEP int php_step(struct script_walk *walk)
{
	if (!walk)
		return false;
	const struct php_layout *layout = php_layout(walk);
	struct php_state *state = php_state(walk);
	uint64_t call = state->call;

	if (!call)
		return !state->is_from_c && walk_break(walk);
	if (!walk_load_frame(walk, call, layout->call_size))
		return walk_break(walk);
	uint64_t object = block_u64(walk, layout->call_object);

	state->call = block_u64(walk, layout->call_previous);
	if (!block_u64(walk, layout->call_function)) {
		state->is_from_c = true;
		return call != object + layout->generator_stand_in ||
		       php_add_waiting_generators(walk, object);
	}
	state->is_from_c = block_u32(walk, layout->call_flags) & layout->top_flag;
	return php_add_frame(walk, state->is_from_c ? WALKED_ENDS_RUN : 0);
}

WALK_LOOP(php_follow_frames, php_step)

/* PHP has one set of frames, which an extension's threads have no part in. */
int php_walk(struct script_walk *walk)
{
	if (!walk->is_main_thread)
		return false;
	uint64_t call =
		walk_word(walk, php_settings(walk)->globals + php_layout(walk)->globals_call);

	*php_state(walk) = (struct php_state){ call, true };
	return !php_follow_frames(walk) || walk_break(walk);
}
