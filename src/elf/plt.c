#include "elf/plt.h"

#include "arch/arch.h"
#include "base/number.h"
#include "base/text.h"
#include "base/u64map.h"
#include "elf/symbol_list.h"

enum {
	STUB_ALIGNMENT = 8
};

struct stub {
	uint64_t start, size;
};

struct plt {
	const struct elf_file *file;
	const struct symtab *functions;
	struct symbol_list imports;
	VEC(struct stub) stubs;
	struct u64map stub_of_slot; /* its index, plus one */
};

static void find_stubs(struct plt *plt, const struct elf_section *section, uint64_t got)
{
	struct cursor code = elf_section_bytes(section);

	for (size_t at = 0; at < code.left; at += STUB_ALIGNMENT) {
		uint64_t start = section->header.sh_addr + at, left = code.left - at;
		uint64_t slot = arch.plt_slot(code.at + at, left, start, got,
					      elf_file_word_size(plt->file));

		if (!slot)
			continue;
		struct stub *last = plt->stubs.count ? &vec_last(&plt->stubs) : NULL;

		if (last)
			last->size = MIN(last->size, start - last->start);
		vec_push(&plt->stubs, { start, MIN(left, arch.longest_plt_stub) });
		u64map_set(&plt->stub_of_slot, slot, plt->stubs.count);
	}
}

static bool read_relocation(const struct plt *plt, Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	if (!GELF_R_SYM(plain.r_info) && u64map_get(&plt->stub_of_slot, plain.r_offset)) {
		const Elf_Data *slot = elf_file_data_at(plt->file, plain.r_offset, 4, ELF_T_BYTE);
		struct cursor addend =
			cursor_over(slot ? slot->d_buf : NULL, slot ? slot->d_size : 0);

		relocation->r_addend = cursor_u32(&addend);
	}
	return true;
}

static const char *target_name(const struct plt *plt, const GElf_Rela *relocation)
{
	uint32_t irelative =
		elf_file_word_size(plt->file) == 4 ? arch.irelative_32 : arch.irelative_64;
	GElf_Sym import;

	if (GELF_R_TYPE(relocation->r_info) != irelative)
		return symbol_list_get(&plt->imports, (int)GELF_R_SYM(relocation->r_info), &import);
	const struct symbol *resolver = symtab_find(plt->functions, (uint64_t)relocation->r_addend);

	return resolver && resolver->start == (uint64_t)relocation->r_addend
		       ? symtab_name(plt->functions, resolver)
		       : NULL;
}

static void name_stubs(const struct plt *plt, Elf_Data *relocations, struct symtab *table)
{
	GElf_Rela relocation;

	for (int i = 0; relocations && read_relocation(plt, relocations, i, &relocation); i++) {
		uint64_t found = u64map_get(&plt->stub_of_slot, relocation.r_offset);
		const char *target = found ? target_name(plt, &relocation) : NULL;

		if (!target || !*target)
			continue;
		auto_free char *name = xasprintf("%s" PLT_SUFFIX, target);
		struct stub stub = plt->stubs.items[found - 1];

		symtab_add(table, stub.start, stub.size, name, strlen(name), STANDING_LOCAL);
	}
}

void plt_add_stubs(const struct elf_file *file, const struct symtab *functions,
		   struct symtab *stubs)
{
	struct plt plt = { .file = file, .functions = functions };
	uint64_t got = elf_dynamic_value(file, DT_PLTGOT);

	if (!arch.plt_slot)
		return;
	symbol_list_open(&plt.imports, file, SHT_DYNSYM);
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (text_after(section.name, ".plt") || text_equal(section.name, ".iplt"))
			find_stubs(&plt, &section, got);
	for (struct elf_section section = { 0 };
	     plt.stubs.count && elf_file_next_section(file, &section);)
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags & SHF_ALLOC)
			name_stubs(&plt, elf_section_data(&section), stubs);
	vec_free(&plt.stubs);
	u64map_deinit(&plt.stub_of_slot);
}
