#include "runtime/interpreter/function_table.h"

#include "runtime/interpreter/description.h"

enum {
	MOST_RECENT_BYTES = 8 * MIB,
	ENTRY_OVERHEAD = 160, /* its slots, its structs and malloc's headers */
};

void function_table_add(struct function_table *table, const struct interpreter *interpreter,
			const struct description *description, size_t size)
{
	if (!description_is_whole(description, size) || u64map_get(&table->recent, description->id))
		return;
	struct described_function entry = { interpreter->name(description), description->first_line,
					    .has_lines = interpreter->read_lines != NULL };

	entry.lacks_scope =
		interpreter->lacks_scope && interpreter->lacks_scope(description, entry.function);
	if (entry.has_lines)
		interpreter->read_lines(description, &entry.lines);
	if (entry.lines.count)
		vec_shrink(&entry.lines);
	u64map_set_pointer(&table->recent, description->id, xcopy(&entry, sizeof entry));
	table->recent_bytes += strlen(entry.function->name) + strlen(entry.function->file) +
			       entry.lines.count * sizeof *entry.lines.items + ENTRY_OVERHEAD;
}

struct described_function *function_table_find(const struct function_table *table, uint64_t id)
{
	struct described_function *found = u64map_get_pointer(&table->recent, id);

	return found ? found : u64map_get_pointer(&table->older, id);
}

uint32_t described_line(const struct described_function *described, uint32_t position)
{
	const line_vec *lines = &described->lines;
	size_t low = 0, high = lines->count;

	if (position == NO_POSITION)
		return 0;
	if (!described->has_lines)
		return position;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines->items[middle].position <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? lines->items[low - 1].line : 0;
}

static void free_entries(struct u64map *entries)
{
	u64map_foreach(slot, entries) {
		struct described_function *entry = slot->pointer;

		free(entry->function);
		vec_free(&entry->lines);
		free(entry);
	}
	u64map_deinit(entries);
}

bool function_table_trim(struct function_table *table)
{
	if (table->recent_bytes < MOST_RECENT_BYTES)
		return false;
	free_entries(&table->older);
	*table = (struct function_table){ .older = table->recent };
	return true;
}

void function_table_deinit(struct function_table *table)
{
	free_entries(&table->recent);
	free_entries(&table->older);
}
