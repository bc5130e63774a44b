#include "elf/go_module.h"

#include "elf/relocations.h"

/* The places of moduledata's members, in words. A slice takes three: address, length, capacity. */
enum {
	MEMBER_TABLE = 0,
	MEMBER_PARTS = 1,
	SLICE_WORDS = 3,
	MEMBER_FUNCTIONS_SIZE = MEMBER_PARTS + GO_FUNCTIONS * SLICE_WORDS + 1,
	MEMBER_CODE_START = 20,
	MEMBER_CODE_END = 21,
	MEMBER_CODE_BASE = 22,
	MEMBER_DATA_BASE_1_18 = 38,
	MEMBER_DATA_BASE_1_20 = 40,
};

static bool parse_header(struct cursor in, struct go_module *module)
{
	module->magic = cursor_u32(&in);
	if ((module->magic != GO_1_16 && module->magic != GO_1_18 && module->magic != GO_1_20) ||
	    cursor_u16(&in))
		return false;
	module->instruction_size = cursor_u8(&in);
	module->word_size = cursor_u8(&in);
	module->function_count = cursor_word(&in, module->word_size);
	cursor_word(&in, module->word_size); /* how many files */
	if (module->magic != GO_1_16)
		cursor_word(&in, module->word_size); /* the code's base, but 0 from Go 1.26 on */
	for (size_t i = 0; i < GO_PART_COUNT; i++)
		module->parts[i] = cursor_word(&in, module->word_size);
	return !in.failed && (module->word_size == 4 || module->word_size == 8) &&
	       module->instruction_size && module->function_count;
}

/* An external linker merges the table's section into another. */
static bool find_header(const struct elf_file *file, struct go_module *module)
{
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	struct elf_section section;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!elf_file_section(file, names[i], &section))
			continue;
		module->address = section.header.sh_addr;
		for (struct cursor at = elf_section_bytes(&section); at.left;
		     cursor_take(&at, 4), module->address += 4)
			if (parse_header(at, module))
				return true;
	}
	return false;
}

static uint64_t member(struct cursor data, const struct go_module *module, size_t place)
{
	cursor_take(&data, place * module->word_size);
	return cursor_word(&data, module->word_size);
}

static bool parse_module_data(struct cursor data, struct go_module *module)
{
	if (member(data, module, MEMBER_TABLE) != module->address)
		return false;
	for (size_t i = 0; i < GO_PART_COUNT; i++)
		if (member(data, module, MEMBER_PARTS + i * SLICE_WORDS) !=
		    module->address + module->parts[i])
			return false;
	module->size = module->parts[GO_FUNCTIONS] + member(data, module, MEMBER_FUNCTIONS_SIZE);
	module->code_start = member(data, module, MEMBER_CODE_START);
	module->code_end = member(data, module, MEMBER_CODE_END);
	if (module->magic == GO_1_16)
		return true;
	module->code_base = member(data, module, MEMBER_CODE_BASE);
	module->data_base =
		member(data, module,
		       module->magic == GO_1_18 ? MEMBER_DATA_BASE_1_18 : MEMBER_DATA_BASE_1_20);
	return true;
}

bool go_module_find(const struct elf_file *file, struct go_module *module)
{
	struct elf_section section;

	*module = (struct go_module){ 0 };
	/* Go 1.26 gave moduledata a section of its own. */
	if ((!elf_file_section(file, ".go.module", &section) &&
	     !elf_file_section(file, ".noptrdata", &section)) ||
	    !find_header(file, module))
		return false;
	auto_free void *data =
		elf_copy_relocated(file, section.header.sh_addr, section.header.sh_size);

	for (struct cursor at = cursor_over(data, section.header.sh_size); at.left;
	     cursor_take(&at, module->word_size))
		if (parse_module_data(at, module))
			return true;
	return false;
}
