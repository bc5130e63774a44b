#include "dso/retire.h"

#include "base/number.h"
#include "dso/kind.h"

static int compare_recency(const void *a, const void *b)
{
	const struct dso *x = *(struct dso *const *)a, *y = *(struct dso *const *)b;
	int order = COMPARE(y->mapped_at, x->mapped_at);

	return order ? order : COMPARE(y->id, x->id);
}

static void choose(struct retirement *retirement, const struct dso *dso)
{
	u64map_set_pointer(&retirement->offsets, dso->id, xcalloc(1, sizeof(struct u64map)));
}

static bool may_retire(const struct dso *dso)
{
	return dso->ops->retire && !dso->marked && !dso->jobs && dso_is_complete(dso);
}

void retirement_begin(struct retirement *retirement, const struct dso_set *set, size_t allowance)
{
	VEC(struct dso *) unused = { 0 };
	size_t spared = 0;

	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		/* One that is retired may have loaded its DWARF or a debug file since. */
		if (dso->ops->prune || (may_retire(dso) && dso_bytes(dso) == dso->retired_bytes))
			choose(retirement, dso);
		else if (may_retire(dso))
			vec_push(&unused, dso);
	}
	vec_sort(&unused, compare_recency);
	vec_foreach(dso, &unused) {
		if (spared < allowance)
			spared += dso_bytes(*dso);
		else
			choose(retirement, *dso);
	}
	vec_free(&unused);
}

void retirement_keep(struct retirement *retirement, struct location location)
{
	struct u64map *offsets = u64map_get_pointer(&retirement->offsets, location.dso);

	if (offsets)
		u64map_set(offsets, location.offset, 1);
}

void retirement_finish(struct retirement *retirement, struct dso_set *set)
{
	u64map_foreach(slot, &retirement->offsets) {
		struct dso *dso = dso_set_find(set, slot->key);

		if (dso->ops->prune)
			dso->ops->prune(dso, slot->pointer);
		if (may_retire(dso)) {
			dso->ops->retire(dso, slot->pointer);
			dso_forget_functions(dso);
			dso->retired_bytes = dso_bytes(dso);
		}
		u64map_deinit(slot->pointer);
		free(slot->pointer);
	}
	u64map_deinit(&retirement->offsets);
}

size_t dso_set_history_bytes(const struct dso_set *set)
{
	size_t bytes = 0;

	u64map_foreach(slot, &set->by_id) {
		const struct dso *dso = slot->pointer;

		bytes += !dso_is_retired(dso) && dso->ops->history_bytes
				 ? dso->ops->history_bytes(dso)
				 : dso->retired_bytes;
	}
	return bytes;
}
