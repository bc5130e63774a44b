#include "runtime/interpreter/script_walk.h"

enum {
	MOST_HASHED_WORDS = (DESCRIPTION_BYTES - 2 * LONGEST_TABLE) / 8,
	/* A walk holds up its CPU, so no process may make it last much beyond a millisecond. */
	MOST_COST = 32 * 1024,
};

/* Reading it gives zeros at once. */
#define NOT_AN_ADDRESS (UINT64_C(1) << 63)

WALK_INLINE int read_or_fail(struct script_walk *walk, void *bytes, uint32_t size, uint64_t address)
{
	walk->cost += 1 + size / WALK_BLOCK;
	if (walk->cost > MOST_COST) {
		walk_read(walk, bytes, size, NOT_AN_ADDRESS);
		return walk_fail(walk);
	}
	if (walk_read(walk, bytes, size, address))
		return true;
	if (!walk->failed)
		walk->failed_at = address;
	return walk_fail(walk);
}

uint64_t walk_word(struct script_walk *walk, uint64_t address)
{
	uint64_t word = 0;

	if (walk)
		read_or_fail(walk, &word, sizeof word, address);
	return word;
}

int walk_load(struct script_walk *walk, uint64_t address, uint32_t size)
{
	uint64_t bytes = size;

	KEEP_IN_REGISTER(bytes);
	return walk && bytes <= WALK_BLOCK && read_or_fail(walk, &walk->block, bytes, address);
}

int walk_begin_description(struct script_walk *walk, uint32_t first_line, uint32_t flags)
{
	if (!walk)
		return false;
	struct description *description = &walk->description;

	description->first_line = first_line;
	description->flags = flags;
	description->language = walk->settings.language;
	description->size = 0;
	__builtin_memset(description->parts, 0, sizeof description->parts);
	return true;
}

/* Each part is padded with zeros to whole words, so that it can be hashed a word at a time. */
int walk_add_part(struct script_walk *walk, uint32_t part, uint64_t address, uint64_t size,
		  uint32_t width)
{
	if (!walk)
		return false;
	struct description *description = &walk->description;
	uint64_t index = part, start = description->size;

	size = size < LONGEST_TABLE ? size : LONGEST_TABLE;
	uint64_t last_word = (start + size) / 8;

	KEEP_IN_REGISTER(index);
	KEEP_IN_REGISTER(start);
	KEEP_IN_REGISTER(size);
	KEEP_IN_REGISTER(last_word);
	if (index >= PARTS || start > DESCRIPTION_BYTES - LONGEST_TABLE || size > LONGEST_TABLE ||
	    last_word >= DESCRIPTION_BYTES / 8)
		return walk_fail(walk);
	description->words[last_word] = 0;
	description->parts[index].start = start;
	description->parts[index].size = size;
	description->parts[index].width = width;
	description->size = (start + size + 7) / 8 * 8;
	return !size || read_or_fail(walk, description->bytes + start, size, address);
}

uint64_t walk_hash_description(struct script_walk *walk, uint64_t seed)
{
	if (!walk)
		return 0;
	const struct description *description = &walk->description;
	uint64_t hash =
		walk_mix(seed, (uint64_t)description->flags << 32 | description->first_line);

	hash = walk_mix(hash, walk->settings.language);
	for (int i = 0; i < PARTS; i++)
		hash = walk_mix(hash,
				description->parts[i].size << 8 | description->parts[i].width);
	for (int i = 0; i < MOST_HASHED_WORDS && i * 8 < description->size; i++)
		hash = walk_mix(hash, description->words[i]);
	return hash;
}

int walk_add_frame(struct script_walk *walk, uint64_t function, uint32_t position, uint32_t flags,
		   uint64_t address)
{
	if (!walk)
		return false;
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

WALK_INLINE struct walked_frame *latest_frame(struct script_walk *walk)
{
	uint64_t last = walk->sample.stack.count - 1;

	KEEP_IN_REGISTER(last);
	return last < MOST_WALKED_FRAMES ? &walk->sample.stack.frames[last] : NULL;
}

int walk_end_run(struct script_walk *walk, uint64_t address)
{
	struct walked_frame *frame = walk ? latest_frame(walk) : NULL;

	/* A run without frames leaves the one inside it as it is. */
	if (!frame || frame->flags & WALKED_ENDS_RUN)
		return false;
	frame->address = address;
	frame->flags |= WALKED_ENDS_RUN;
	return true;
}

int walk_extend_run(struct script_walk *walk)
{
	struct walked_frame *frame = walk ? latest_frame(walk) : NULL;

	if (frame)
		frame->flags &= ~WALKED_ENDS_RUN;
	return true;
}
