#include "elf/relocations.h"

struct copy {
	uint8_t *bytes;
	uint64_t address, size;
};

static void store_word(uint8_t *at, uint64_t value, size_t size)
{
	memcpy(at, size == 4 ? (void *)&(uint32_t){ (uint32_t)value } : &value, size);
}

/* In data, each relocation makes a pointer: its addend, plus its symbol's address if it has one. */
static void apply(const struct elf_file *file, const struct elf_section *section, struct copy copy)
{
	Elf_Data *relocations = elf_section_data(section), *symbols = NULL;
	size_t word_size = elf_file_word_size(file);
	struct elf_section linked;
	GElf_Rela relocation;

	if (elf_file_section_at(file, section->header.sh_link, &linked))
		symbols = elf_section_data(&linked);
	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t into = relocation.r_offset - copy.address;
		GElf_Sym symbol = { 0 };

		if (into >= copy.size || copy.size - into < word_size)
			continue;
		gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
		store_word(copy.bytes + into, symbol.st_value + (uint64_t)relocation.r_addend,
			   word_size);
	}
}

void *elf_copy_relocated(const struct elf_file *file, uint64_t address, uint64_t size)
{
	const Elf_Data *data = size ? elf_file_data_at(file, address, size, ELF_T_BYTE) : NULL;

	if (!data || data->d_size != size)
		return NULL;
	struct copy copy = { xcopy(data->d_buf, size), address, size };

	/* The other kinds, REL and RELR, leave the addend in place. */
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC)
			apply(file, &section, copy);
	return copy.bytes;
}
