#pragma once

#include "query/gather.h"

/* Goes after the names that a result lacks most, and adds notices on what limits it. */
void advise(const struct sieve *sieve, const bundle_vec *bundles, struct result *result);
