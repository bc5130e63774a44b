#include "debuginfo/dwarf_info.h"

#include "base/ranges.h"
#include "base/u64map.h"
#include "debuginfo/dwarf_names.h"
#include "debuginfo/shared_link.h"
#include "debuginfo/skeleton.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

enum {
	MAX_NESTING = 128
};

struct die_range {
	uint64_t start, end;
	Dwarf_Off die; /* or, for a unit, its index */
};

typedef VEC(struct die_range) die_range_vec;

/* What lies just inside a function, an inlined call or a block. */
struct scope {
	die_range_vec scopes;
	die_range_vec calls; /* the last byte of each */
};

/* A skeleton, and its split unit once that is found. */
struct split {
	struct skeleton skeleton;
	struct split_unit unit;
	bool sought;
};

struct unit {
	Dwarf_Die root;
	struct split *split; /* NULL unless it is a skeleton */
	die_range_vec functions;
	bool indexed;
};

struct dwarf_file {
	struct dwarf_sections sections;
	Dwarf *view;
};

/* libdw's own search needs .debug_aranges, which clang omits, and skips functions in namespaces. */
struct dwarf_info {
	struct dwarf_file own, shared;
	struct split_files split_files;
	bool is_split;
	die_range_vec unit_ranges;
	VEC(struct unit) units;
	struct u64map scopes; /* a DIE's address → struct scope */
	struct dwarf_parents parents;
};

bool dwarf_info_present(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_section(file, ".debug_info", &section);
}

static size_t room_left(const struct dwarf_info *info)
{
	return MAX_DWARF_SIZE - dwarf_info_bytes(info);
}

/* Returns an errno. */
static int read_dwarf(struct dwarf_file *read, const struct elf_file *file, size_t limit)
{
	read->sections.views_left = 1;
	int problem = dwarf_sections_read(&read->sections, file, limit);
	struct dwarf_parts parts = read->sections.parts;

	if (problem)
		return problem;
	/* A dwz file may have nothing but strings, and libdw refuses one without units or lines. */
	if (!parts.of[DEBUG_INFO].left)
		parts.of[DEBUG_LINE] = parts.of[DEBUG_STR];
	read->view = dwarf_view_open(&read->sections, &parts);
	return read->view ? 0 : EINVAL;
}

static int read_files(struct dwarf_info *info, int fd, int shared_fd)
{
	CLEANUP(elf_file_close) struct elf_file own = { 0 }, shared = { 0 };
	struct shared_link link;

	if (!elf_file_open(&own, fd) || !dwarf_info_present(&own))
		return EINVAL;
	if (shared_link_read(&own, &link) && !elf_file_open(&shared, shared_fd))
		return ENOENT;
	int problem = read_dwarf(&info->own, &own, room_left(info));

	if (problem || !shared.elf)
		return problem;
	problem = read_dwarf(&info->shared, &shared, room_left(info));
	dwarf_setalt(info->own.view, info->shared.view);
	return problem;
}

struct range_list {
	die_range_vec *ranges;
	Dwarf_Off die;
};

static void add_range(void *context, uint64_t start, uint64_t end)
{
	struct range_list *list = context;

	if (start && start < end) /* what the linker dropped is left at 0 */
		vec_push(list->ranges, { start, end, list->die });
}

/* `name` is what the ranges are to call the entry. */
static void add_ranges(die_range_vec *ranges, const struct unit *unit, Dwarf_Die *die,
		       uint64_t name)
{
	struct range_list list = { ranges, name };
	Dwarf_Addr base, start, end;

	if (die->cu != unit->root.cu)
		skeleton_list_ranges(&unit->split->skeleton, &unit->split->unit, die,
				     (struct range_sink){ add_range, &list });
	else
		for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
			add_range(&list, start, end);
}

static void index_units(struct dwarf_info *info)
{
	struct unit unit = { 0 };
	struct split split = { 0 };

	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(info->own.view, cu, &cu, NULL, NULL, &unit.root, NULL) == 0;) {
		if (!unit.root.cu)
			continue;
		unit.split = skeleton_read(&split.skeleton, &unit.root, &info->own.sections.parts)
				     ? xcopy(&split, sizeof split)
				     : NULL;
		info->is_split |= unit.split != NULL;
		add_ranges(&info->unit_ranges, &unit, &unit.root, info->units.count);
		vec_push(&info->units, unit);
	}
	ranges_sort(&info->unit_ranges);
}

struct dwarf_info *dwarf_info_load(int fd, int shared)
{
	struct dwarf_info *info = xcalloc(1, sizeof *info);
	int problem = read_files(info, fd, shared);

	if (problem) {
		dwarf_info_destroy(info);
		errno = problem;
		return NULL;
	}
	index_units(info);
	return info;
}

void dwarf_info_destroy(struct dwarf_info *info)
{
	if (!info)
		return;
	vec_foreach(unit, &info->units) {
		vec_free(&unit->functions);
		if (unit->split)
			dwarf_view_close(unit->split->unit.view);
		free(unit->split);
	}
	u64map_foreach(slot, &info->scopes) {
		struct scope *scope = slot->pointer;

		vec_free(&scope->scopes);
		vec_free(&scope->calls);
		free(scope);
	}
	dwarf_parents_deinit(&info->parents);
	u64map_deinit(&info->scopes);
	vec_free(&info->units);
	vec_free(&info->unit_ranges);
	split_files_deinit(&info->split_files);
	dwarf_view_close(info->own.view);
	dwarf_view_close(info->shared.view);
	dwarf_sections_deinit(&info->own.sections);
	dwarf_sections_deinit(&info->shared.sections);
	free(info);
}

size_t dwarf_info_bytes(const struct dwarf_info *info)
{
	return info ? info->own.sections.size + info->shared.sections.size + info->split_files.size
		    : 0;
}

static const struct die_range *find_range(const die_range_vec *ranges, uint64_t address)
{
	size_t count = ranges_up_to(ranges, address);

	return count && address < ranges->items[count - 1].end ? &ranges->items[count - 1] : NULL;
}

static struct unit *unit_at(const struct dwarf_info *info, uint64_t address)
{
	const struct die_range *range = find_range(&info->unit_ranges, address);

	return range ? &info->units.items[range->die] : NULL;
}

bool dwarf_info_is_split(const struct dwarf_info *info)
{
	return info->is_split;
}

const struct skeleton *dwarf_info_next_skeleton(struct dwarf_info *info, uint64_t address)
{
	const struct unit *unit = unit_at(info, address);
	struct split *split = unit ? unit->split : NULL;

	if (!split || split->sought)
		return NULL;
	split->sought = true;
	return split_files_find(&info->split_files, split->skeleton.id, &split->unit)
		       ? NULL
		       : &split->skeleton;
}

int dwarf_info_add_split_file(struct dwarf_info *info, uint64_t address,
			      const struct elf_file *file)
{
	struct split *split = unit_at(info, address)->split;

	return split_files_add(&info->split_files, file, room_left(info), split->skeleton.id,
			       &split->unit);
}

/* Where the unit's functions are. A skeleton has none, or a copy of those that inline others. */
static Dwarf_Die *tree_of(struct unit *unit)
{
	return unit->split && unit->split->unit.view ? &unit->split->unit.root : &unit->root;
}

static bool find_entry(struct unit *unit, const die_range_vec *ranges, uint64_t address,
		       Dwarf_Die *die)
{
	const struct die_range *range = find_range(ranges, address);

	return range && dwarf_offdie(dwarf_cu_getdwarf(tree_of(unit)->cu), range->die, die);
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_ranges(&unit->functions, unit, &die, dwarf_dieoffset(&die));
			__attribute__((fallthrough)); /* it may hold lambdas and local classes */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_lexical_block:
			index_functions(unit, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* GNU's extension of DWARF 4 gives the return address as the low one. */
static void add_call(die_range_vec *calls, const struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr after = 0;

	if (!dwarf_attr(die, DW_AT_call_return_pc, &attribute) &&
	    !dwarf_attr(die, DW_AT_low_pc, &attribute))
		return;
	if (die->cu != unit->root.cu)
		after = skeleton_address(&unit->split->skeleton, &attribute);
	else
		dwarf_formaddr(&attribute, &after);
	add_range(&(struct range_list){ calls, dwarf_dieoffset(die) }, after - 1, after);
}

/* Caches a scope's children: a large function has thousands, and is asked for each instruction. */
static const struct scope *scope_of(struct dwarf_info *info, const struct unit *unit,
				    Dwarf_Die *parent)
{
	struct scope *scope = u64map_get_pointer(&info->scopes, (uintptr_t)parent->addr);
	Dwarf_Die die;

	if (scope)
		return scope;
	scope = xcalloc(1, sizeof *scope);
	for (int status = dwarf_child(parent, &die); status == 0;
	     status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
			add_ranges(&scope->scopes, unit, &die, dwarf_dieoffset(&die));
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(&scope->calls, unit, &die);
	}
	vec_sort(&scope->scopes, compare_starts);
	vec_sort(&scope->calls, compare_starts);
	vec_shrink(&scope->scopes);
	vec_shrink(&scope->calls);
	u64map_set_pointer(&info->scopes, (uintptr_t)parent->addr, scope);
	return scope;
}

void dwarf_info_look_up(struct dwarf_info *info, uint64_t address, struct source_position *position)
{
	struct unit *unit = unit_at(info, address);
	Dwarf_Die die;

	if (!unit)
		return;
	Dwarf_Line *line = dwarf_getsrc_die(&unit->root, address);

	if (line && dwarf_lineno(line, &position->line) == 0)
		position->file = dwarf_source_path(&unit->root, dwarf_linesrc(line, NULL, NULL));
	if (!unit->indexed) {
		unit->indexed = true;
		index_functions(unit, tree_of(unit), 0);
		vec_sort(&unit->functions, compare_starts);
	}
	if (!find_entry(unit, &unit->functions, address, &die))
		return;
	for (int depth = 0; depth < MAX_NESTING; depth++) {
		const struct scope *scope = scope_of(info, unit, &die);

		if (!position->callee && find_entry(unit, &scope->calls, address, &die))
			position->callee = dwarf_callee(&info->parents, &die);
		if (!find_entry(unit, &scope->scopes, address, &die))
			break;
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			vec_push(&position->inlined,
				 dwarf_describe_call(&info->parents, &unit->root, &die));
	}
}
