/*
 * What one slice comes to under a sieve. A live window moves on by a slice at a time, so the
 * digests of closed slices are kept from one query to the next.
 */
#pragma once

#include "query/draw.h"

/* Cells that a query cannot tell apart have the same one. */
struct bundle_key {
	uint32_t path;
	uint32_t context; /* 0 if the query does not tell tasks apart */
	uint16_t cpu;
	uint8_t by_self, task_has_text;
};

struct portion {
	uint32_t key; /* in the digester's `keys` */
	struct amount amount;
};

struct digest {
	struct summary summary; /* of the cells alone */
	VEC(struct portion) portions;
	uint64_t serial; /* of its slice */
	size_t drawn;
	bool used;
};

struct known_key {
	struct bundle_key key;
	/* Its latest places in such lists. One holds only if the item there has this key. */
	uint32_t portion, bundle;
};

/* All zeros is a new one. */
struct digester {
	struct sieve sieve;
	bool by_task, by_cpu;
	struct interner keys;
	struct u64map kept; /* serial → digest */
	struct digest passing;
	size_t first_size; /* of its tables, after the query that began them */
};

/* Each query lies between these. */
void digester_begin(struct digester *digester, struct namer *namer, const struct query *query);
void digester_end(struct digester *digester);

/* Of about `drawn` cells, as by draw_from(), or for 0 of all. It is valid until the next call. */
const struct digest *digester_digest(struct digester *digester, const struct slice *slice,
				     size_t drawn);

void digester_deinit(struct digester *digester);
