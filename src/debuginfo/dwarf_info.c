#include "debuginfo/dwarf_info.h"

#include "base/ranges.h"
#include "base/text.h"
#include "base/u64map.h"
#include "debuginfo/dwarf_names.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	MAX_NESTING = 128
};

struct die_range {
	uint64_t start, end;
	Dwarf_Off die;
	size_t unit;
};

typedef VEC(struct die_range) die_range_vec;

struct unit {
	die_range_vec functions;
	bool indexed;
};

struct dwarf_file {
	struct elf_file file;
	Dwarf *dwarf;
	uint64_t size; /* of its sections */
};

/* libdw's own search needs .debug_aranges, which clang omits, and skips functions in namespaces. */
struct dwarf_info {
	struct dwarf_file own, shared;
	die_range_vec unit_ranges;
	VEC(struct unit) units;
	struct u64map scopes; /* by a DIE's offset: a die_range_vec of the scopes just inside it */
};

bool dwarf_info_present(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_section(file, ".debug_info", &section) ||
	       elf_file_section(file, ".zdebug_info", &section);
}

static bool open_dwarf(struct dwarf_file *opened, int fd)
{

	if (!elf_file_open(&opened->file, fd))
		return false;
	for (struct elf_section section = { 0 }; elf_file_next_section(&opened->file, &section);)
		if (strstr(section.name, "debug"))
			opened->size += MIN(elf_section_size(&section), MAX_DWARF_SIZE + 1);
	if (opened->size <= MAX_DWARF_SIZE)
		opened->dwarf = dwarf_begin_elf(opened->file.elf, DWARF_C_READ, NULL);
	elf_cntl(opened->file.elf, ELF_C_FDDONE);
	return opened->dwarf;
}

static void add_ranges(die_range_vec *ranges, Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end) /* what the linker dropped is left at 0 */
			vec_push(ranges, { start, end, dwarf_dieoffset(die), unit });
}

static void index_units(struct dwarf_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf_get_units(info->own.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		add_ranges(&info->unit_ranges, &die, info->units.count);
		vec_push(&info->units, { 0 });
	}
	vec_sort(&info->unit_ranges, compare_starts);
}

struct dwarf_info *dwarf_info_load(int fd, int shared)
{
	struct dwarf_info *info = xcalloc(1, sizeof *info);
	struct elf_section link;

	/* Left without its dwz file, libdw would open whatever the link names, unchecked. */
	if (!open_dwarf(&info->own, fd) ||
	    (elf_file_section(&info->own.file, ".gnu_debugaltlink", &link) &&
	     !open_dwarf(&info->shared, shared))) {
		dwarf_info_destroy(info);
		return NULL;
	}
	if (info->shared.dwarf)
		dwarf_setalt(info->own.dwarf, info->shared.dwarf);
	index_units(info);
	return info;
}

void dwarf_info_destroy(struct dwarf_info *info)
{
	if (!info)
		return;
	vec_foreach(unit, &info->units)
		vec_free(&unit->functions);
	u64map_foreach(slot, &info->scopes) {
		vec_free((die_range_vec *)slot->pointer);
		free(slot->pointer);
	}
	u64map_deinit(&info->scopes);
	vec_free(&info->units);
	vec_free(&info->unit_ranges);
	dwarf_end(info->own.dwarf);
	dwarf_end(info->shared.dwarf);
	elf_file_close(&info->own.file);
	elf_file_close(&info->shared.file);
	free(info);
}

size_t dwarf_info_bytes(const struct dwarf_info *info)
{
	return info ? info->own.size + info->shared.size : 0;
}

static void index_functions(die_range_vec *functions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_ranges(functions, &die, 0);
			__attribute__((fallthrough)); /* it may hold lambdas and local classes */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_lexical_block:
			index_functions(functions, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const struct die_range *find_range(const die_range_vec *ranges, uint64_t address)
{
	size_t count = ranges_up_to(ranges, address);

	return count && address < ranges->items[count - 1].end ? &ranges->items[count - 1] : NULL;
}

/* Caches a scope's children: a large function has thousands, and is asked for each instruction. */
static const die_range_vec *scopes_in(struct dwarf_info *info, Dwarf_Die *parent)
{
	die_range_vec *scopes = u64map_get_pointer(&info->scopes, dwarf_dieoffset(parent));
	Dwarf_Die die;

	if (scopes)
		return scopes;
	scopes = xcalloc(1, sizeof *scopes);
	for (int status = dwarf_child(parent, &die); status == 0;
	     status = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine ||
		    dwarf_tag(&die) == DW_TAG_lexical_block)
			add_ranges(scopes, &die, 0);
	vec_sort(scopes, compare_starts);
	vec_shrink(scopes);
	u64map_set_pointer(&info->scopes, dwarf_dieoffset(parent), scopes);
	return scopes;
}

/* Moves `scope` to its child that holds the address. */
static bool descend(struct dwarf_info *info, Dwarf_Die *scope, uint64_t address)
{
	const struct die_range *range = find_range(scopes_in(info, scope), address);

	return range && dwarf_offdie(info->own.dwarf, range->die, scope);
}

void dwarf_info_look_up(struct dwarf_info *info, uint64_t address, struct source_position *position)
{
	const struct die_range *range = find_range(&info->unit_ranges, address);
	Dwarf_Die root, die;

	if (!range || !dwarf_offdie(info->own.dwarf, range->die, &root))
		return;
	struct unit *unit = &info->units.items[range->unit];
	Dwarf_Line *line = dwarf_getsrc_die(&root, address);

	if (line && dwarf_lineno(line, &position->line) == 0)
		position->file = dwarf_source_path(&root, dwarf_linesrc(line, NULL, NULL));
	if (!unit->indexed) {
		unit->indexed = true;
		index_functions(&unit->functions, &root, 0);
		vec_sort(&unit->functions, compare_starts);
	}
	range = find_range(&unit->functions, address);
	if (!range || !dwarf_offdie(info->own.dwarf, range->die, &die))
		return;
	for (int depth = 0; depth < MAX_NESTING && descend(info, &die, address); depth++)
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			vec_push(&position->inlined, dwarf_describe_call(&root, &die));
}
