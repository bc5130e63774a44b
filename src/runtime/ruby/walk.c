/*
 * A thread's execution context has an array of control frames. Each has a sequence of instructions,
 * unless it is in C, and an environment. That leads outwards, through those of the enclosing
 * blocks, to the entry of its method, which has the class and the name.
 */
#include "runtime/ruby/walk.h"

enum {
	RUBY_MOST_NESTING = 32,   /* of blocks in a method */
	RUBY_EAGER_SEARCHES = 64, /* for the context; after that, only one walk in so many tries */
	RUBY_LARGEST_STACK = 1 << 28, /* in words */
	RUBY_SEARCHED_STORAGE = 8192,
	RUBY_ENVIRONMENT_TAG = 3,
};

/* The three words that end at an environment's address. */
struct ruby_environment {
	uint64_t method, outer, flags;
};

struct ruby_state {
	uint64_t frame, end;
	uint64_t offset; /* from the thread pointer, of the word that is being tried as the context
			  */
	/* Of the present frame's method; the first is 0 if it is in none. */
	uint64_t definition, owner;
	uint64_t is_in_eval;
};

WALK_INLINE struct ruby_state *ruby_state(struct script_walk *walk)
{
	return (void *)walk->state;
}

/* Begins at a context, if that is what the thread has at this offset of its storage. */
WALK_STEP int ruby_enter_context(struct script_walk *walk, uint64_t offset)
{
	if (!walk)
		return false;
	const struct ruby_layout *layout = ruby_layout(walk);
	struct ruby_state *state = ruby_state(walk);
	uint64_t context = walk_word(walk, walk->thread_pointer + offset);

	if (!ruby_is_object(context) || !walk_load(walk, context, layout->context_thread + 8))
		return false;
	uint64_t stack = block_u64(walk, layout->context_stack);
	uint64_t words = block_u64(walk, layout->context_stack_size);

	state->frame = block_u64(walk, layout->context_frame);
	state->end = stack + 8 * words;
	walk->sample.stack.base = stack;
	return words < RUBY_LARGEST_STACK && state->frame > stack && state->frame <= state->end &&
	       walk_word(walk, block_u64(walk, layout->context_thread) + layout->thread_context) ==
		       context;
}

/* The storage is below the thread pointer on x86-64 and above it on arm64, so it tries both in
 * turn. */
WALK_STEP int ruby_try_next_word(struct script_walk *walk)
{
	if (!walk)
		return false;
	struct ruby_state *state = ruby_state(walk);
	int64_t offset = (int64_t)state->offset;

	offset = offset < 0 ? -offset : -offset - 8;
	state->offset = offset > RUBY_SEARCHED_STORAGE ? 0 : offset;
	return state->offset && !ruby_enter_context(walk, state->offset);
}

WALK_LOOP(ruby_search_storage, ruby_try_next_word)

/*
 * From 3.3 on, no exported symbol says where the thread-local variable with the context is. But it
 * is at one offset in all threads, and a context can be told by its thread, which points back at
 * it.
 */
WALK_INLINE bool ruby_find_context(struct script_walk *walk)
{
	uint64_t key = walk_mix(ruby_settings(walk)->symbols, walk->process);
	struct walk_hint *offset = walk_hint(walk, key), *searches = walk_hint(walk, key + 1);

	if (offset->key == key)
		return ruby_enter_context(walk, offset->value);
	if (searches->key != key + 1)
		*searches = (struct walk_hint){ key + 1, 0 };
	if (++searches->value > RUBY_EAGER_SEARCHES && searches->value % RUBY_EAGER_SEARCHES)
		return false;
	ruby_state(walk)->offset = 0;
	if (ruby_search_storage(walk) || !ruby_state(walk)->offset)
		return false;
	*offset = (struct walk_hint){ key, ruby_state(walk)->offset };
	searches->value = 0;
	return true;
}

WALK_INLINE struct ruby_environment ruby_load_environment(struct script_walk *walk,
							  uint64_t address)
{
	walk_load(walk, address - 16, sizeof(struct ruby_environment));
	return (struct ruby_environment){ block_u64(walk, 0), block_u64(walk, 8),
					  block_u64(walk, 16) };
}

/* Notes the method if the value is its entry, or its special variables, which then hold that. */
WALK_STEP int ruby_note_method(struct script_walk *walk, uint64_t value)
{
	if (!walk || !value)
		return false;
	const struct ruby_layout *layout = ruby_layout(walk);

	walk_load(walk, value, layout->method_size);
	if ((block_u32(walk, 0) & layout->internal_mask) == layout->variables_type) {
		value = block_u64(walk, layout->variables_method);
		if (!value)
			return false;
		walk_load(walk, value, layout->method_size);
	}
	if ((block_u32(walk, 0) & layout->internal_mask) != layout->method_type)
		return false;
	ruby_state(walk)->definition = block_u64(walk, layout->method_definition);
	ruby_state(walk)->owner = block_u64(walk, layout->method_owner);
	return true;
}

/* Returns the environment to look in next, or 0. The present one is in the block. */
WALK_STEP uint64_t ruby_look_for_method(struct script_walk *walk)
{
	if (!walk)
		return 0;
	const struct ruby_layout *layout = ruby_layout(walk);
	struct ruby_environment environment = { block_u64(walk, 0), block_u64(walk, 8),
						block_u64(walk, 16) };

	ruby_state(walk)->is_in_eval |=
		(environment.flags & layout->kind_mask) == layout->eval_kind;
	if (ruby_note_method(walk, environment.method) || environment.flags & layout->local_flag)
		return 0;
	return environment.outer & ~(uint64_t)RUBY_ENVIRONMENT_TAG;
}

WALK_STEP int ruby_find_method(struct script_walk *walk)
{
	if (!walk)
		return false;
	ruby_state(walk)->definition = ruby_state(walk)->is_in_eval = 0;
	for (int i = 0; i < RUBY_MOST_NESTING; i++) {
		uint64_t outer = ruby_look_for_method(walk);

		if (!outer)
			break;
		ruby_load_environment(walk, outer);
	}
	return ruby_state(walk)->definition != 0;
}

/* The path is a string, or an array of that and the real path. */
WALK_INLINE void ruby_add_path(struct script_walk *walk, uint64_t path)
{
	const struct ruby_layout *layout = ruby_layout(walk);

	if ((walk_word(walk, path) & layout->type_mask) == layout->array_type) {
		uint64_t real = ruby_array_item(walk, path, 1);

		path = ruby_is_object(real) ? real : ruby_array_item(walk, path, 0);
	}
	ruby_add_string(walk, PART_FILE, path);
}

/* `body` is 0 for a method in C. */
WALK_INLINE int ruby_add_names(struct script_walk *walk, uint64_t body, uint64_t name_id)
{
	const struct ruby_layout *layout = ruby_layout(walk);

	if (body && walk_load(walk, body, layout->body_size)) {
		uint64_t label = block_u64(walk, layout->body_label);

		walk->description.first_line =
			block_u32(walk, layout->body_first_line) >> layout->first_line_shift;
		ruby_add_path(walk, block_u64(walk, layout->body_path));
		ruby_add_string(walk, PART_LABEL, label);
	}
	if (!name_id)
		return true;
	uint64_t serial = name_id > layout->last_operator ? name_id >> RUBY_SERIAL_SHIFT : name_id;

	ruby_add_string(walk, PART_NAME, ruby_symbol(walk, serial, RUBY_NAME));
	return ruby_add_class(walk, ruby_state(walk)->owner);
}

WALK_INLINE uint64_t ruby_index_size(uint64_t positions)
{
	uint64_t counted = RUBY_INDEX_WORDS * RUBY_COUNTS_IN_WORD;

	if (positions < counted)
		return (positions + RUBY_COUNTS_IN_WORD - 1) / RUBY_COUNTS_IN_WORD * 8;
	return RUBY_INDEX_WORDS * 8 + (positions - counted + RUBY_POSITIONS_IN_BLOCK - 1) /
					      RUBY_POSITIONS_IN_BLOCK * RUBY_INDEX_BLOCK;
}

WALK_STEP int ruby_add_lines(struct script_walk *walk, uint64_t body)
{
	if (!walk || !body)
		return false;
	const struct ruby_layout *layout = ruby_layout(walk);

	walk_load(walk, body, layout->body_size);
	uint64_t length = block_u32(walk, layout->body_length);
	uint64_t index = block_u64(walk, layout->body_line_index);

	walk_add_part(walk, PART_LINES, block_u64(walk, layout->body_lines),
		      (uint64_t)block_u32(walk, layout->body_line_count) * layout->line_size,
		      layout->line_size);
	return index && walk_add_part(walk, PART_LINE_INDEX, index, ruby_index_size(length), 1);
}

/*
 * A method's definition has a serial number, and keeps its own code and that of its blocks alive.
 * Other code can be freed and replaced at any time, so its id is a hash of its names and of
 * `shape`.
 */
WALK_STEP uint64_t ruby_identify(struct script_walk *walk, uint64_t body, uint32_t flags,
				 uint64_t shape)
{
	if (!walk)
		return 0;
	const struct ruby_layout *layout = ruby_layout(walk);
	const struct ruby_state *state = ruby_state(walk);
	bool has_serial = state->definition && !state->is_in_eval;
	uint64_t id = 0, name_id = 0;

	if (state->definition) {
		walk_load(walk, state->definition, layout->definition_size);
		name_id = block_u64(walk, layout->definition_name);
		id = walk_mix(walk_mix(walk->process, block_u64(walk, layout->definition_serial)),
			      walk_mix(state->owner, body + flags));
	}
	if (has_serial && walk_is_described(walk, id))
		return id;
	walk_begin_description(walk, 0, flags);
	ruby_add_names(walk, body, name_id);
	if (!has_serial) {
		id = walk_hash_description(walk, shape);
		if (walk_is_described(walk, id))
			return id;
	}
	ruby_add_lines(walk, body);
	if (!walk->failed)
		walk_send_description(walk, id);
	return id;
}

WALK_INLINE int ruby_add_c_method(struct script_walk *walk)
{
	if (!ruby_find_method(walk))
		return walk_break(walk);
	uint64_t function = walk_word(walk, ruby_state(walk)->definition +
						    ruby_layout(walk)->definition_function);

	return walk_add_frame(walk, ruby_identify(walk, 0, 0, 0), NO_POSITION, WALKED_IN_C,
			      function);
}

WALK_INLINE int ruby_add_code(struct script_walk *walk, uint64_t sequence, uint64_t pc,
			      uint32_t flags)
{
	const struct ruby_layout *layout = ruby_layout(walk);

	ruby_find_method(walk);
	uint64_t body = walk_word(walk, sequence + layout->sequence_body);

	if (!walk_load(walk, body, layout->body_size))
		return walk_break(walk);
	uint64_t length = block_u32(walk, layout->body_length);
	uint64_t next = (pc - block_u64(walk, layout->body_code)) / 8;
	uint64_t shape = walk_mix(walk_mix(length, block_u32(walk, layout->body_line_count)),
				  block_u64(walk, layout->body_lines));

	/* Ruby pushes a frame without code around the start-up of an extension. */
	if (!length)
		return true;
	uint64_t id = ruby_identify(walk, body,
				    flags & layout->block_method_flag ? RUBY_IS_METHOD : 0, shape);

	return walk_add_frame(walk, id, next > length ? NO_POSITION : next - !!next,
			      flags & layout->finish_flag ? WALKED_ENDS_RUN : 0, 0);
}

WALK_STEP int ruby_step(struct script_walk *walk)
{
	if (!walk)
		return false;
	const struct ruby_layout *layout = ruby_layout(walk);
	struct ruby_state *state = ruby_state(walk);

	if (state->frame + layout->frame_size > state->end)
		return false;
	walk_load(walk, state->frame, layout->frame_size);
	uint64_t pc = block_u64(walk, layout->frame_pc);
	uint64_t sequence = block_u64(walk, layout->frame_sequence);
	uint64_t flags =
		ruby_load_environment(walk, block_u64(walk, layout->frame_environment)).flags;
	uint32_t kind = flags & layout->kind_mask;

	state->frame += layout->frame_size;
	/* The flags are an Integer, which is odd. */
	if (walk->failed || !(flags & 1))
		return walk_break(walk);
	if (kind == layout->c_method_kind)
		return ruby_add_c_method(walk);
	return kind == layout->dummy_kind || flags & layout->c_frame_flag ||
	       ruby_add_code(walk, sequence, pc, flags);
}

WALK_LOOP(ruby_follow_frames, ruby_step)

int ruby_walk(struct script_walk *walk)
{
	if (!ruby_find_context(walk))
		return false;
	walk_clear_failure(walk);
	if (ruby_follow_frames(walk))
		walk->sample.stack.end = WALK_TOO_DEEP;
	return true;
}
