#include "engine/wait_intake.h"

#include "base/log.h"
#include "engine/contexts.h"
#include "engine/switch_waits.h"
#include "engine/traced_waits.h"
#include "machine/data.h"
#include "record/clip.h"

void take_stack_of_wait(struct model *model, const struct record *record,
			const struct thread *thread, struct cell_key stack)
{
	uint64_t id = sample_wait_id(&record->sample);

	if (record->sample.ends_wait) {
		waits_note_waker(&model->waits, id, record->tid,
				 profile_stack(&model->profile, stack.callers, stack.leaf));
	} else if (!thread->exited && thread->tid > 0) {
		struct thread_waits *own = waits_of(&model->waits, thread->serial);

		/* A scan's stack is never better than one that the wait has already. */
		if (record->synthetic && id && id <= own->stack_id)
			return;
		own->stack = stack;
		own->stack_id = id;
		if (!record->synthetic)
			model->waits.period = record->sample.period;
	}
}

static uint32_t context_with(struct model *model, struct thread *thread, enum task_state state,
			     const struct wait_details *details)
{
	struct profile *profile = &model->profile;
	uint32_t id = context_of(model, thread, (struct record_context){ .state = state });

	if (!details)
		return id;
	struct context context = profile_context_at(profile, id);

	context.wait = intern(&profile->wait_details, details, sizeof *details);
	return profile_context(profile, &context);
}

void take_switch(struct model *model, const struct record *record)
{
	static const struct wait_details found_asleep = { .reason = REASON_OTHER,
							  .before_watching = true };
	struct profile *profile = &model->profile;

	/* Only heattop's own recordings say when the watch began. */
	if (!profile->conditions.watches.count)
		conditions_set_watch(&profile->conditions, WATCH_RECORDED_SWITCHES, 0);
	if (record->tid <= 0)
		return;
	struct thread *thread = known_thread(model, record, false);
	bool preempted = record->context_switch.preempted;
	uint64_t time = CLAMP(model_run_time(model, record->time), profile->open.span.from,
			      profile_now(profile));

	if (!record->context_switch.out)
		waits_switch_in(&model->waits, thread->serial, time);
	else if (!thread->exited)
		waits_switch_out(&model->waits, thread->serial,
				 (struct switch_out){
					 time,
					 context_with(model, thread,
						      preempted ? TASK_PREEMPTED : TASK_SLEEPING,
						      record->synthetic ? &found_asleep : NULL),
					 (uint16_t)record->cpu,
					 preempted,
					 .was_found_asleep = record->synthetic,
				 });
}

static uint32_t lock_location(struct model *model, const struct thread *thread, uint64_t address)
{
	struct code variable = resolve_variable(thread, address);

	return variable.dso
		       ? profile_location(&model->profile, DATA_LOCATION | dso_id(variable.dso),
					  variable.offset)
		       : 0;
}

static struct wait_details details_of(struct model *model, const struct thread *thread,
				      const struct wait_record *wait)
{
	struct strpool *strings = &model->profile.strings;
	struct wait_details details = {
		.waker_pid = wait->waker_pid,
		.waker_tid = wait->waker_tid,
		.waker_name = strpool_intern(strings, wait->waker_name),
		.waker_stack = waits_take_waker(&model->waits, wait->id, wait->waker_tid),
		.resource = strpool_intern(strings, wait->resource),
		.lock = wait->lock ? lock_location(model, thread, wait->lock) : 0,
		.reason = wait->reason,
		.waker = wait->waker,
		.is_for_work = wait->is_for_work,
		.before_watching = wait->before_watching,
	};

	if (wait->waker_pid > 0 && wait->waker_tid > 0)
		details.waker_thread =
			machine_thread(&model->machine, wait->waker_pid, wait->waker_tid)->serial;
	return details;
}

void take_traced_wait(struct model *model, const struct record *record)
{
	if (record->tid <= 0 || record->wait.waker_tid == record->tid)
		return;
	struct thread *thread = known_thread(model, record, record->wait.lock);
	struct wait_record wait = record->wait;

	if (thread->exited)
		return;
	struct wait_details details = details_of(model, thread, &wait);
	uint32_t context = context_with(
		model, thread, wait_record_is_runnable(&wait) ? TASK_PREEMPTED : TASK_SLEEPING,
		&details);

	wait_record_shift(&wait, model->start_time);
	waits_take_traced(&model->waits, &wait,
			  (struct traced_origin){ thread->serial, profile_now(&model->profile),
						  context, (uint16_t)record->cpu,
						  .has_stacks = model->unwinder });
}

void take_watch(struct model *model, const struct record *record)
{
	uint64_t time = model_run_time(model, record->time);

	if (!record->watch.lost_until) {
		waits_watch(&model->waits, record->watch.kind, time);
		return;
	}
	log_warning("records of waits may have been lost");
	waits_lose(&model->waits, (struct span){ MIN(time, profile_now(&model->profile)),
						 model_run_time(model, record->watch.lost_until) });
}
