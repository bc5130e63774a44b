/* Takes excerpts (store/excerpt.h) of a model, and starts the jobs for the names that they lack. */
#pragma once

#include "engine/model.h"
#include "store/excerpt.h"

/* Of the model's own slices, as far as they touch the span. */
struct excerpt *model_excerpt(struct model *model, const struct engine_status *status,
			      struct span span);

/* Of slices that have been loaded into its tables. */
struct excerpt *model_excerpt_of(struct model *model, const struct engine_status *status,
				 const struct profile_snapshot *snapshot, struct span span);
