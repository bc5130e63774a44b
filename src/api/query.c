#include "api/query.h"

const char *const frame_mode_names[] = {
	[MODE_ALL] = "all", [MODE_MIXED] = "mixed", [MODE_NATIVE] = "native", NULL
};

struct owned_query {
	struct query query;
	struct arena strings;
	struct u64map unfolded;
};

struct query *query_copy(const struct query *query)
{
	struct owned_query *owner = xcalloc(1, sizeof *owner);
	struct query *copy = &owner->query;
	const char **strings[] = { &copy->filter.text, &copy->focus_dso, &copy->focus_symbol,
				   &copy->focus_origin, &copy->listing.symbol };

	*copy = *query;
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		if (*strings[i])
			*strings[i] = arena_string(&owner->strings, *strings[i]);
	for (size_t i = 0; i < query->filter.term_count; i++)
		copy->filter.terms[i].value =
			key_value_copy(query->filter.terms[i].value, &owner->strings);
	if (query->unfolded) {
		u64map_foreach(slot, query->unfolded)
			u64map_set(&owner->unfolded, slot->key, slot->value);
		copy->unfolded = &owner->unfolded;
	}
	return copy;
}

void query_destroy(struct query *copy)
{
	struct owned_query *owner = (struct owned_query *)copy;

	if (!owner)
		return;
	arena_deinit(&owner->strings);
	u64map_deinit(&owner->unfolded);
	free(owner);
}
