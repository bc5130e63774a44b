#include "runtime/interpreter/script_walk.h"

enum {
	MOST_HASHED_WORDS = (DESCRIPTION_BYTES - 2 * LONGEST_TABLE) / 8,
};

uint64_t walk_word(struct script_walk *walk, uint64_t address)
{
	uint64_t word = 0;

	if (walk)
		walk_copy(walk, &word, sizeof word, address);
	return word;
}

int walk_open_window(struct script_walk *walk, uint64_t at)
{
	if (!walk || ++walk->cost > WALK_MOST_COST)
		return false;
	struct walk_window *window = &walk->windows[at / WALK_WINDOW % WALK_WINDOWS];

	window->at = at;
	window->walk_number = walk_read(walk, window->words, WALK_WINDOW, at) ? walk->number : 0;
	return window->walk_number != 0;
}

/* Saves a read. Returns false if the bytes are not in the block. */
WALK_INLINE bool take_from_block(struct script_walk *walk, uint64_t *words, uint64_t address,
				 uint64_t size)
{
	uint64_t offset = address - walk->block_at;

	if (offset % 8 || offset > WALK_BLOCK - WALK_LOOK_AHEAD + 8 ||
	    offset + size > walk->block_size || size > WALK_LOOK_AHEAD - 8)
		return false;
	__builtin_memcpy(words, &walk->block.u64[offset / 8], WALK_LOOK_AHEAD - 8);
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
	description->parts[index].start = start;
	description->parts[index].size = size;
	description->parts[index].width = width;
	description->size = (start + size + 7) / 8 * 8;
	uint64_t *words = &description->words[start / 8];
	bool is_read = !size || take_from_block(walk, words, address, size) ||
		       walk_copy(walk, words, size, address);

	description->words[last_word] &= (UINT64_C(1) << size % 8 * 8) - 1;
	return is_read;
}

uint64_t walk_hash_description(struct script_walk *walk, uint64_t seed)
{
	if (!walk)
		return 0;
	const struct description *description = &walk->description;
	uint64_t hash = walk_mix(walk_mix(0, seed),
				 (uint64_t)description->flags << 32 | description->first_line);

	hash = walk_mix(hash, walk->settings.language);
	for (int i = 0; i < PARTS; i++)
		hash = walk_mix(hash,
				description->parts[i].size << 8 | description->parts[i].width);
	for (int i = 0, count = description->size / 8; i < MOST_HASHED_WORDS && i < count; i++)
		hash = walk_mix(hash, description->words[i]);
	return hash;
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
