#include "engine/excerpts.h"

#include "dso/provide.h"
#include "profile/wait_changes.h"
#include "query/exact_window.h"

struct excerpt *model_excerpt_of(struct model *model, const struct engine_status *status,
				 const struct profile_snapshot *snapshot, struct span span)
{
	CLEANUP(needs_deinit) struct needs needs = { 0 };
	struct excerpt_source source = { &model->profile, snapshot, &model->dsos, status,
					 model->is_complete ? NULL : model->lock };
	struct excerpt *excerpt = excerpt_take(&source, span, &needs);

	provide_needs(&model->dsos, &needs);
	u64map_foreach(slot, &needs.by_dso)
		excerpt->incomplete |= dso_is_loading(dso_set_find(&model->dsos, slot->key));
	notices_list(&model->notices, model->start_time + span.from, true, &excerpt->notices);
	return excerpt;
}

struct excerpt *model_excerpt(struct model *model, const struct engine_status *status,
			      struct span span)
{
	struct profile *profile = &model->profile;

	sample_batch_flush(&model->batch);
	waits_count_until(&model->waits, profile_now(profile));
	struct profile_snapshot snapshot = profile_begin_reading(profile, !model->is_complete);
	struct excerpt *excerpt =
		model_excerpt_of(model, status, &snapshot, widen_to_slices(&snapshot, span));

	profile_end_reading(profile, &snapshot);
	profile_catch_up_on_waits(profile);
	return excerpt;
}
