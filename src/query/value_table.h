/*
 * Numbers the distinct values that the sort keys have in one query, so that grouping compares
 * integers and is still exact. A key's value is computed once for each function, context, cause or
 * CPU.
 */
#pragma once

#include "api/sort_keys.h"
#include "query/namer.h"

struct known_value {
	struct key_value value;
	uint64_t hash;
};

/* Initialise it with the namer and zeros. It is valid until the query ends. */
struct value_table {
	struct namer *namer;
	VEC(struct known_value) values; /* a value's id is its index plus one */
	struct hash_index index;
	VEC(uint32_t) ids[KEY_COUNT]; /* by function, context, cause or CPU; 0 until computed */
};

/* Where a sample's facts come from: a function in the namer, and a context in the profile. */
struct sample_ids {
	uint32_t function, context, cpu;
	uint32_t cause; /* 0 unless the query needs it */
};

/* Returns an id that two samples share exactly if the key gives them equal values. */
uint32_t value_table_id(struct value_table *table, enum sort_key key, struct sample_ids sample);
void value_table_deinit(struct value_table *table);

static inline uint64_t value_table_hash(const struct value_table *table, uint32_t id)
{
	return table->values.items[id - 1].hash;
}
