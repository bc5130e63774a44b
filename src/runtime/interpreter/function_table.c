#include "runtime/interpreter/function_table.h"

#include "runtime/interpreter/description.h"

enum {
	MOST_RECENT_BYTES = 8 * MIB,
	ENTRY_OVERHEAD = 160, /* its slots, its structs and malloc's headers */
};

struct entry {
	struct script_function *function;
	bool has_lines;
	line_vec lines;
};

void function_table_add(struct function_table *table, const struct interpreter *interpreter,
			const struct description *description, size_t size)
{
	if (!description_is_whole(description, size) || u64map_get(&table->recent, description->id))
		return;
	struct entry entry = { interpreter->name(description), interpreter->read_lines != NULL };

	if (entry.has_lines)
		interpreter->read_lines(description, &entry.lines);
	if (entry.lines.count)
		vec_shrink(&entry.lines);
	u64map_set_pointer(&table->recent, description->id, xcopy(&entry, sizeof entry));
	table->recent_bytes += strlen(entry.function->name) + strlen(entry.function->file) +
			       entry.lines.count * sizeof *entry.lines.items + ENTRY_OVERHEAD;
}

static uint32_t line_at(const line_vec *lines, uint32_t position)
{
	size_t low = 0, high = lines->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines->items[middle].position <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? lines->items[low - 1].line : 0;
}

struct script_frame function_table_frame(const struct function_table *table,
					 const struct walked_frame *frame)
{
	const struct entry *entry = u64map_get_pointer(&table->recent, frame->function);
	struct script_frame described = { .flags = SCRIPT_ADDED };

	if (!entry)
		entry = u64map_get_pointer(&table->older, frame->function);
	if (!entry || frame->flags & WALKED_UNREADABLE)
		return described;
	described.function = entry->function;
	if (frame->position != NO_POSITION)
		described.line = entry->has_lines ? line_at(&entry->lines, frame->position)
						  : frame->position;
	return described;
}

static void free_entries(struct u64map *entries)
{
	u64map_foreach(slot, entries) {
		struct entry *entry = slot->pointer;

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
