#include "elf/go_module.h"

#include "base/number.h"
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

enum {
	NOTE_GO_BUILD_ID = 4,
	MOST_SEGMENTS = 8, /* that are searched */
};

/* A range of addresses that is searched. */
struct area {
	uint64_t address, size;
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

static bool find_header(const struct elf_file *file, struct area area, struct go_module *module)
{
	const Elf_Data *data = elf_file_data_at(file, area.address, area.size, ELF_T_BYTE);

	module->address = area.address;
	for (struct cursor at = data ? cursor_over(data->d_buf, data->d_size)
				     : cursor_over(NULL, 0);
	     at.left; cursor_take(&at, 4), module->address += 4)
		if (parse_header(at, module))
			return true;
	return false;
}

static bool find_module_data(const struct elf_file *file, struct area area,
			     struct go_module *module)
{
	auto_free void *data = elf_copy_relocated(file, area.address, area.size);

	for (struct cursor at = cursor_over(data, area.size); at.left;
	     cursor_take(&at, module->word_size))
		if (parse_module_data(at, module))
			return true;
	return false;
}

static bool find_section(const struct elf_file *file, const char *name, struct area *area)
{
	struct elf_section section;

	if (!elf_file_section(file, name, &section))
		return false;
	*area = (struct area){ section.header.sh_addr, section.header.sh_size };
	return true;
}

/* An external linker merges the table's section into another. Go 1.26 gave moduledata its own. */
static bool search_sections(const struct elf_file *file, struct go_module *module)
{
	struct area table, data;

	return (find_section(file, ".go.module", &data) ||
		find_section(file, ".noptrdata", &data)) &&
	       (find_section(file, ".gopclntab", &table) ||
		find_section(file, ".data.rel.ro.gopclntab", &table) ||
		find_section(file, ".data.rel.ro", &table)) &&
	       find_header(file, table, module) && find_module_data(file, data, module);
}

static struct area area_of(const GElf_Phdr *segment)
{
	return (struct area){ segment->p_vaddr, segment->p_filesz };
}

/* It goes backwards, as the code comes first and seldom shares a segment with either. */
static bool search_segments(const struct elf_file *file, struct go_module *module)
{
	bool has_header = false, has_data = false;
	struct elf_layout layout;

	elf_layout_init(&layout, file);
	size_t count = MIN(layout.segments.count, MOST_SEGMENTS);

	for (size_t i = count; i-- && !has_header;)
		has_header = find_header(file, area_of(&layout.segments.items[i]), module);
	for (size_t i = count; i-- && has_header && !has_data;)
		has_data = find_module_data(file, area_of(&layout.segments.items[i]), module);
	vec_free(&layout.segments);
	return has_data;
}

bool go_module_find(const struct elf_file *file, struct go_module *module)
{
	struct cursor id;

	*module = (struct go_module){ 0 };
	/* Some tools remove the section headers, and llvm-strip may garble their names. */
	return search_sections(file, module) ||
	       (elf_file_note(file, "Go", NOTE_GO_BUILD_ID, &id) && search_segments(file, module));
}
