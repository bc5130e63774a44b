/* An option as it was given, on the command line or in the config file, before it is applied. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "cli/option_table.h"

struct given {
	const struct option_entry *entry;
	const char *value;
	int line; /* in the config file, or 0 */
};

typedef VEC(struct given) given_vec;
