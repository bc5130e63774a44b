#include "debuginfo/dwarf_sections.h"

#include "base/number.h"

#include <dwarf.h>
#include <errno.h>

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = ".debug_info",         [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_STR] = ".debug_str",           [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_ADDR] = ".debug_addr",         [DEBUG_LINE] = ".debug_line",
	[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_TYPES] = ".debug_types",
};

typedef char section_name[24];

/* An ELF file, but for its sections' contents. The first two sections are null and the names. */
struct view_header {
	Elf64_Ehdr file;
	Elf64_Shdr sections[2 + DEBUG_SECTION_COUNT];
	section_name names[1 + DEBUG_SECTION_COUNT];
};

static void name_section(const struct dwarf_sections *sections, size_t kind, section_name name)
{
	snprintf(name, sizeof(section_name), "%s%s", section_names[kind],
		 sections->is_split ? ".dwo" : "");
}

struct piece {
	struct elf_section section;
	size_t kind;
	uint64_t size;
};

typedef VEC(struct piece) piece_vec;

/* In the order of their kinds. An object file may have several of one kind, which are joined. */
static void list_pieces(const struct dwarf_sections *sections, const struct elf_file *file,
			piece_vec *pieces)
{
	size_t kinds = sections->is_split ? DEBUG_RANGES : DEBUG_SECTION_COUNT;
	section_name name;

	for (size_t kind = 0; kind < kinds; kind++) {
		name_section(sections, kind, name);
		for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
			if (elf_section_is(&section, name))
				vec_push(pieces, { section, kind, elf_section_size(&section) });
	}
}

static int read_pieces(struct dwarf_sections *sections, const piece_vec *pieces, size_t limit)
{
	uint64_t headers_size = sections->views_left * sizeof(struct view_header);
	uint64_t size = headers_size + 1; /* a last zero ends any string */

	vec_foreach(piece, pieces)
		size += MIN(piece->size, limit);
	if (size > limit)
		return EFBIG;
	sections->size = size;
	sections->memory = xcalloc(1, size);
	uint8_t *at = sections->memory + headers_size;

	vec_foreach(piece, pieces) {
		struct cursor *part = &sections->parts.of[piece->kind];
		int problem = elf_section_copy(&piece->section, at, piece->size);

		if (problem)
			return problem;
		*part = cursor_over(at - part->left, part->left + piece->size);
		at += piece->size;
	}
	return 0;
}

/* Steps over the attributes of one abbreviation. */
static bool has_attribute(struct cursor *in, uint64_t wanted)
{
	bool found = false;

	for (;;) {
		uint64_t name = cursor_uleb128(in), form = cursor_uleb128(in);

		if (!name && !form)
			return found;
		if (form == DW_FORM_implicit_const)
			cursor_uleb128(in);
		found |= name == wanted;
	}
}

/*
 * libdw takes a skeleton of DWARF 4 for a split unit if it has children, and then finds no lines.
 * With -fsplit-dwarf-inlining, clang gives it copies of some entries, so these are hidden.
 */
static void hide_children_of_skeletons(struct dwarf_sections *sections)
{
	for (struct cursor in = sections->parts.of[DEBUG_ABBREV]; in.left;) {
		if (!cursor_uleb128(&in)) /* its code, or the end of a unit's table */
			continue;
		cursor_uleb128(&in); /* its tag */
		uint8_t *has_children = (uint8_t *)cursor_take(&in, 1);

		if (has_children && has_attribute(&in, DW_AT_GNU_dwo_name))
			*has_children = DW_CHILDREN_no;
	}
}

int dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file, size_t limit)
{
	piece_vec pieces = { 0 };

	list_pieces(sections, file, &pieces);
	int problem = read_pieces(sections, &pieces, limit);

	vec_free(&pieces);
	if (!problem && sections->parts.of[DEBUG_ADDR].left)
		hide_children_of_skeletons(sections);
	return problem;
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
	free(sections->memory);
}

Dwarf *dwarf_view_open(struct dwarf_sections *sections, const struct dwarf_parts *parts)
{
	if (!sections->views_left)
		return NULL;
	struct view_header *header =
		(struct view_header *)sections->memory + --sections->views_left;
	const uint8_t *start = (uint8_t *)header;

	header->file = (Elf64_Ehdr){
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, HOST_BYTE_ORDER, EV_CURRENT },
		.e_type = ET_DYN,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct view_header, sections),
		.e_ehsize = sizeof header->file,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 2,
		.e_shstrndx = 1,
	};
	header->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					    .sh_offset = offsetof(struct view_header, names),
					    .sh_size = sizeof header->names };
	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
		if (!parts->of[kind].left)
			continue;
		name_section(sections, kind, header->names[kind + 1]);
		header->sections[header->file.e_shnum++] =
			(Elf64_Shdr){ .sh_name = (uint32_t)((kind + 1) * sizeof(section_name)),
				      .sh_type = SHT_PROGBITS,
				      .sh_offset = (uint64_t)(parts->of[kind].at - start),
				      .sh_size = parts->of[kind].left };
	}
	Elf *elf = elf_memory((char *)header, sections->size - (size_t)(start - sections->memory));
	Dwarf *view = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (!view)
		elf_end(elf);
	return view;
}

void dwarf_view_close(Dwarf *view)
{
	Elf *elf = dwarf_getelf(view);

	dwarf_end(view);
	elf_end(elf);
}
