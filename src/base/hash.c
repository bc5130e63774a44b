#include "base/hash.h"

#include "base/mem.h"
#include "base/number.h"

#include <assert.h>

/* Below this many slots an index stays sparse, which costs little and spares most second probes. */
enum {
	SMALL_INDEX = 32768
};

static void insert_slot(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash & index->mask;

	while (index->slots[at].id)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
	index->count++;
}

static void rebuild(struct hash_index *index, size_t size, const uint8_t *keep)
{
	struct hash_index old = *index;

	*index = (struct hash_index){ .slots = xcalloc_table(size, sizeof *old.slots),
				      .mask = size - 1 };
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].id && (!keep || keep[old.slots[i].id]))
			insert_slot(index, old.slots[i]);
	free(old.slots);
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t id)
{
	assert(id);
	if (!index->slots ||
	    index->count >= (index->mask < SMALL_INDEX ? index->mask / 3 : index->mask / 3 * 2))
		rebuild(index, MAX(16, 2 * ((size_t)index->mask + 1)), NULL);
	insert_slot(index, (struct hash_slot){ hash, id });
}

void hash_index_retain(struct hash_index *index, const uint8_t *keep)
{
	size_t kept = 0;

	for (size_t i = 0; index->slots && i <= index->mask; i++)
		kept += index->slots[i].id && keep[index->slots[i].id];
	rebuild(index, round_up_to_power_of_two(kept * 3 / 2 + 16), keep);
}

void hash_index_deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}
