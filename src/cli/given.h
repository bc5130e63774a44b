/* An option as it was given, on the command line or in the config file, before it is applied. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "cli/option_table.h"

struct given {
	const struct option_entry *entry;
	const char *value;
	int line;            /* in the config file, or 0 */
	const char *word;    /* the argument that has its name or letter; NULL in the config file */
	bool value_is_apart; /* it is an argument of its own */
};

typedef VEC(struct given) given_vec;

/* Returns the last option with that id, or NULL. */
static inline const struct given *given_find(const given_vec *givens, int id)
{
	for (size_t i = givens->count; i--;)
		if (givens->items[i].entry->id == id)
			return &givens->items[i];
	return NULL;
}
