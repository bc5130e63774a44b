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
	RUBY_LENGTH_BITS = 16, /* in a hint, below the address of the instructions */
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
	uint64_t definition, owner, name;
	uint64_t method; /* a number that no other method has had; or 0 */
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

/*
 * The storage is below the thread pointer on x86-64 and above it on arm64, so it tries both in
 * turn.
 */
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
	uint64_t key = walk_mix(walk->process, ruby_settings(walk)->symbols);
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

/* One that a block has taken with it is on the heap. */
WALK_INLINE void ruby_load_environment(struct script_walk *walk, uint64_t address)
{
	uint64_t start = address - __builtin_offsetof(struct ruby_environment, flags);

	if (address > walk->sample.stack.base && address < ruby_state(walk)->end)
		walk_load_frame(walk, start, sizeof(struct ruby_environment));
	else
		walk_load(walk, start, sizeof(struct ruby_environment));
}

WALK_INLINE struct ruby_environment ruby_loaded_environment(const struct script_walk *walk)
{
	return (struct ruby_environment){ block_u64(walk, 0), block_u64(walk, 8),
					  block_u64(walk, 16) };
}

/* Notes the method if the value is its entry, or its special variables, which then hold that. */
WALK_INLINE int ruby_note_method(struct script_walk *walk, uint64_t value)
{
	if (!value)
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

/* Looks in the environment that is in the block. If the search goes on, it loads the next. */
WALK_INLINE int ruby_look_for_method(struct script_walk *walk)
{
	const struct ruby_layout *layout = ruby_layout(walk);
	struct ruby_environment environment = ruby_loaded_environment(walk);
	uint64_t outer = environment.outer & ~(uint64_t)RUBY_ENVIRONMENT_TAG;

	ruby_state(walk)->is_in_eval |=
		(environment.flags & layout->kind_mask) == layout->eval_kind;
	if (ruby_note_method(walk, environment.method) || environment.flags & layout->local_flag ||
	    !outer)
		return false;
	ruby_load_environment(walk, outer);
	return true;
}

WALK_STEP int ruby_look_further_out(struct script_walk *walk)
{
	return walk && ruby_look_for_method(walk);
}

WALK_STEP int ruby_search_outer_blocks(struct script_walk *walk)
{
	for (int i = 0; i < RUBY_MOST_NESTING; i++)
		if (!ruby_look_further_out(walk))
			break;
	return walk != NULL;
}

/* Leaves the definition in the block. */
WALK_INLINE void ruby_find_method(struct script_walk *walk)
{
	const struct ruby_layout *layout = ruby_layout(walk);
	struct ruby_state *state = ruby_state(walk);

	state->definition = state->is_in_eval = state->name = state->method = 0;
	if (ruby_look_for_method(walk))
		ruby_search_outer_blocks(walk);
	if (!state->definition)
		return;
	walk_load(walk, state->definition, layout->definition_size);
	state->name = block_u64(walk, layout->definition_name);
	/* One that is shared can outlive its owner, and serve another at the same address. */
	if (!state->is_in_eval && !(block_u32(walk, 0) & layout->shared_mask))
		state->method = walk_mix(walk_mix(walk->process, state->owner),
					 block_u64(walk, layout->definition_serial));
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
WALK_INLINE int ruby_add_names(struct script_walk *walk, uint64_t body)
{
	const struct ruby_layout *layout = ruby_layout(walk);
	uint64_t name_id = ruby_state(walk)->name;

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

/* Returns `id` or, if that is 0, one made of the names and of `shape`. */
WALK_STEP uint64_t ruby_describe(struct script_walk *walk, uint64_t id, uint64_t body,
				 uint32_t flags, uint64_t shape)
{
	if (!walk)
		return 0;
	walk_begin_description(walk, 0, flags);
	ruby_add_names(walk, body);
	id = id ? id : walk_hash_description(walk, shape);
	if (walk_is_described(walk, id))
		return id;
	ruby_add_lines(walk, body);
	if (!walk->failed)
		walk_send_description(walk, id);
	return id;
}

WALK_INLINE int ruby_add_c_method(struct script_walk *walk)
{
	uint64_t id = ruby_state(walk)->method;
	uint64_t function = block_u64(walk, ruby_layout(walk)->definition_function);

	if (!ruby_state(walk)->definition)
		return walk_break(walk);
	if (!id || !walk_is_described(walk, id))
		id = ruby_describe(walk, id, 0, 0, 0);
	return walk_add_frame(walk, id, NO_POSITION, WALKED_IN_C, function);
}

/*
 * A method keeps its own instructions and those of its blocks in their place. So they make an id
 * with its number, and a hint with their extent stays true. Other code can be replaced at any time.
 */
WALK_INLINE int ruby_add_code(struct script_walk *walk, uint64_t sequence, uint64_t pc,
			      uint32_t flags)
{
	const struct ruby_layout *layout = ruby_layout(walk);
	uint64_t method = ruby_state(walk)->method, key = walk_mix(method, sequence);
	uint32_t kind = flags & layout->block_method_flag ? RUBY_IS_METHOD : 0;
	struct walk_hint *hint = walk_hint(walk, key);
	uint64_t code = hint->value >> RUBY_LENGTH_BITS,
		 length = hint->value % (1 << RUBY_LENGTH_BITS);
	uint64_t id = walk_mix(method, code + kind);

	if (!method || hint->key != key || (pc - code) / 8 - 1 >= length ||
	    !walk_is_described(walk, id)) {
		uint64_t body = walk_word(walk, sequence + layout->sequence_body);

		if (!walk_load(walk, body, layout->body_size))
			return walk_break(walk);
		length = block_u32(walk, layout->body_length);
		code = block_u64(walk, layout->body_code);
		/* Ruby pushes a frame without code around the start-up of an extension. */
		if (!length)
			return true;
		id = method ? walk_mix(method, code + kind) : 0;
		if (!id || !walk_is_described(walk, id))
			id = ruby_describe(
				walk, id, body, kind,
				walk_mix(walk_mix(0, length), block_u64(walk, layout->body_lines)));
		if (method && !walk->failed && length < 1 << RUBY_LENGTH_BITS)
			*hint = (struct walk_hint){ key, code << RUBY_LENGTH_BITS | length };
	}
	uint64_t next = (pc - code) / 8;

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
	walk_load_frame(walk, state->frame, layout->frame_size);
	uint64_t pc = block_u64(walk, layout->frame_pc);
	uint64_t sequence = block_u64(walk, layout->frame_sequence);

	ruby_load_environment(walk, block_u64(walk, layout->frame_environment));
	uint64_t flags = ruby_loaded_environment(walk).flags;
	uint32_t kind = flags & layout->kind_mask;

	state->frame += layout->frame_size;
	/* The flags are an Integer, which is odd. */
	if (walk->failed || !(flags & 1))
		return walk_break(walk);
	if (kind != layout->c_method_kind &&
	    (kind == layout->dummy_kind || flags & layout->c_frame_flag))
		return true;
	ruby_find_method(walk);
	return kind == layout->c_method_kind ? ruby_add_c_method(walk)
					     : ruby_add_code(walk, sequence, pc, flags);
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
