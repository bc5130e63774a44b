#include "debuginfo/split_file.h"

#include "base/number.h"

#include <errno.h>

/* How the columns of a package's index name their sections. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8, /* in version 5 only */
	MAX_COLUMNS = 8,
};

/* A hash table of ids, and then a row of offsets and one of sizes for each unit. */
struct package_index {
	bool is_version_5;
	uint64_t column_count, row_count, slot_count;
	struct cursor ids, rows, columns, offsets, sizes;
};

struct split_file {
	struct dwarf_sections sections;
	void *index_bytes; /* NULL unless it is a package */
	struct package_index index;
};

static bool parse_index(struct cursor in, struct package_index *index)
{
	struct cursor version = in;

	index->is_version_5 = cursor_u16(&version) == 5;
	bool is_known = cursor_u32(&in) == 2 || index->is_version_5;

	index->column_count = cursor_u32(&in);
	index->row_count = cursor_u32(&in);
	index->slot_count = cursor_u32(&in);
	if (!is_known || !index->column_count || index->column_count > MAX_COLUMNS)
		return false;
	uint64_t table_size = 4 * index->column_count * index->row_count;

	index->ids = in;
	index->rows = cursor_from(index->ids, 8 * index->slot_count);
	index->columns = cursor_from(index->rows, 4 * index->slot_count);
	index->offsets = cursor_from(index->columns, 4 * index->column_count);
	index->sizes = cursor_from(index->offsets, table_size);
	return !cursor_from(index->sizes, table_size).failed;
}

static uint32_t u32_at(struct cursor table, uint64_t place)
{
	cursor_take(&table, 4 * place);
	return cursor_u32(&table);
}

/* Rows count from 1, so 0 is none. */
static uint32_t find_row(const struct package_index *index, uint64_t id)
{
	uint64_t mask = index->slot_count - 1, step = (id >> 32 & mask) | 1;

	for (uint64_t tries = 0; tries < index->slot_count; tries++) {
		uint64_t slot = (id + tries * step) & mask;
		struct cursor entry = cursor_from(index->ids, 8 * slot);
		uint32_t row = u32_at(index->rows, slot);

		if (!row || cursor_u64(&entry) == id)
			return row;
	}
	return 0;
}

static struct cursor *part_in_column(const struct package_index *index, uint64_t column,
				     struct dwarf_parts *parts)
{
	switch (u32_at(index->columns, column)) {
	case COLUMN_INFO:
		return &parts->of[DEBUG_INFO];
	case COLUMN_ABBREV:
		return &parts->of[DEBUG_ABBREV];
	case COLUMN_STR_OFFSETS:
		return &parts->of[DEBUG_STR_OFFSETS];
	case COLUMN_RNGLISTS:
		return index->is_version_5 ? &parts->of[DEBUG_RNGLISTS] : NULL;
	default:
		return NULL;
	}
}

/* Narrows a package's sections to the parts that are one unit's. They all share the strings. */
static bool narrow(const struct package_index *index, uint64_t id, struct dwarf_parts *parts)
{
	uint64_t row = find_row(index, id);

	for (uint64_t column = 0; row && column < index->column_count; column++) {
		struct cursor *part = part_in_column(index, column, parts);
		uint64_t place = (row - 1) * index->column_count + column;

		if (!part)
			continue;
		cursor_take(part, u32_at(index->offsets, place));
		part->left = MIN(part->left, u32_at(index->sizes, place));
	}
	return row;
}

static bool open_unit(struct split_file *file, uint64_t id, struct split_unit *unit)
{
	struct dwarf_parts parts = file->sections.parts;

	if (file->index_bytes && !narrow(&file->index, id, &parts))
		return false;
	Dwarf *view = dwarf_view_open(&file->sections, &parts);
	Dwarf_Die root;
	uint64_t own_id;

	/* After link-time optimisation, a .dwo file may have several. */
	for (Dwarf_CU *cu = NULL; dwarf_get_units(view, cu, &cu, NULL, NULL, NULL, NULL) == 0;) {
		if (dwarf_cu_info(cu, NULL, NULL, &root, NULL, &own_id, NULL, NULL) == 0 &&
		    own_id == id) {
			*unit = (struct split_unit){ view, root, parts };
			return true;
		}
	}
	dwarf_view_close(view);
	return false;
}

bool split_files_find(struct split_files *files, uint64_t id, struct split_unit *unit)
{
	vec_foreach(file, &files->files)
		if ((*file)->index_bytes && open_unit(*file, id, unit))
			return true;
	return false;
}

/* A package is large, so its index is asked before the rest is read. */
static int read_file(struct split_file *split, const struct elf_file *file, size_t limit,
		     uint64_t id)
{
	struct elf_section section;

	split->sections = (struct dwarf_sections){ .is_split = true, .views_left = 1 };
	if (elf_file_section(file, ".debug_cu_index", &section)) {
		uint64_t size = elf_section_size(&section);

		if (size > limit)
			return EFBIG;
		split->index_bytes = xmalloc(size);
		int problem = elf_section_copy(&section, split->index_bytes, size);

		if (problem || !parse_index(cursor_over(split->index_bytes, size), &split->index))
			return problem ? problem : EINVAL;
		if (!find_row(&split->index, id))
			return ESTALE;
		split->sections.views_left = split->index.row_count;
	}
	return dwarf_sections_read(&split->sections, file, limit);
}

static void destroy(struct split_file *file)
{
	dwarf_sections_deinit(&file->sections);
	free(file->index_bytes);
	free(file);
}

int split_files_add(struct split_files *files, const struct elf_file *file, size_t limit,
		    uint64_t id, struct split_unit *unit)
{
	struct split_file *split = xcalloc(1, sizeof *split);
	int problem = read_file(split, file, limit, id);

	if (!problem && !open_unit(split, id, unit))
		problem = ESTALE;
	if (problem) {
		destroy(split);
		return problem;
	}
	vec_push(&files->files, split);
	files->size += split->sections.size;
	return 0;
}

void split_files_deinit(struct split_files *files)
{
	vec_foreach(file, &files->files)
		destroy(*file);
	vec_free(&files->files);
}
