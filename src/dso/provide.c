#include "dso/provide.h"

#include "dso/code.h"
#include "dso/kind.h"

void provide_needs(struct dso_set *set, const struct needs *needs)
{
	u64map_foreach(slot, &needs->by_dso) {
		const struct dso_needs *own = slot->pointer;
		struct dso *dso = dso_set_find(set, slot->key);

		vec_foreach(function, &own->functions)
			dso_load_function(dso, function->offset, function->size);
		if (dso->ops->provide)
			dso->ops->provide(dso, own);
	}
}
