/* A cell counts the samples of one slice that have the same context, stack, CPU and event. */
#pragma once

#include "base/number.h"
#include "base/vec.h"

#include <stdint.h>

struct cell_key {
	uint32_t context, callers, leaf; /* ids in the profile's tables */
	uint16_t cpu;
	uint8_t event;           /* for a wait it is 0, or see cell_key_grain() */
	uint8_t ending : 5;      /* an enum stack_end */
	uint8_t is_open : 1;     /* of a wait that had not ended when it was counted */
	uint8_t is_estimate : 1; /* of waits, of which only some were observed */
	uint8_t resampled : 1;   /* it stands for others that were thinned away */
};

/* About how much time each observed wait of an estimate stands for. It is 0 for other cells. */
static inline uint64_t cell_key_grain(const struct cell_key *key)
{
	return key->is_estimate ? UINT64_C(1) << key->event : 0;
}

static inline void cell_key_set_grain(struct cell_key *key, uint64_t grain)
{
	key->is_estimate = true;
	key->event = (uint8_t)highest_bit(grain);
}

struct cell {
	struct cell_key key;
	uint64_t count : 40;
	uint64_t longest : 24; /* of its waits, in the code below */
	uint64_t weight;
};

/* A length in 24 bits: where its highest bit is, and 18 bits from there. Codes keep the order. */
static inline uint32_t cell_code_of_length(uint64_t length)
{
	unsigned shift = MAX(highest_bit(length), 17) - 17;

	return shift << 18 | (uint32_t)(length >> shift);
}

static inline uint64_t cell_longest(const struct cell *cell)
{
	return (uint64_t)(cell->longest & ((1 << 18) - 1)) << (cell->longest >> 18);
}

static inline void cell_add(struct cell *sum, const struct cell *cell)
{
	sum->count += cell->count;
	sum->longest = MAX((uint32_t)sum->longest, (uint32_t)cell->longest);
	sum->weight += cell->weight;
}

typedef VEC(struct cell) cell_vec;

/* Sorts the cells, and adds up those with equal keys. */
void cells_combine(cell_vec *cells);

/*
 * Reduces the cells to about `target`. Heavy ones stay as they are. Each run of light ones is
 * replaced by one of them, drawn by weight, which takes the weight and count of all. So totals
 * hold exactly, and the expected weight of any set of cells is what it was.
 */
void cells_thin(cell_vec *cells, size_t target, unsigned short random_state[3]);
