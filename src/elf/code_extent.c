#include "elf/code_extent.h"

#include "arch/arch.h"
#include "base/number.h"
#include "base/vec.h"

enum {
	LONGEST_FUNCTION = 256 * KIB,
	LONGEST_PADDING = 64,
};

struct trace {
	const uint8_t *code;
	size_t size;
	uint8_t *lengths; /* for each byte, that of the instruction that was reached there; or 0 */
	VEC(size_t) pending;
};

bool code_extent_is_readable(const struct elf_file *file)
{
	return arch.decode_effect && file->header.e_machine == arch.elf_machine;
}

static bool decode(const struct trace *trace, size_t at, struct effect *effect)
{
	uint8_t bytes[LONGEST_INSTRUCTION] = { 0 };

	if (at >= trace->size)
		return false;
	memcpy(bytes, trace->code + at, MIN(sizeof bytes, trace->size - at));
	return arch.decode_effect(bytes, effect) && effect->size <= trace->size - at;
}

/* Steps over traps and instructions without an effect, up to one that has been reached. */
static size_t skip_padding(const struct trace *trace, size_t from, size_t limit)
{
	struct effect effect;
	size_t at = from;

	while (at < MIN(limit, from + LONGEST_PADDING) && decode(trace, at, &effect) &&
	       !trace->lengths[at] &&
	       (effect.goes == GOES_NOWHERE ||
		(effect.goes == GOES_ON && !effect.move_count && !effect.clobbered)))
		at += effect.size;
	return at;
}

static void follow(struct trace *trace, size_t at)
{
	for (struct effect effect; decode(trace, at, &effect) && !trace->lengths[at];
	     at += effect.size) {
		size_t target = at + (size_t)effect.distance, next = at + effect.size;

		trace->lengths[at] = effect.size;
		/* A jump to what comes next anyway is a tail call of the next function. */
		if (effect.goes == GOES_EITHER_WAY ||
		    (effect.goes == GOES_TO_TARGET && skip_padding(trace, next, target) != target))
			vec_push(&trace->pending, target);
		if (effect.goes != GOES_ON && effect.goes != GOES_EITHER_WAY &&
		    effect.goes != GOES_TO_CALLEE)
			return;
	}
}

uint64_t code_extent(const struct elf_file *file, uint64_t start, uint64_t limit)
{
	const Elf_Data *code =
		limit ? elf_file_data_at(file, start, MIN(limit, LONGEST_FUNCTION), ELF_T_BYTE)
		      : NULL;

	if (!code)
		return 0;
	auto_free uint8_t *lengths = xcalloc(code->d_size + 1, 1);
	struct trace trace = { code->d_buf, code->d_size, lengths };
	size_t end = 0;

	follow(&trace, 0);
	while (trace.pending.count)
		follow(&trace, trace.pending.items[--trace.pending.count]);
	vec_free(&trace.pending);
	for (size_t at = 0; lengths[at]; at = skip_padding(&trace, end, trace.size))
		end = at + lengths[at];
	return end;
}
