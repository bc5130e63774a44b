/* Hash functions, and an index that finds items which are stored elsewhere. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Either argument may be a plain number: pairs such as (1, 2) and (2, 1) do not collide. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash * UINT64_C(0xd6e8feb86659fd93) + value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
	const char *at = bytes;
	uint64_t hash = size, word;

	for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
		memcpy(&word, at, sizeof word);
		hash = hash_mix(hash, word);
	}
	if (!size)
		return hash;
	word = 0;
	memcpy(&word, at, size);
	return hash_mix(hash, word);
}

static inline uint64_t hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

/* Maps hashes to ids above 0; the caller compares the items. All zeros is an empty index. */
struct hash_index {
	struct hash_slot {
		uint32_t hash, id;
	} * slots;
	uint32_t mask, count;
};

/* A search in progress. Start with { .hash = hash }. */
struct hash_probe {
	uint32_t hash, step;
};

/* The next id that was added with the probe's hash, or 0. */
static inline uint32_t hash_index_next(const struct hash_index *index, struct hash_probe *probe)
{
	if (!index->slots)
		return 0;
	for (;;) {
		struct hash_slot slot = index->slots[(probe->hash + probe->step++) & index->mask];

		if (!slot.id || slot.hash == probe->hash)
			return slot.id;
	}
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t id);

/* Keeps the ids whose entry in `keep` is not zero. */
void hash_index_retain(struct hash_index *index, const uint8_t *keep);
void hash_index_deinit(struct hash_index *index);
