#include "runtime/v8/code.h"

#include "base/number.h"

enum {
	LARGEST_CODE = 4 * MIB,
	HEADER_ALIGNMENT = 16,
	SCAN_SIZE = 4 * KIB,

	KIND_MASK = 0xf,
	KIND_BUILTIN = 2,
	KIND_REGEXP = 3,
	STREAM_CODE = V8_WORD,
	STREAM_RELOCATIONS = 2 * V8_WORD, /* in the versions that have Maglev */
	CODE_POINTERS = 5,
};

bool v8_code_page(struct v8_objects *objects, uint64_t address, struct v8_page *page)
{
	for (uint64_t back = 0; back <= MIN(address, LARGEST_CODE); back += V8_PAGE_SIZE)
		if (v8_page_read(objects, address - back, page))
			return true;
	return false;
}

/* Machine code holds no pointer to the map of code, so the first word that is one is a header. */
uint64_t v8_code_before(struct v8_objects *objects, const struct v8_page *page, uint64_t address)
{
	uint64_t words[SCAN_SIZE / V8_WORD], first = roundup(page->first_object, HEADER_ALIGNMENT);
	uint64_t end = address - address % HEADER_ALIGNMENT;

	if (address / V8_PAGE_SIZE != first / V8_PAGE_SIZE)
		end = MIN(end, first + SCAN_SIZE);
	for (size_t size; end > first; end -= size) {
		size = MIN(end - first, sizeof words);
		if (!memory_read(objects->memory, end - size, words, size))
			return 0;
		for (size_t at = size; at > 0;) {
			at -= HEADER_ALIGNMENT;
			if (v8_type_of_map(objects, words[at / V8_WORD]) ==
			    objects->layout->types.instructions)
				return end - size + at + 1;
		}
	}
	return 0;
}

/* Later versions keep the description of the instructions in an object of its own. */
static uint64_t description_of(struct v8_objects *objects, uint64_t instructions)
{
	const struct v8_layout *layout = objects->layout;

	if (layout->types.instructions == layout->types.code)
		return instructions;
	uint64_t code = v8_field(objects, instructions, STREAM_CODE);

	for (int i = 1; i <= CODE_POINTERS && v8_has_type(objects, code, layout->types.code); i++)
		if (v8_field(objects, code, i * V8_WORD) == instructions)
			return code;
	return 0;
}

static enum v8_code_kind kind_of(const struct v8_layout *layout, uint32_t flags)
{
	int kind = (int)(flags & KIND_MASK), tier = kind - layout->code.baseline_kind;

	if (tier >= 0 && tier <= V8_CODE_TURBOFAN - V8_CODE_BASELINE)
		return V8_CODE_BASELINE + tier;
	if (kind == KIND_REGEXP)
		return V8_CODE_REGEXP;
	return kind == KIND_BUILTIN ? V8_CODE_BUILTIN : V8_CODE_WRAPPER;
}

static void read_unoptimised(const struct v8_code_source *source, uint64_t code,
			     struct v8_code_head *head)
{
	struct v8_objects *objects = source->objects;

	head->shared = v8_find_owner(source->functions->heaps, source->heap, code, &source->clues);
	/* V8 makes this table only when it needs it, as for a stack trace. */
	head->positions = v8_field(objects, head->bytecode, objects->layout->bytecode.positions);
	head->identity = v8_length(objects, head->positions);
}

static void read_optimised(struct v8_objects *objects, struct v8_code_head *head)
{
	head->shared = v8_deopt_element(objects, head, V8_DEOPT_SHARED);
	/* Later versions wrap it. */
	if (!v8_has_type(objects, head->shared, objects->layout->types.shared))
		head->shared = v8_field(objects, head->shared, V8_WORD);
	head->identity = v8_deopt_element(objects, head, V8_DEOPT_ID);
}

static bool read_machine_code(const struct v8_code_source *source, uint64_t instructions,
			      struct v8_code_head *head)
{
	struct v8_objects *objects = source->objects;
	const struct v8_layout *layout = objects->layout;
	uint64_t code = description_of(objects, instructions);

	if (!code)
		return false;
	uint64_t data = v8_field(objects, code, layout->code.data);
	uint64_t table = v8_field(objects, code, layout->code.positions);

	head->kind =
		kind_of(layout, memory_u32(objects->memory, v8_address(code, layout->code.flags)));
	head->start = v8_address(instructions, layout->code.header_size);
	head->size = memory_u32(objects->memory, v8_address(code, layout->code.size));
	if (head->kind == V8_CODE_BASELINE) {
		head->bytecode = v8_bytecode_in(objects, data);
		head->baseline_table = table;
		read_unoptimised(source, code, head);
	} else if (head->kind <= V8_CODE_TURBOFAN) {
		head->deopt_data = data;
		head->positions = table;
		head->relocations = v8_field(objects, instructions, STREAM_RELOCATIONS);
		read_optimised(objects, head);
	}
	return true;
}

bool v8_code_read_head(const struct v8_code_source *source, uint64_t object,
		       struct v8_code_head *head)
{
	struct v8_objects *objects = source->objects;
	int type = v8_type(objects, object);

	*head = (struct v8_code_head){ V8_CODE_BYTECODE };
	if (type == objects->layout->types.bytecode) {
		head->start = head->bytecode = object;
		head->size = v8_length(objects, object);
		read_unoptimised(source, object, head);
	} else if (type != objects->layout->types.instructions ||
		   !read_machine_code(source, object, head)) {
		return false;
	}
	if (head->kind <= V8_CODE_TURBOFAN) {
		head->function = v8_function_of(source->functions, source->heap, head->shared);
		if (!head->function)
			return false;
		head->identity = hash_mix(head->function->key, head->identity);
	}
	head->identity = hash_mix(hash_mix(head->identity, head->kind), head->size);
	return head->size && head->size <= LARGEST_CODE;
}
