#include "query/disassembly.h"

#include "base/i18n.h"
#include "base/ranges.h"

enum {
	LONGEST_LOOP = 2048, /* instructions */
};

struct reading {
	struct disassembly *code;
	const uint8_t *bytes;
	uint64_t distance;
};

static void add_instruction(void *context, const struct instruction *instruction)
{
	struct reading *reading = context;
	struct arena *strings = &reading->code->strings;
	char bytes[3 * LONGEST_INSTRUCTION + 1] = " ";

	for (size_t i = 0; i < MIN(instruction->size, LONGEST_INSTRUCTION); i++) {
		uint8_t byte = reading->bytes[reading->distance + i];

		memcpy(bytes + 3 * i,
		       (char[]){ ' ', "0123456789abcdef"[byte >> 4],
				 "0123456789abcdef"[byte & 15] },
		       3);
	}
	vec_push(&reading->code->instructions,
		 { reading->distance, instruction->target, arena_string(strings, instruction->text),
		   arena_string(strings, bytes + 1), .flow = instruction->flow });
	reading->distance += instruction->size;
}

size_t disassembly_find(const struct disassembly *code, uint64_t distance)
{
	return ranges_up_to(&code->instructions, distance) - 1;
}

static void link_jumps(struct disassembly *code)
{
	vec_foreach(jump, &code->instructions) {
		uint64_t distance = jump->target - code->extent.start;

		if (jump->flow < FLOW_BRANCH || !jump->target || distance >= code->extent.size)
			continue;
		size_t index = disassembly_find(code, distance);

		jump->jumps_to = (uint32_t)index + 1;
		code->instructions.items[index].is_target = true;
	}
}

/* A backward jump may just return from a rare case. It is a loop if its target leads to it. */
static bool leads_to(const struct disassembled *instructions, size_t head, size_t last)
{
	bool reached[LONGEST_LOOP + 1] = { true };

	if (last - head >= LONGEST_LOOP)
		return false;
	for (size_t at = head; at < last; at++) {
		size_t target = instructions[at].jumps_to - 1;

		if (!reached[at - head])
			continue;
		reached[at - head + 1] |= instructions[at].flow != FLOW_JUMP;
		if (target > at && target <= last)
			reached[target - head] = true;
	}
	return reached[last - head];
}

static void find_loops(struct disassembly *code)
{
	struct disassembled *instructions = code->instructions.items;
	auto_free bool *is_head = xcalloc(code->instructions.count, sizeof *is_head);

	/* From the end, so that each head has its longest loop. */
	for (size_t last = code->instructions.count; last-- > 0;) {
		size_t head = (size_t)instructions[last].jumps_to - 1;

		if (head > last || is_head[head] || !leads_to(instructions, head, last))
			continue;
		is_head[head] = true;
		for (size_t at = head; at <= last; at++)
			instructions[at].loops += instructions[at].loops < UINT8_MAX;
	}
}

char *disassembly_refusal(const struct dso *dso, uint64_t size)
{
	uint16_t machine = dso_tables(dso)->layout.machine;

	if (!arch.disassemble)
		return xstrdup(_("heattop was built without a disassembler for this CPU"));
	if (machine && machine != arch.elf_machine && machine != arch.compat_elf_machine)
		return xstrdup(_("it is for another kind of CPU"));
	return size > MAX_ANNOTATED ? xasprintf(_("it is longer than %zu KiB"), MAX_ANNOTATED / KIB)
				    : NULL;
}

struct disassembly *disassembly_create(const struct dso *dso, struct function_extent extent,
				       const uint8_t *bytes, enum syntax syntax)
{
	struct disassembly *code = xcopy(&(struct disassembly){ extent, syntax }, sizeof *code);

	arch.disassemble(&(struct machine_code){ bytes, extent.size, extent.start,
						 dso_tables(dso)->layout.word_size },
			 syntax, add_instruction, &(struct reading){ code, bytes });
	link_jumps(code);
	find_loops(code);
	return code;
}

void disassembly_destroy(struct disassembly *code)
{
	vec_free(&code->instructions);
	arena_deinit(&code->strings);
	free(code);
}
