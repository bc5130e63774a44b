#include "base/interner.h"

#include <assert.h>

uint32_t interner_add(struct interner *table, const void *key, size_t size)
{
	struct hash_index *index = &table->index;
	uint32_t id = table->spare_ids.count ? table->spare_ids.items[--table->spare_ids.count]
					     : table->limit++;

	table->entries =
		vec_grown(table->entries, &table->capacity, table->limit, table->entry_size);
	char *entry = interner_at(table, id);

	memcpy(entry, key, size);
	memset(entry + size, 0, table->entry_size - size);
	hash_index_add(index, interner_hash(key, size), id);
	return id;
}

void interner_retain(struct interner *table, const uint8_t *keep)
{
	hash_index_retain(&table->index, keep);
	while (table->limit > 1 && !keep[table->limit - 1])
		table->limit--;
	vec_free(&table->spare_ids);
	/* Low ids are reused first, which lets the limit fall. */
	for (uint32_t id = table->limit - 1; id > 0; id--)
		if (!keep[id]) {
			memset(interner_at(table, id), 0, table->entry_size);
			vec_push(&table->spare_ids, id);
		}
	/* This fails if `keep` has an id that was freed before. */
	assert(interner_count(table) + table->spare_ids.count == table->limit - 1);
}

size_t interner_bytes(const struct interner *table)
{
	/* The index is between a third and two thirds full. */
	return interner_count(table) * (table->entry_size + 2 * sizeof(struct hash_slot));
}

void interner_clear(struct interner *table)
{
	free(table->entries);
	hash_index_deinit(&table->index);
	vec_free(&table->spare_ids);
	*table = (struct interner){ .entry_size = table->entry_size, .limit = 1 };
}

void interner_reset(struct interner *table)
{
	if (table->index.count < table->index.mask / 8 || !table->index.slots) {
		interner_clear(table);
		return;
	}
	memset(table->index.slots, 0, ((size_t)table->index.mask + 1) * sizeof *table->index.slots);
	table->index.count = 0;
	table->spare_ids.count = 0;
	table->limit = 1;
}
