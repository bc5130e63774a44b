#include "dso/needs.h"

struct dso_needs *needs_of(struct needs *needs, const struct dso *dso)
{
	struct dso_needs *own = u64map_get_pointer(&needs->by_dso, dso_id(dso));

	if (!own)
		u64map_set_pointer(&needs->by_dso, dso_id(dso), own = xcalloc(1, sizeof *own));
	return own;
}

void needs_deinit(struct needs *needs)
{
	u64map_foreach(slot, &needs->by_dso) {
		struct dso_needs *own = slot->pointer;

		u64map_deinit(&own->positions);
		string_vec_free(&own->sources);
		vec_free(&own->functions);
		free(own);
	}
	u64map_deinit(&needs->by_dso);
}
