#include "elf/elf_file.h"

#include "base/number.h"
#include "base/text.h"
#include "base/u64map.h"
#include "elf/compression.h"
#include "os/file.h"

#include <errno.h>
#include <limits.h>

enum {
	MAX_SEGMENTS = 1024,
	MAX_NEEDED = 1024,
	MAX_NOTES_SIZE = 64 * KIB,
};

struct decompressed_sections {
	struct u64map by_index; /* an Elf_Data, with its bytes after it */
};

/* libelf allocates for every section at once, and an extended count can claim billions. */
static bool is_plausible(const void *start, size_t size)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (size < sizeof header)
		return false;
	memcpy(&header, start, sizeof header);
	if (memcmp(start, ELFMAG, SELFMAG) != 0 || header.wide.e_ident[EI_DATA] != HOST_BYTE_ORDER)
		return false;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return (header.narrow.e_shnum || !header.narrow.e_shoff) &&
		       header.narrow.e_phnum <= MAX_SEGMENTS;
	return (header.wide.e_shnum || !header.wide.e_shoff) && header.wide.e_phnum <= MAX_SEGMENTS;
}

static bool adopt(struct elf_file *file, Elf *elf, int fd)
{
	*file = (struct elf_file){ elf, .fd = fd,
				   .decompressed = xcalloc(1, sizeof *file->decompressed) };
	if (elf && gelf_getehdr(elf, &file->header))
		return true;
	elf_file_close(file);
	return false;
}

__attribute__((constructor)) static void prepare_libelf(void)
{
	elf_version(EV_CURRENT);
}

bool elf_file_open(struct elf_file *file, int fd)
{
	Elf64_Ehdr start;
	size_t size = file_read_at(fd, &start, sizeof start, 0);

	return adopt(file, is_plausible(&start, size) ? elf_begin(fd, ELF_C_READ, NULL) : NULL, fd);
}

bool elf_file_open_memory(struct elf_file *file, char *bytes, size_t size)
{
	return adopt(file, is_plausible(bytes, size) ? elf_memory(bytes, size) : NULL, -1);
}

void elf_file_close(struct elf_file *file)
{
	if (file->decompressed) {
		u64map_foreach(slot, &file->decompressed->by_index)
			free(slot->pointer);
		u64map_deinit(&file->decompressed->by_index);
	}
	free(file->decompressed);
	elf_end(file->elf);
	*file = (struct elf_file){ 0 };
}

/* Returns how many bytes there were. */
static size_t read_bytes(const struct elf_file *file, void *to, size_t size, uint64_t offset)
{
	size_t whole = 0;

	if (file->fd >= 0)
		return file_read_at(file->fd, to, size, offset);
	const char *bytes = elf_rawfile(file->elf, &whole);
	struct cursor in = cursor_from(cursor_over(bytes, whole), offset);

	size = MIN(size, in.left);
	cursor_copy(&in, to, size);
	return size;
}

static bool describe(const struct elf_file *file, Elf_Scn *handle, struct elf_section *section)
{
	struct elf_section names = { elf_getscn(file->elf, file->header.e_shstrndx), .name = "",
				     .file = file };

	section->handle = handle;
	section->name = NULL;
	section->file = file;
	if (!handle || !gelf_getshdr(handle, &section->header))
		return false;
	if (names.handle && gelf_getshdr(names.handle, &names.header) &&
	    elf_section_size(&names) <= 16 * MIB)
		section->name =
			elf_strptr(file->elf, file->header.e_shstrndx, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	return describe(file, elf_nextscn(file->elf, section->handle), section);
}

bool elf_section_is(const struct elf_section *section, const char *name)
{
	return section->header.sh_type != SHT_NOBITS &&
	       (text_equal(section->name, name) ||
		(text_after(section->name, ".zdebug") && text_equal(section->name + 2, name + 1)));
}

bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (elf_section_is(section, name))
			return true;
	return false;
}

bool elf_file_section_of_type(const struct elf_file *file, uint32_t type,
			      struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

bool elf_file_section_at(const struct elf_file *file, size_t index, struct elf_section *section)
{
	return describe(file, elf_getscn(file->elf, index), section) &&
	       section->header.sh_type != SHT_NOBITS;
}

static bool is_compressed(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || text_after(section->name, ".zdebug");
}

static struct compression parse_compression(const struct elf_section *section, struct cursor *in)
{
	return section->header.sh_flags & SHF_COMPRESSED
		       ? compression_parse(in, elf_file_word_size(section->file))
		       : compression_parse_gnu(in);
}

uint64_t elf_section_size(const struct elf_section *section)
{
	uint8_t header[MAX_COMPRESSION_HEADER];

	if (!is_compressed(section))
		return section->header.sh_size;
	struct cursor in = cursor_over(header, read_bytes(section->file, header, sizeof header,
							  section->header.sh_offset));

	return parse_compression(section, &in).size;
}

int elf_section_copy(const struct elf_section *section, void *to, uint64_t size)
{
	const GElf_Shdr *header = &section->header;

	if (!is_compressed(section))
		return read_bytes(section->file, to, size, header->sh_offset) == size ? 0 : EINVAL;
	if (header->sh_size > MAX_SECTION_SIZE)
		return EINVAL;
	auto_free void *stored = xmalloc(header->sh_size);
	struct cursor in = cursor_over(
		stored, read_bytes(section->file, stored, header->sh_size, header->sh_offset));
	struct compression compression = parse_compression(section, &in);

	return compression.size == size ? decompress(compression, in, to) : EINVAL;
}

static Elf_Data *decompressed_bytes(const struct elf_section *section, uint64_t size)
{
	struct u64map *known = &section->file->decompressed->by_index;
	Elf_Data *data = u64map_get_pointer(known, elf_ndxscn(section->handle));

	if (!data) {
		data = xmalloc(sizeof *data + size);
		*data = (Elf_Data){ data + 1, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1 };
		if (elf_section_copy(section, data->d_buf, size) != 0)
			data->d_buf = NULL;
		u64map_set_pointer(known, elf_ndxscn(section->handle), data);
	}
	return data;
}

/* Only libelf can give the items of a table, such as symbols, their type. */
static Elf_Data *libelf_data(const struct elf_section *section)
{
	GElf_Shdr now;

	if (!gelf_getshdr(section->handle, &now) ||
	    (now.sh_flags & SHF_COMPRESSED && elf_compress(section->handle, 0, 0) < 0))
		return NULL;
	return elf_getdata(section->handle, NULL);
}

Elf_Data *elf_section_data(const struct elf_section *section)
{
	uint64_t size = elf_section_size(section);

	if (size > MAX_SECTION_SIZE || section->header.sh_size > MAX_SECTION_SIZE)
		return NULL;
	Elf_Data *data = section->header.sh_type == SHT_PROGBITS && is_compressed(section)
				 ? decompressed_bytes(section, size)
				 : libelf_data(section);

	return data && data->d_buf ? data : NULL;
}

struct cursor elf_section_bytes(const struct elf_section *section)
{
	const Elf_Data *data = elf_section_data(section);

	return data ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

static bool next_segment(const struct elf_file *file, uint32_t type, int *index, GElf_Phdr *segment)
{
	while (*index < file->header.e_phnum)
		if (gelf_getphdr(file->elf, (*index)++, segment) && segment->p_type == type)
			return true;
	return false;
}

bool elf_file_segment_of_type(const struct elf_file *file, uint32_t type, GElf_Phdr *segment)
{
	return next_segment(file, type, &(int){ 0 }, segment);
}

Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
			   Elf_Type type)
{
	GElf_Phdr segment;

	for (int index = 0; next_segment(file, PT_LOAD, &index, &segment);) {
		uint64_t into = address - segment.p_vaddr;

		if (into >= segment.p_filesz)
			continue;
		size = MIN(size, segment.p_filesz - into);
		if (size > MAX_SECTION_SIZE)
			return NULL;
		return elf_getdata_rawchunk(file->elf, (int64_t)(segment.p_offset + into), size,
					    type);
	}
	return NULL;
}

static bool find_note(Elf_Data *notes, const char *owner, uint32_t type, struct cursor *found)
{
	size_t name, content, size = strlen(owner) + 1;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &content));) {
		const char *bytes = notes->d_buf;

		/* Go counts the padding as a part of its name. */
		if (note.n_type == type && note.n_namesz >= size &&
		    memcmp(bytes + name, owner, size) == 0) {
			*found = cursor_over(bytes + content, note.n_descsz);
			return true;
		}
	}
	return false;
}

bool elf_file_note(const struct elf_file *file, const char *owner, uint32_t type,
		   struct cursor *content)
{
	struct elf_section section = { 0 };
	GElf_Phdr segment;

	/* Sections first: a debug file's segments point at nothing. */
	while (elf_file_next_section(file, &section))
		if (section.header.sh_type == SHT_NOTE &&
		    elf_section_size(&section) <= MAX_NOTES_SIZE &&
		    find_note(elf_section_data(&section), owner, type, content))
			return true;
	for (int index = 0; next_segment(file, PT_NOTE, &index, &segment);)
		if (find_note(elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
						   MIN(segment.p_filesz, MAX_NOTES_SIZE),
						   ELF_T_NHDR),
			      owner, type, content))
			return true;
	return false;
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
	struct cursor id;

	return elf_file_note(file, "GNU", NT_GNU_BUILD_ID, &id) ? build_id_of(id.at, id.left)
								: (struct build_id){ 0 };
}

void elf_layout_init(struct elf_layout *layout, const struct elf_file *file)
{
	GElf_Phdr segment;

	*layout = (struct elf_layout){ .entry = file->header.e_entry,
				       .machine = file->header.e_machine,
				       .word_size = elf_file_word_size(file) };
	for (int index = 0; next_segment(file, PT_LOAD, &index, &segment);)
		vec_push(&layout->segments, segment);
}

bool elf_layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address)
{
	vec_foreach(segment, &layout->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_layout_offset(const struct elf_layout *layout, uint64_t address, uint64_t *offset)
{
	vec_foreach(segment, &layout->segments) {
		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

static Elf_Data *dynamic_entries(const struct elf_file *file)
{
	GElf_Phdr segment;

	return elf_file_segment_of_type(file, PT_DYNAMIC, &segment) && segment.p_filesz <= MIB
		       ? elf_file_data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_DYN)
		       : NULL;
}

static bool next_dynamic_value(Elf_Data *entries, int64_t tag, int *index, uint64_t *value)
{
	GElf_Dyn entry;

	while (entries && gelf_getdyn(entries, (*index)++, &entry) && entry.d_tag != DT_NULL) {
		if (entry.d_tag == tag) {
			*value = entry.d_un.d_val;
			return true;
		}
	}
	return false;
}

uint64_t elf_dynamic_value(const struct elf_file *file, int64_t tag)
{
	uint64_t value = 0;

	next_dynamic_value(dynamic_entries(file), tag, &(int){ 0 }, &value);
	return value;
}

void elf_needed_libraries(const struct elf_file *file, string_vec *names)
{
	Elf_Data *entries = dynamic_entries(file);
	uint64_t strings = elf_dynamic_value(file, DT_STRTAB), offset;

	/* Each name is read by itself, because the table also has those of all the symbols. */
	for (int index = 0, count = 0;
	     count < MAX_NEEDED && next_dynamic_value(entries, DT_NEEDED, &index, &offset);
	     count++) {
		const Elf_Data *name =
			elf_file_data_at(file, strings + offset, PATH_MAX, ELF_T_BYTE);

		if (name)
			vec_push(names, xstrndup(name->d_buf, name->d_size));
	}
}
