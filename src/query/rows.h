#pragma once

#include "query/tally.h"

/* Orders and prunes the counted nodes, and copies them into the result as rows. */
void rows_from_nodes(const struct sieve *sieve, const struct interner *nodes,
		     struct result *result);
