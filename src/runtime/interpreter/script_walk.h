/*
 * What the walkers of all interpreters are built from. A walker follows one thread's frames through
 * the interpreter's memory while that thread stands still.
 *
 * Walkers are compiled twice: into the BPF program (program.bpf.c), which runs them at each sample,
 * and into heattop (host_walk.c), for threads that are asleep. So they keep to what the kernel's
 * verifier accepts. Each loop has a constant bound, and its body is a WALK_STEP, which is verified
 * once and on its own. Such a function must check its `walk` for NULL, and must return a number.
 * Calls may be only eight deep, so the rest is inlined.
 *
 * A frame names its function by an id, which must never mean two functions. It is either a hash of
 * the function's names, or is made from a number that the interpreter never uses again. The first
 * time that an id comes up, the walker sends a description of the function.
 */
#pragma once

#include "runtime/interpreter/protocol.h"

#ifdef __bpf__
#define WALK_API __attribute__((noinline))
#define WALK_STEP WALK_API
#define WALK_ENTRY WALK_INLINE
#define WALK_INLINE static inline __attribute__((always_inline))
/* The verifier must see the check of a bound on the very register that is then used. */
#define KEEP_IN_REGISTER(variable) __asm__ volatile("" : "+r"(variable))
#else
#define WALK_API
#define WALK_STEP static
#define WALK_ENTRY
#define WALK_INLINE static inline
#define KEEP_IN_REGISTER(variable) (void)0
#endif

enum {
	WALK_BLOCK = 256,
	WALK_LOOK_AHEAD = 192, /* bytes of an object, which most often take in its text */
	WALK_WINDOW = 1024,
	WALK_WINDOWS = 4,
	WALK_LARGEST_FRAME = 112,
	WALK_HINTS = 4096,
	/* A walk holds up its CPU, so no process may make it last more than a few milliseconds. */
	WALK_MOST_COST = 16 * 1024,
};

struct script_walk {
	struct walk_settings settings;
	uint64_t process;        /* a number that no other process has had */
	uint64_t number;         /* of this walk */
	uint64_t thread_pointer; /* to the thread's own storage */
	bool is_main_thread;
	uint64_t instruction; /* the register in which PHP keeps its place; or 0 */

	/* A failed read gives zeros, and sets these until they are cleared. */
	bool failed;
	uint64_t failed_at;
	uint32_t cost; /* of its reads so far, which fail past a limit */

	uint64_t state[12]; /* the walker's own, between its steps */
	union {
		uint8_t u8[WALK_BLOCK];
		uint32_t u32[WALK_BLOCK / 4];
		uint64_t u64[WALK_BLOCK / 8];
	} block;
	uint64_t block_at, block_size;
	/* Copies of aligned parts of the script's stack. */
	struct walk_window {
		uint64_t at, walk_number;
		uint64_t words[(WALK_WINDOW + WALK_LARGEST_FRAME) / 8];
	} windows[WALK_WINDOWS];
	/* What earlier walks found. Any entry may be replaced at any time. */
	struct walk_hint {
		uint64_t key, value;
	} hints[WALK_HINTS];

	struct walked_sample sample;
	struct description description;
};

/* The BPF program and heattop each have their own of these three. */

/* On failure the bytes are zeros. */
WALK_ENTRY bool walk_read(struct script_walk *walk, void *bytes, uint32_t size, uint64_t address);
WALK_ENTRY bool walk_is_described(struct script_walk *walk, uint64_t id);
WALK_API int walk_send_description(struct script_walk *walk, uint64_t id);

/* For memory that was read but makes no sense. */
WALK_INLINE int walk_fail(struct script_walk *walk)
{
	walk->failed = true;
	return false;
}

WALK_INLINE void walk_clear_failure(struct script_walk *walk)
{
	walk->failed = false;
	walk->failed_at = 0;
}

/* Reading. Each read costs about 100 ns, whatever its size, so most of these save some. */

WALK_INLINE int walk_copy(struct script_walk *walk, void *bytes, uint32_t size, uint64_t address)
{
	walk->cost += 1 + size / WALK_WINDOW;
	address = walk->cost > WALK_MOST_COST ? 0 : address;
	if (walk_read(walk, bytes, size, address))
		return true;
	if (!walk->failed)
		walk->failed_at = address;
	return walk_fail(walk);
}

WALK_API uint64_t walk_word(struct script_walk *walk, uint64_t address);

/* Reads the start of an object into the block. */
WALK_INLINE int walk_load(struct script_walk *walk, uint64_t address, uint8_t size)
{
	int is_read = walk_copy(walk, &walk->block, size, address);

	walk->block_at = address;
	walk->block_size = is_read ? size : 0;
	return is_read;
}

/* The same, and some more if that is on the same page. */
WALK_INLINE int walk_load_ahead(struct script_walk *walk, uint64_t address, uint8_t size)
{
	return walk_load(walk, address,
			 address % 4096 <= 4096 - WALK_LOOK_AHEAD ? WALK_LOOK_AHEAD : size);
}

/* Reads a whole window, unless this walk has done so. */
WALK_API int walk_open_window(struct script_walk *walk, uint64_t at);

/* As walk_load(), for up to WALK_LARGEST_FRAME bytes that are likely to be near the next ones. */
WALK_INLINE int walk_load_frame(struct script_walk *walk, uint64_t address, uint8_t size)
{
	const struct walk_window *window = &walk->windows[address / WALK_WINDOW % WALK_WINDOWS];
	uint64_t offset = address % WALK_WINDOW, at = address - offset;

	if (offset + size > WALK_WINDOW || offset % 8 ||
	    ((window->at != at || window->walk_number != walk->number) &&
	     !walk_open_window(walk, at)))
		return walk_load(walk, address, size);
	__builtin_memcpy(walk->block.u64, &window->words[offset / 8], WALK_LARGEST_FRAME);
	walk->block_size = 0;
	return true;
}

WALK_INLINE uint64_t block_u64(const struct script_walk *walk, uint8_t offset)
{
	return walk->block.u64[offset / 8];
}

WALK_INLINE uint32_t block_u32(const struct script_walk *walk, uint8_t offset)
{
	return walk->block.u32[offset / 4];
}

WALK_INLINE uint8_t block_u8(const struct script_walk *walk, uint8_t offset)
{
	return walk->block.u8[offset];
}

/* Ids */

/* `hash` must be the result of another mix, or two pairs of plain numbers may collide. */
WALK_INLINE uint64_t walk_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* The entry for a key. It holds what was stored for that key only if its own `key` says so. */
WALK_INLINE struct walk_hint *walk_hint(struct script_walk *walk, uint64_t key)
{
	return &walk->hints[key % WALK_HINTS];
}

/*
 * The id that this walk has found for the function at that address, as recursion makes likely; or
 * 0.
 */
WALK_INLINE uint64_t walk_recall(struct script_walk *walk, uint64_t function)
{
	const struct walk_hint *hint = walk_hint(walk, walk_mix(0, function));

	return hint->key == walk_mix(walk->number, function) ? hint->value : 0;
}

WALK_INLINE uint64_t walk_remember(struct script_walk *walk, uint64_t function, uint64_t id)
{
	if (!walk->failed)
		*walk_hint(walk, walk_mix(0, function)) =
			(struct walk_hint){ walk_mix(walk->number, function), id };
	return id;
}

/* Descriptions */

WALK_INLINE void walk_begin_description(struct script_walk *walk, uint32_t first_line,
					uint16_t flags)
{
	struct description *description = &walk->description;

	description->first_line = first_line;
	description->flags = flags;
	description->language = walk->settings.language;
	description->size = 0;
	__builtin_memset(description->parts, 0, sizeof description->parts);
}

/* A longer part than LONGEST_TABLE is cut. `width` is that of a character. */
WALK_API int walk_add_part(struct script_walk *walk, uint32_t part, uint64_t address, uint64_t size,
			   uint32_t width);

WALK_INLINE int walk_add_text(struct script_walk *walk, enum description_part part,
			      uint64_t address, uint64_t length, uint32_t width)
{
	return walk_add_part(walk, part, address,
			     length * width < LONGEST_TEXT ? length * width : LONGEST_TEXT, width);
}

/* An id for the texts that have been added so far, and for `seed`. */
WALK_API uint64_t walk_hash_description(struct script_walk *walk, uint64_t seed);

/* Frames */

WALK_INLINE void walk_begin(struct script_walk *walk)
{
	walk->sample.stack.count = walk->sample.stack.base = 0;
	walk->sample.stack.end = WALK_WHOLE;
	walk->cost = 0;
	walk->number = walk_mix(walk->number, 1);
	walk->sample.stack.language = walk->settings.language;
	walk_clear_failure(walk);
}

/*
 * Adds a frame, which has no name if a read has failed, and clears that failure. Returns false if
 * there is no room for it.
 */
WALK_INLINE int walk_add_frame(struct script_walk *walk, uint64_t function, uint32_t position,
			       uint32_t flags, uint64_t address)
{
	struct walked_stack *stack = &walk->sample.stack;
	uint64_t count = stack->count;

	KEEP_IN_REGISTER(count);
	if (count >= MOST_WALKED_FRAMES) {
		stack->end = WALK_TOO_DEEP;
		return false;
	}
	stack->frames[count] = (struct walked_frame){
		walk->failed ? walk->failed_at : function,
		address,
		position,
		walk->failed ? flags | WALKED_UNREADABLE : flags,
	};
	stack->count = count + 1;
	walk_clear_failure(walk);
	return true;
}

/* Marks the latest frame as the end of a run. */
WALK_API int walk_end_run(struct script_walk *walk, uint64_t address);

/* Takes that mark away again. */
WALK_API int walk_extend_run(struct script_walk *walk);

/* Returns false, for a step that ends the walk. */
WALK_INLINE int walk_break(struct script_walk *walk)
{
	walk->sample.stack.count = 0;
	walk->sample.stack.end = WALK_BROKEN;
	return false;
}

/*
 * Defines a function that repeats a step until that returns false, and at most 4,096 times. It
 * returns whether the step would go on. Two short loops are much quicker to verify than a long one.
 */
#define WALK_LOOP(name, step)                               \
	WALK_STEP int name##_part(struct script_walk *walk) \
	{                                                   \
		for (int i = 0; i < 64; i++)                \
			if (!step(walk))                    \
				return false;               \
		return true;                                \
	}                                                   \
	WALK_STEP int name(struct script_walk *walk)        \
	{                                                   \
		for (int i = 0; i < 64; i++)                \
			if (!name##_part(walk))             \
				return false;               \
		return true;                                \
	}
