#include "base/nearest.h"

#include "base/number.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	LONGEST = 64
};

static bool are_alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters to add, drop, change or swap. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t costs[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t *cost = &costs[i][j];

			*cost = i + j;
			if (i && j)
				*cost = MIN(MIN(costs[i - 1][j], costs[i][j - 1]) + 1,
					    costs[i - 1][j - 1] + !are_alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && are_alike(a[i - 1], b[j - 2]) &&
			    are_alike(a[i - 2], b[j - 1]))
				*cost = MIN(*cost, costs[i - 2][j - 2] + 1);
		}
	}
	return costs[a_length][b_length];
}

void nearest_consider(struct nearest *nearest, const char *known)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(known);

	if (typed_length > LONGEST || length > LONGEST)
		return;
	size_t distance = edit_distance(nearest->typed, typed_length, known, length);

	if (distance <= MIN(3, (typed_length + 1) / 3) &&
	    (!*nearest->best || distance < nearest->distance)) {
		snprintf(nearest->best, sizeof nearest->best, "%s", known);
		nearest->distance = distance;
	}
}
