/*
 * A table of fixed-size entries with small, stable ids. An entry starts with its key, which is
 * compared as bytes and so must have no padding; the rest starts as zeros and is the caller's.
 * Id 0 is no entry. Adding an entry moves the others.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct interner {
	char *entries;
	size_t entry_size, capacity;
	uint32_t limit; /* every id is below it */
	struct hash_index index;
	VEC(uint32_t) spare_ids;
};

#define INTERNER_OF(type) ((struct interner){ .entry_size = sizeof(type), .limit = 1 })

static inline void *interner_at(const struct interner *table, uint32_t id)
{
	return table->entries + id * table->entry_size;
}

static inline uint32_t interner_count(const struct interner *table)
{
	return table->index.count;
}

static inline uint32_t interner_hash(const void *key, size_t size)
{
	return (uint32_t)hash_bytes(key, size);
}

static inline uint32_t interner_find_hashed(const struct interner *table, uint32_t hash,
					    const void *key, size_t size)
{
	struct hash_probe probe = { .hash = hash };
	uint32_t id;

	while ((id = hash_index_next(&table->index, &probe)))
		if (memcmp(interner_at(table, id), key, size) == 0)
			break;
	return id;
}

static inline uint32_t interner_find(const struct interner *table, const void *key, size_t size)
{
	return interner_find_hashed(table, interner_hash(key, size), key, size);
}

/*
 * Prefetch the memory that finding a key will read: first its slot, and some time later its entry.
 */
static inline void interner_prefetch_slot(const struct interner *table, uint32_t hash)
{
	if (table->index.slots)
		prefetch(&table->index.slots[hash & table->index.mask]);
}

static inline void interner_prefetch_entry(const struct interner *table, uint32_t hash)
{
	if (table->index.slots)
		prefetch(interner_at(table, table->index.slots[hash & table->index.mask].id));
}

/* Adds a key that the table does not hold. */
uint32_t interner_add(struct interner *table, const void *key, size_t size);

/*
 * Adds an entry that cannot be found again, which is far quicker. It is not counted, and
 * interner_retain() must not keep it.
 */
static inline uint32_t interner_append(struct interner *table, const void *entry)
{
	table->entries =
		vec_grown(table->entries, &table->capacity, table->limit + 1, table->entry_size);
	memcpy(interner_at(table, table->limit), entry, table->entry_size);
	return table->limit++;
}

static inline uint32_t intern_hashed(struct interner *table, uint32_t hash, const void *key,
				     size_t size)
{
	uint32_t id = interner_find_hashed(table, hash, key, size);

	return id ? id : interner_add(table, key, size);
}

static inline uint32_t intern(struct interner *table, const void *key, size_t size)
{
	return intern_hashed(table, interner_hash(key, size), key, size);
}

static inline void *intern_entry(struct interner *table, const void *key, size_t size)
{
	uint32_t id = intern(table, key, size);

	return interner_at(table, id);
}

/* Frees, for reuse, every id whose entry in `keep` is zero. Its entry becomes zeros. */
void interner_retain(struct interner *table, const uint8_t *keep);

/* The memory that the present entries account for. */
size_t interner_bytes(const struct interner *table);

/* Empties the table, and keeps its memory if it used a good part of it. */
void interner_reset(struct interner *table);

/* Empties the table and releases its memory. It can be used again. */
void interner_clear(struct interner *table);

/* Visits the entries in the order of their ids. Not for a table that interner_retain() thinned. */
#define interner_foreach(type, entry, table)                                            \
	for (__typeof__(type) *entry = (table)->entries ? interner_at(table, 1) : NULL; \
	     (entry) && (void *)(entry) < interner_at(table, (table)->limit); (entry)++)
