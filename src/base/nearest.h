/* Finds the known word that is closest to a misspelt one, for "did you mean" messages. */
#pragma once

#include <stddef.h>

/* Start with { .typed = word }. */
struct nearest {
	const char *typed;
	char best[128]; /* "" if none is near */
	size_t distance;
};

void nearest_consider(struct nearest *nearest, const char *known);
