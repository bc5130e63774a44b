#include "base/u64map.h"

#include "base/mem.h"

#include <assert.h>

static struct u64map_slot *claim(struct u64map *map, uint64_t key)
{
	if (map->count >= map->size / 2) {
		struct u64map old = *map;

		map->size = old.size ? 2 * old.size : 8;
		map->slots = xcalloc_table(map->size, sizeof *map->slots);
		u64map_foreach(slot, &old)
			*u64map_slot(map, slot->key) = *slot;
		free(old.slots);
	}
	struct u64map_slot *slot = u64map_slot(map, key);

	map->count += !slot->value;
	slot->key = key;
	return slot;
}

void u64map_set(struct u64map *map, uint64_t key, uint64_t value)
{
	assert(value);
	claim(map, key)->value = value;
}

void u64map_set_pointer(struct u64map *map, uint64_t key, void *pointer)
{
	assert(pointer);
	claim(map, key)->pointer = pointer;
}

void u64map_remove(struct u64map *map, uint64_t key)
{
	if (!u64map_get(map, key))
		return;
	size_t at = (size_t)(u64map_slot(map, key) - map->slots);

	map->slots[at].value = 0;
	map->count--;
	/* Reinsert the entries that follow, as their probes may have passed the freed slot. */
	while (map->slots[at = (at + 1) & (map->size - 1)].value) {
		struct u64map_slot moved = map->slots[at];

		map->slots[at].value = 0;
		*u64map_slot(map, moved.key) = moved;
	}
}

void u64map_deinit(struct u64map *map)
{
	free(map->slots);
	*map = (struct u64map){ 0 };
}
