/*
 * An untrusted ELF file. It is read rather than mapped, so that truncating it raises no signal, and
 * so that it keeps no mount busy once its descriptor is closed.
 *
 * This folder parses ELF files. elf_symbols.h builds a table of functions (symtab.h) from the
 * file's own symbols (symbol_list.h), its PLT stubs (plt.h) and its unwind entries
 * (frame_section.h). cfi.h holds the call frame information for the unwinder, go_table.h reads Go's
 * own tables, and demangle.h makes names readable. code_extent.h finds the end of a symbol without
 * a size, and identities.h the function that a symbol stands for. Reading a file may block, so jobs
 * do it.
 */
#pragma once

#include "base/cursor.h"
#include "record/record.h"

#include <endian.h>
#include <gelf.h>

#define MAX_SECTION_SIZE (1024 * MIB)
#define HOST_BYTE_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	int fd; /* -1 if it is in memory */
	struct decompressed_sections *decompressed;
};

/* Both borrow their input. Closing a file that failed to open is allowed but not needed. */
bool elf_file_open(struct elf_file *file, int fd);
bool elf_file_open_memory(struct elf_file *file, char *bytes, size_t size);
void elf_file_close(struct elf_file *file);

static inline uint8_t elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
	const struct elf_file *file;
};

/* Steps to the next section; start from all zeros. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

/* Whether it has that name and contents in the file. A .zdebug section goes by its .debug name. */
bool elf_section_is(const struct elf_section *section, const char *name);

/* These find only sections that have contents in the file. */
bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section);
bool elf_file_section_of_type(const struct elf_file *file, uint32_t type,
			      struct elf_section *section);
bool elf_file_section_at(const struct elf_file *file, size_t index, struct elf_section *section);

/* The size once decompressed. */
uint64_t elf_section_size(const struct elf_section *section);

/*
 * Decompresses it into a place of that size. Returns an errno: ENOTSUP if it needs zstd and heattop
 * is built without that.
 */
int elf_section_copy(const struct elf_section *section, void *to, uint64_t size);

/* Decompressed, and valid until the file is closed. NULL if it is damaged or past the limit. */
Elf_Data *elf_section_data(const struct elf_section *section);
struct cursor elf_section_bytes(const struct elf_section *section);

bool elf_file_segment_of_type(const struct elf_file *file, uint32_t type, GElf_Phdr *segment);

/* Up to `size` bytes that are loaded at `address`, as items of `type`; or NULL. */
Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
			   Elf_Type type);

/* The value of an entry in the dynamic segment, or 0. */
uint64_t elf_dynamic_value(const struct elf_file *file, int64_t tag);

/* Appends the DT_NEEDED names: the libraries that the dynamic linker loads along with the file. */
void elf_needed_libraries(const struct elf_file *file, string_vec *names);

/* Finds the first such note. Its content is valid until the file is closed. */
bool elf_file_note(const struct elf_file *file, const char *owner, uint32_t type,
		   struct cursor *content);

struct build_id elf_file_build_id(const struct elf_file *file);

/* Where the file's bytes go in memory. */
struct elf_layout {
	VEC(GElf_Phdr) segments;
	uint64_t entry;
	uint16_t machine;
	uint8_t word_size;
};

void elf_layout_init(struct elf_layout *layout, const struct elf_file *file);
bool elf_layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address);

bool elf_layout_offset(const struct elf_layout *layout, uint64_t address, uint64_t *offset);
