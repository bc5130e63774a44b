/* A cell counts the samples of one slice that have the same context, stack, CPU and event. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct cell_key {
	uint32_t context, callers, leaf; /* ids in the profile's tables */
	uint16_t cpu;
	uint8_t event;         /* 0 for a wait */
	uint8_t ending : 7;    /* an enum stack_end */
	uint8_t resampled : 1; /* it stands for others that were thinned away */
};

struct cell {
	struct cell_key key;
	uint64_t count, weight;
};

typedef VEC(struct cell) cell_vec;

/* Sorts the cells, and adds up those with equal keys. */
void cells_combine(cell_vec *cells);

/*
 * Reduces the cells to about `target`. Heavy ones stay as they are. Each run of light ones is
 * replaced by one of them, drawn by weight, which takes the weight and count of all. So totals
 * hold exactly, and the expected weight of any set of cells is what it was.
 */
void cells_thin(cell_vec *cells, size_t target, unsigned short random_state[3]);
