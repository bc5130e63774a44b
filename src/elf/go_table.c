#include "elf/go_table.h"

#include "base/text.h"

#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum {
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
};

struct go_table {
	void *bytes;
	size_t size;
	uint32_t magic;
	uint8_t instruction_size, field_size; /* a field is a word of the function list */
	uint64_t count, text_start;
	struct cursor names, units, files, values, functions;
};

static bool parse_header(struct go_table *table, struct cursor whole)
{
	struct cursor in = whole;
	struct cursor *parts[] = { &table->names, &table->units, &table->files, &table->values,
				   &table->functions };

	table->magic = cursor_u32(&in);
	if ((table->magic != GO_1_16 && table->magic != GO_1_18 && table->magic != GO_1_20) ||
	    cursor_u16(&in))
		return false;
	table->instruction_size = cursor_u8(&in);
	uint8_t word_size = cursor_u8(&in);

	table->field_size = table->magic == GO_1_16 ? word_size : 4;
	table->count = cursor_word(&in, word_size);
	cursor_word(&in, word_size); /* how many files */
	table->text_start = table->magic == GO_1_16 ? 0 : cursor_word(&in, word_size);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		*parts[i] = cursor_from(whole, cursor_word(&in, word_size));
	return !in.failed && (word_size == 4 || word_size == 8) && table->instruction_size &&
	       table->count && table->count < table->functions.left / 2 / table->field_size;
}

/* Finds the table by its header: an external linker merges its section into another. */
static struct cursor find_table(const struct elf_file *file, uint64_t *address)
{
	static const char *const section_names[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						     ".data.rel.ro" };
	struct elf_section section;
	struct go_table trial;

	if (!elf_file_section(file, ".go.buildinfo", &section))
		return cursor_over(NULL, 0);
	for (size_t i = 0; i < COUNT_OF(section_names); i++) {
		if (!elf_file_section(file, section_names[i], &section))
			continue;
		struct cursor at = elf_section_bytes(&section);

		for (*address = section.header.sh_addr; at.left; cursor_take(&at, 4), *address += 4)
			if (parse_header(&trial, at))
				return at;
	}
	return cursor_over(NULL, 0);
}

/* In a position-independent program, only a relocation may hold the value of a pointer. */
static uint64_t relocated_value(const struct elf_file *file, uint64_t address)
{
	GElf_Rela relocation;

	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		Elf_Data *data =
			section.header.sh_type == SHT_RELA ? elf_section_data(&section) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == address)
				return (uint64_t)relocation.r_addend;
	}
	return 0;
}

/* Go's own linker starts its code where .text does, which the entry point then confirms. */
static bool guess_text_start(struct go_table *table, const struct elf_file *file)
{
	struct elf_section text;
	struct go_function entry;

	if (!elf_file_section(file, ".text", &text))
		return false;
	table->text_start = text.header.sh_addr;
	return go_table_find(table, file->header.e_entry, &entry) &&
	       entry.start == file->header.e_entry && text_after(entry.name, "_rt0_");
}

struct go_table *go_table_load(const struct elf_file *file)
{
	uint64_t address = 0;
	struct cursor found = find_table(file, &address);

	if (!found.left)
		return NULL;
	struct go_table *table = xcalloc(1, sizeof *table);

	table->bytes = xcopy(found.at, found.left);
	table->size = found.left;
	parse_header(table, cursor_over(table->bytes, found.left));
	if (table->magic == GO_1_16 || table->text_start)
		return table;
	table->text_start =
		relocated_value(file, address + 8 + 2 * (uint64_t)elf_file_word_size(file));
	if (table->text_start || guess_text_start(table, file))
		return table;
	go_table_destroy(table);
	return NULL;
}

void go_table_destroy(struct go_table *table)
{
	if (table)
		free(table->bytes);
	free(table);
}

size_t go_table_bytes(const struct go_table *table)
{
	return table ? table->size : 0;
}

/* The function list has (start, offset of its data) pairs, and then the last function's end. */
static uint64_t function_list_field(const struct go_table *table, uint64_t field)
{
	struct cursor in = cursor_from(table->functions, field * table->field_size);

	return cursor_word(&in, table->field_size);
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t wanted = address - table->text_start, low = 0, high = table->count;

	if (wanted < function_list_field(table, 0) ||
	    wanted >= function_list_field(table, 2 * high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (function_list_field(table, 2 * middle) <= wanted)
			low = middle;
		else
			high = middle;
	}
	struct cursor in = cursor_from(table->functions, function_list_field(table, 2 * low + 1));

	function->start = table->text_start + cursor_word(&in, table->field_size);
	function->size =
		function_list_field(table, 2 * low + 2) - function_list_field(table, 2 * low);
	struct cursor name = cursor_from(table->names, cursor_u32(&in));

	function->name = cursor_string(&name);
	cursor_take(&in, 8); /* its arguments' size, and where deferred calls return */
	function->sp_table = cursor_u32(&in);
	function->file_table = cursor_u32(&in);
	function->line_table = cursor_u32(&in);
	cursor_u32(&in); /* how many more tables it has */
	function->unit = cursor_u32(&in);
	cursor_take(&in, table->magic == GO_1_20 ? 5 : 1); /* its first line, and its kind */
	uint8_t flags = cursor_u8(&in);

	function->outermost =
		flags & FLAG_TOP_FRAME || text_equal(function->name, "runtime.goexit");
	function->switches_stack = flags & FLAG_WRITES_SP;
	/* The external linker's C code lies between marker functions that have no tables. */
	return !in.failed && *function->name && function->sp_table && function->start <= address;
}

/* A table is a list of (change of value, instructions that it holds for), as varints. */
static bool look_up(const struct go_table *table, uint32_t offset, uint64_t distance,
		    int32_t *value)
{
	struct cursor in = cursor_from(table->values, offset);
	uint32_t sum = UINT32_MAX;

	for (uint64_t reached = 0; offset;) {
		uint32_t change = (uint32_t)cursor_uleb128(&in);

		if (in.failed || (!change && reached))
			break;
		sum += change & 1 ? ~(change >> 1) : change >> 1;
		reached += cursor_uleb128(&in) * table->instruction_size;
		if (distance < reached) {
			*value = (int32_t)sum;
			return *value >= 0;
		}
	}
	return false;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *size)
{
	return look_up(table, function->sp_table, address - function->start, size);
}

const char *go_source_line(const struct go_table *table, const struct go_function *function,
			   uint64_t address, int32_t *line)
{
	int32_t file;

	if (!look_up(table, function->file_table, address - function->start, &file) ||
	    !look_up(table, function->line_table, address - function->start, line))
		return NULL;
	struct cursor entry =
		cursor_from(table->units, 4 * ((uint64_t)function->unit + (uint64_t)file));
	struct cursor name = cursor_from(table->files, cursor_u32(&entry));
	const char *path = cursor_string(&name);

	return entry.failed || !*path ? NULL : path;
}
