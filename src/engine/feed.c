#include "engine/feed.h"

#include "base/log.h"

#include <inttypes.h>

void event_info_set_rate(struct event_info *event, const struct event_spec *spec)
{
	event->frequency = spec->attr.freq ? spec->attr.sample_freq : 0;
	event->period = spec->attr.freq ? 0 : spec->attr.sample_period;
}

void run_describe_events(struct run_state *run, const event_spec_vec *events)
{
	struct engine_status *status = &run->status;

	vec_foreach(spec, events) {
		struct event_info event = {
			.user_only = spec->attr.exclude_kernel,
			.in_nanoseconds = event_is_clock(&spec->attr),
			.measures_time = event_measures_time(&spec->attr),
			.timed = spec->timed,
			.lacks_times = spec->lacks_times,
			.lacks_periods = spec->lacks_periods,
		};

		memcpy(event.name, spec->name, sizeof event.name);
		event_info_set_rate(&event, spec);
		log_info("the event %s has type %u and config %#" PRIx64 ", and a %s of %" PRIu64,
			 event.name, spec->attr.type, (uint64_t)spec->attr.config,
			 event.frequency ? "frequency" : "period", event.frequency + event.period);
		run->model.events[status->event_count] = event;
		status->events[status->event_count++] = event;
	}
}

void run_end(struct run_state *run, uint64_t time)
{
	struct model *model = &run->model;

	model_advance(model, time);
	model_cut(model);
	if (model->recorder)
		recorder_end(model->recorder, model_now(model));
	model->recorder = NULL;
	model->lookup = (struct proc_lookup){ 0 };
	model->is_complete = true;
	dso_set_refresh(&model->dsos);
	run->status.ended = run->has_news = true;
	log_info("the run ends after %.3f s%s", to_seconds(profile_now(&model->profile)),
		 run->status.targets_ended ? ", with its last target" : "");
}
