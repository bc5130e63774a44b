/*
 * The table has an entry for each stretch of instructions, which begins with its line. An index
 * tells where the stretches start. For the first 54 positions it has how many have started so far,
 * in seven bits each. Then it has blocks with two words of such counts and a bit for each position.
 */
#include "runtime/ruby/lines.h"

#include "runtime/interpreter/description.h"
#include "runtime/ruby/walk.h"

struct decoder {
	struct cursor entries;
	size_t entry_size;
	line_vec *lines;
};

/* Past the end of a table that was cut, the line is 0. */
static void start_stretch(struct decoder *decoder, uint32_t position)
{
	struct cursor entry = decoder->entries;
	uint32_t line = cursor_u32(&entry);

	cursor_take(&decoder->entries, decoder->entry_size);
	if ((int32_t)line < 0)
		line = 0;
	if (!decoder->lines->count || vec_last(decoder->lines).line != line)
		vec_push(decoder->lines, { position, line });
}

void ruby_read_lines(const struct description *description, line_vec *lines)
{
	struct decoder decoder = { description_part(description, PART_LINES),
				   description->parts[PART_LINES].width, lines };
	struct cursor index = description_part(description, PART_LINE_INDEX);
	uint32_t position = 0;
	uint64_t started = 0;

	if (!index.left)
		start_stretch(&decoder, 0);
	for (size_t i = 0; i < RUBY_INDEX_WORDS && index.left; i++) {
		uint64_t counts = cursor_u64(&index);

		for (size_t each = 0; each < RUBY_COUNTS_IN_WORD;
		     each++, position++, counts >>= 7) {
			if ((counts & 0x7f) > started)
				start_stretch(&decoder, position);
			started = counts & 0x7f;
		}
	}
	while (index.left >= RUBY_INDEX_BLOCK) {
		cursor_take(&index, 2 * sizeof(uint64_t));
		for (size_t word = 0; word < RUBY_POSITIONS_IN_BLOCK / 64; word++, position += 64)
			for (uint64_t bits = cursor_u64(&index); bits; bits &= bits - 1)
				start_stretch(&decoder, position + (uint32_t)__builtin_ctzll(bits));
	}
}
