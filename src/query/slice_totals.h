/*
 * The totals of one slice under a filter: its cells, merged as far as the query cannot tell them
 * apart. A live window advances a slice at a time, so the totals of closed slices are cached from
 * one query to the next.
 */
#pragma once

#include "query/subsample.h"

/* Cells that a query cannot tell apart have the same key. */
struct entry_key {
	uint32_t path;
	uint32_t context; /* 0 if the query does not tell tasks apart */
	uint32_t cause;   /* likewise for causes */
	uint16_t cpu;
	uint8_t by_self, task_has_text;
};

struct slice_entry {
	uint32_t key; /* an id in the cache's `keys` */
	struct amount amount;
};

struct slice_totals {
	struct summary summary; /* of the cells alone */
	VEC(struct slice_entry) entries;
	uint64_t serial; /* of its slice */
	size_t subsample_size;
	bool used;
};

struct known_key {
	struct entry_key key;
	/* Where the key was last put in each list of entries. Check the entry there before use. */
	uint32_t in_slice, in_window;
};

/* All zeros is an empty cache. */
struct totals_cache {
	struct filter_cache filter;
	bool by_task, by_cause, by_cpu;
	struct interner keys;
	struct u64map kept;           /* from a slice's serial to its totals */
	struct slice_totals uncached; /* of a slice that is not worth keeping */
	size_t first_size;            /* of the tables, after the first query that used them */
};

/* Whether the rows count the samples in which only a caller passes the filter. */
bool rows_count_callers(const struct query *query);

/* Call these before and after each query. */
void totals_cache_begin(struct totals_cache *totals_cache, struct namer *namer,
			const struct query *query);
void totals_cache_end(struct totals_cache *totals_cache);

/* A `subsample_size` of 0 counts every cell. The totals are valid until the next call. */
const struct slice_totals *totals_cache_get(struct totals_cache *totals_cache,
					    const struct slice *slice, size_t subsample_size);

/* The key that a cell would be added to, if it passes the filter and has one; else NULL. */
const struct known_key *totals_cache_find(struct totals_cache *totals_cache,
					  const struct cell_key *cell);

void totals_cache_deinit(struct totals_cache *totals_cache);
