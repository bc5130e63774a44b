#include "elf/cfi.h"

#include "base/ranges.h"

#include <sys/mman.h>

/* .debug_frame has no load address, so libunwind is given this one, far from any stack. */
#define DEBUG_FRAME_ADDRESS UINT64_C(0x4000000000000000)

struct table {
	Dwarf_CFI *rows;
	struct frame_section section;
	frame_entry_vec entries;
	bool listed;
};

struct cfi {
	GElf_Ehdr header;
	struct elf_file file, debug_file;
	Dwarf *debug;
	uint8_t *converted; /* .debug_frame in the form of .eh_frame */
	struct table eh_frame, debug_frame;
};

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;

	if (!data)
		return false;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = 1;
	return gelf_update_shdr(section, &header);
}

static bool write_lone_section(int fd, const GElf_Ehdr *like, const struct frame_section *section)
{
	static const char names[] = "\0.shstrtab\0.eh_frame\0.debug_frame";
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	GElf_Ehdr header = { .e_type = ET_DYN,
			     .e_machine = like->e_machine,
			     .e_version = EV_CURRENT,
			     .e_shstrndx = 1 };
	GElf_Shdr frames = { .sh_name = section->is_eh_frame ? 11 : 21,
			     .sh_type = SHT_PROGBITS,
			     .sh_addr = section->address };

	memcpy(header.e_ident, like->e_ident, EI_NIDENT);
	bool written = elf && gelf_newehdr(elf, like->e_ident[EI_CLASS]) &&
		       gelf_update_ehdr(elf, &header) &&
		       add_section(elf, (GElf_Shdr){ .sh_name = 1, .sh_type = SHT_STRTAB }, names,
				   sizeof names) &&
		       add_section(elf, frames, section->bytes, section->size) &&
		       elf_update(elf, ELF_C_WRITE) > 0;

	elf_end(elf);
	return written;
}

/*
 * Makes a file that has nothing but the section, and returns its descriptor or -1. libdw would
 * load all of the DWARF for a .debug_frame, and the whole file for an .eh_frame without a name.
 */
static int file_with_only(const struct frame_section *section, const GElf_Ehdr *like)
{
	auto_close int fd = memfd_create("frames", MFD_CLOEXEC);

	return fd >= 0 && write_lone_section(fd, like, section) ? take_fd(&fd) : -1;
}

void cfi_add_debug_frame(struct cfi *cfi, const struct frame_section *section)
{
	if (cfi->debug_file.elf || !section->size)
		return;
	auto_close int fd = file_with_only(section, &cfi->header);

	if (!elf_file_open(&cfi->debug_file, fd))
		return;
	cfi->debug = dwarf_begin_elf(cfi->debug_file.elf, DWARF_C_READ, NULL);
	if (cfi->debug && frame_section_find_debug(&cfi->debug_file, &cfi->debug_frame.section))
		cfi->debug_frame.rows = dwarf_getcfi(cfi->debug);
	elf_cntl(cfi->debug_file.elf, ELF_C_FDDONE);
}

static void load_eh_frame(struct cfi *cfi, int fd)
{
	struct elf_section section;

	if (!elf_file_open(&cfi->file, fd))
		return;
	if (elf_file_section(&cfi->file, ".eh_frame", &section) &&
	    frame_section_find_eh(&cfi->file, &cfi->eh_frame.section) &&
	    (!elf_file_section(&cfi->file, ".eh_frame_hdr", &section) ||
	     elf_section_data(&section)))
		cfi->eh_frame.rows = dwarf_getcfi_elf(cfi->file.elf);
	elf_cntl(cfi->file.elf, ELF_C_FDDONE);
}

struct cfi *cfi_load(int fd)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct frame_section frames;
	struct elf_section named;

	if (!elf_file_open(&file, fd))
		return NULL;
	struct cfi *cfi = xcalloc(1, sizeof *cfi);
	auto_close int isolated = !elf_file_section(&file, ".eh_frame", &named) &&
						  frame_section_find_eh(&file, &frames)
					  ? file_with_only(&frames, &file.header)
					  : -1;

	cfi->header = file.header;
	load_eh_frame(cfi, isolated >= 0 ? isolated : fd);
	if (frame_section_find_debug(&file, &frames))
		cfi_add_debug_frame(cfi, &frames);
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame.rows);
	dwarf_end(cfi->debug);
	elf_file_close(&cfi->file);
	elf_file_close(&cfi->debug_file);
	vec_free(&cfi->eh_frame.entries);
	vec_free(&cfi->debug_frame.entries);
	free(cfi->converted);
	free(cfi);
}

/* libdw's index and what it has parsed take about half as much again as a section. */
size_t cfi_bytes(const struct cfi *cfi)
{
	return cfi ? (cfi->eh_frame.section.size + cfi->debug_frame.section.size) / 2 * 3 : 0;
}

Dwarf_Frame *cfi_row(struct cfi *cfi, uint64_t address)
{
	Dwarf_CFI *tables[] = { cfi->eh_frame.rows, cfi->debug_frame.rows };
	Dwarf_Frame *row;

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		if (tables[i] && dwarf_cfi_addrframe(tables[i], address, &row) == 0)
			return row;
	return NULL;
}

/* The two forms differ in the word after an entry's length: a CIE's mark, or where its CIE is. */
static void convert_debug_frame(struct cfi *cfi)
{
	struct frame_section *section = &cfi->debug_frame.section;

	cfi->converted = xcopy(section->bytes, section->size);
	vec_foreach(entry, &cfi->debug_frame.entries) {
		uint32_t back_to_cie = entry->offset + 4 - entry->cie_offset;

		memset(cfi->converted + entry->cie_offset + 4, 0, 4);
		memcpy(cfi->converted + entry->offset + 4, &back_to_cie, 4);
	}
	*section =
		(struct frame_section){ cfi->converted, section->size, DEBUG_FRAME_ADDRESS, true };
}

const struct frame_entry *cfi_entry(struct cfi *cfi, uint64_t address,
				    struct frame_section *section)
{
	struct table *tables[] = { &cfi->eh_frame, &cfi->debug_frame };

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		struct table *table = tables[i];

		if (table->rows && !table->listed) {
			table->listed = true;
			frame_section_list(&table->section, cfi->header.e_ident, &table->entries);
			if (!table->section.is_eh_frame)
				convert_debug_frame(cfi);
		}
		size_t count = ranges_up_to(&table->entries, address);
		const struct frame_entry *entry = count ? &table->entries.items[count - 1] : NULL;

		if (entry && address - entry->start < entry->size) {
			*section = table->section;
			return entry;
		}
	}
	return NULL;
}
