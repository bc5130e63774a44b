/* A hash map from numbers to numbers or pointers. A value of 0 means absent; all zeros is empty. */
#pragma once

#include "base/hash.h"

struct u64map {
	struct u64map_slot {
		uint64_t key;
		union {
			uint64_t value;
			void *pointer;
		};
	} * slots;
	size_t size, count;
};

/* The key's slot, or the empty one where it would go. The map must have slots. */
static inline struct u64map_slot *u64map_slot(const struct u64map *map, uint64_t key)
{
	size_t at = hash_mix(0, key) & (map->size - 1);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->size - 1);
	return &map->slots[at];
}

static inline uint64_t u64map_get(const struct u64map *map, uint64_t key)
{
	return map->slots ? u64map_slot(map, key)->value : 0;
}

static inline void *u64map_get_pointer(const struct u64map *map, uint64_t key)
{
	return map->slots ? u64map_slot(map, key)->pointer : NULL;
}

/* The value must not be 0, nor the pointer NULL. */
void u64map_set(struct u64map *map, uint64_t key, uint64_t value);
void u64map_set_pointer(struct u64map *map, uint64_t key, void *pointer);
void u64map_remove(struct u64map *map, uint64_t key);
void u64map_deinit(struct u64map *map);

static inline void u64map_add(struct u64map *map, uint64_t key, uint64_t amount)
{
	struct u64map_slot *slot = map->slots ? u64map_slot(map, key) : NULL;

	if (slot && slot->value)
		slot->value += amount;
	else
		u64map_set(map, key, amount);
}

static inline struct u64map_slot *u64map_after(const struct u64map *map, struct u64map_slot *slot)
{
	for (size_t at = slot ? (size_t)(slot - map->slots) + 1 : 0; at < map->size; at++)
		if (map->slots[at].value)
			return &map->slots[at];
	return NULL;
}

/* Nothing may be added or removed meanwhile. */
#define u64map_foreach(slot, map)                                      \
	for (struct u64map_slot *slot = u64map_after(map, NULL); slot; \
	     (slot) = u64map_after(map, slot))
