/*
 * What one slice comes to under a filter. A live window moves on by a slice at a time, so the
 * totals of closed slices are kept from one query to the next.
 */
#pragma once

#include "query/subsample.h"

/* Cells that a query cannot tell apart have the same one. */
struct entry_key {
	uint32_t path;
	uint32_t context; /* 0 if the query does not tell tasks apart */
	uint16_t cpu;
	uint8_t by_self, task_has_text;
};

struct slice_entry {
	uint32_t key; /* in the totals_cache's `keys` */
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
	/* Its latest places in such lists. One holds only if the item there has this key. */
	uint32_t in_slice, in_window;
};

/* All zeros is a new one. */
struct totals_cache {
	struct filter_cache cache;
	bool by_task, by_cpu;
	struct interner keys;
	struct u64map kept; /* serial → totals */
	struct slice_totals passing;
	size_t first_size; /* of its tables, after the query that began them */
};

/* Each query lies between these. */
void totals_cache_begin(struct totals_cache *totals_cache, struct namer *namer,
			const struct query *query);
void totals_cache_end(struct totals_cache *totals_cache);

/* Of about `subsample_size` cells, as by subsample(), or for 0 of all. It is valid until the next
 * call. */
const struct slice_totals *totals_cache_get(struct totals_cache *totals_cache,
					    const struct slice *slice, size_t subsample_size);

void totals_cache_deinit(struct totals_cache *totals_cache);
