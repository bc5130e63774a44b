/* The known word that a misspelt one most likely stands for. */
#pragma once

#include <stddef.h>

/* Start with { .typed = word }. */
struct nearest {
	const char *typed;
	char best[128]; /* "" if none is near */
	size_t distance;
};

void nearest_consider(struct nearest *nearest, const char *known);
