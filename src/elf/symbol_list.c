#include "elf/symbol_list.h"

/* Nothing gives the table's size, but every linker ends it where one of these begins. */
static bool open_through_segment(struct symbol_list *list, const struct elf_file *file)
{
	static const int64_t followers[] = { DT_STRTAB, DT_VERSYM, DT_GNU_HASH, DT_HASH };
	uint64_t start = elf_dynamic_value(file, DT_SYMTAB), end = UINT64_MAX;

	for (size_t i = 0; i < COUNT_OF(followers); i++) {
		uint64_t address = elf_dynamic_value(file, followers[i]);

		if (address > start && address < end)
			end = address;
	}
	if (!start || end == UINT64_MAX)
		return false;
	const Elf_Data *strings = elf_file_data_at(file, elf_dynamic_value(file, DT_STRTAB),
						   elf_dynamic_value(file, DT_STRSZ), ELF_T_BYTE);

	if (strings)
		list->strings = cursor_over(strings->d_buf, strings->d_size);
	list->symbols = elf_file_data_at(file, start, end - start, ELF_T_SYM);
	return strings && list->symbols;
}

bool symbol_list_open(struct symbol_list *list, const struct elf_file *file, uint32_t type)
{
	struct elf_section symbols, strings, versions;

	*list = (struct symbol_list){ 0 };
	if (!elf_file_section_of_type(file, type, &symbols))
		return type == SHT_DYNSYM && open_through_segment(list, file);
	if (!elf_file_section_at(file, symbols.header.sh_link, &strings))
		return false;
	if (type == SHT_DYNSYM && elf_file_section_of_type(file, SHT_GNU_versym, &versions))
		list->versions = elf_section_data(&versions);
	list->strings = elf_section_bytes(&strings);
	list->symbols = elf_section_data(&symbols);
	return list->symbols && list->strings.left;
}

const char *symbol_list_get(const struct symbol_list *list, int index, GElf_Sym *symbol)
{
	if (!list->symbols || !gelf_getsym(list->symbols, index, symbol))
		return NULL;
	struct cursor name = cursor_from(list->strings, symbol->st_name);

	return cursor_string(&name);
}
