#include "elf/frame_section.h"

#include "base/ranges.h"
#include "base/u64map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* `here` is the address of the pointer itself. */
static uint64_t read_pointer(struct cursor *in, unsigned encoding, size_t word_size, uint64_t here)
{
	uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? here : 0;

	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return base + cursor_word(in, word_size);
	case DW_EH_PE_uleb128:
		return base + cursor_uleb128(in);
	case DW_EH_PE_udata2:
		return base + cursor_u16(in);
	case DW_EH_PE_udata4:
		return base + cursor_u32(in);
	case DW_EH_PE_sdata2:
		return base + (uint64_t)(int16_t)cursor_u16(in);
	case DW_EH_PE_sdata4:
		return base + (uint64_t)(int32_t)cursor_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return base + cursor_u64(in);
	default:
		in->failed = true;
		return 0;
	}
}

static bool from_data(const Elf_Data *data, uint64_t address, bool is_eh_frame,
		      struct frame_section *section)
{
	if (data)
		*section =
			(struct frame_section){ data->d_buf, data->d_size, address, is_eh_frame };
	return data;
}

bool frame_section_find_eh(const struct elf_file *file, struct frame_section *section)
{
	struct elf_section found;
	GElf_Phdr index;

	if (elf_file_section(file, ".eh_frame", &found))
		return from_data(elf_section_data(&found), found.header.sh_addr, true, section);
	if (!elf_file_segment_of_type(file, PT_GNU_EH_FRAME, &index))
		return false;
	const Elf_Data *header = elf_file_data_at(file, index.p_vaddr, 12, ELF_T_BYTE);
	struct cursor in =
		header ? cursor_over(header->d_buf, header->d_size) : cursor_over(NULL, 0);
	uint8_t version = cursor_u8(&in), encoding = cursor_u8(&in);

	cursor_u16(&in); /* how its table is encoded */
	uint64_t address = read_pointer(&in, encoding, elf_file_word_size(file), index.p_vaddr + 4);

	return version == 1 && !in.failed &&
	       from_data(elf_file_data_at(file, address, UINT64_MAX, ELF_T_BYTE), address, true,
			 section);
}

bool frame_section_find_debug(const struct elf_file *file, struct frame_section *section)
{
	struct elf_section found;

	return elf_file_section(file, ".debug_frame", &found) &&
	       from_data(elf_section_data(&found), 0, false, section);
}

/* How the entries that share this CIE encode their addresses. */
static unsigned address_encoding(const Dwarf_CIE *cie, size_t word_size)
{
	struct cursor in = cursor_over(cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&in);
		if (*letter == 'L')
			cursor_u8(&in);
		else if (*letter == 'P')
			read_pointer(&in, cursor_u8(&in), word_size, 0);
	}
	return DW_EH_PE_absptr;
}

void frame_section_list(const struct frame_section *section, const unsigned char ident[EI_NIDENT],
			frame_entry_vec *entries)
{
	CLEANUP(u64map_deinit) struct u64map encodings = { 0 }; /* by CIE, plus one */
	Elf_Data data = { .d_buf = (void *)section->bytes, .d_size = section->size };
	size_t word_size = ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next;
	     dwarf_next_cfi(ident, &data, section->is_eh_frame, at, &next, &entry) == 0 &&
	     next > at;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			u64map_set(&encodings, at, address_encoding(&entry.cie, word_size) + 1);
			continue;
		}
		unsigned encoding = (unsigned)u64map_get(&encodings, entry.fde.CIE_pointer) - 1;
		struct cursor in =
			cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
		uint64_t here = section->address + (uint64_t)(entry.fde.start - section->bytes);
		uint64_t start = read_pointer(&in, encoding, word_size, here);
		uint64_t size = read_pointer(&in, encoding & 0x0f, word_size, 0);

		/* A function that the linker dropped is left at address 0. */
		if (!in.failed && start && size && size <= UINT32_MAX)
			vec_push(entries, { start, (uint32_t)size, (uint32_t)at,
					    (uint32_t)entry.fde.CIE_pointer });
	}
	ranges_sort(entries);
}
