/* Every stack of the window that passes the filter, with its addresses, lines and task. */
#pragma once

#include "query/sieve.h"

/* The result's window must have been gathered. */
void traces_fill(struct sieve *sieve, struct result *result);
