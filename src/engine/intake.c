#include "engine/intake.h"

#include "base/log.h"
#include "base/number.h"
#include "engine/contexts.h"
#include "engine/recording.h"
#include "engine/wait_intake.h"
#include "machine/data.h"
#include "machine/runtime.h"
#include "sampling/proc/kernel_maps.h"

#include <assert.h>
#include <inttypes.h>

static void close_slices(struct model *model, uint64_t time)
{
	struct profile *profile = &model->profile;

	sample_batch_flush(&model->batch);
	profile_bridge_gap(profile, time);
	while (profile->next_cut <= time) {
		profile->open.span.to = profile->next_cut;
		waits_count_until(&model->waits, profile->next_cut);
		profile_advance(profile, profile->next_cut);
	}
}

void model_advance(struct model *model, uint64_t time)
{
	struct span *open = &model->profile.open.span;

	time = model_run_time(model, time);
	if (time >= model->profile.next_cut)
		close_slices(model, time);
	open->to = MAX(open->to, time);
}

bool model_prepare_target(struct model *model, pid_t pid, pid_t tid)
{
	const struct thread *thread =
		known_thread(model, &(struct record){ .pid = pid, .tid = tid }, true);

	process_open_vm_early(&model->machine, thread);
	return thread->process->vm || thread->process->interpreter;
}

static uint32_t callers_of(struct model *model, const struct stack *stack)
{
	vec_reserve(&model->callers, stack->count);
	struct location *callers = model->callers.items;
	size_t count = 0;

	if (stack->end != STACK_WHOLE)
		callers[count++] = (struct location){ LABEL_TRUNCATED, 0 };
	for (const struct code *frame = &stack->frames[stack->count - 1]; frame > stack->frames;
	     frame--)
		callers[count++] = (struct location){ frame->offset, dso_id(frame->dso) };
	return sample_batch_stack(&model->batch, callers, count);
}

static struct machine *guest_of(struct model *model, struct process *vmm)
{
	if (!vmm->guest) {
		machine_guest(&model->machine, vmm);
		synthesize_guest(model->pools[POOL_OPENER], &model->dsos.options->guests, vmm->pid,
				 model_sink(model));
	}
	return vmm->guest;
}

static uint32_t data_location(struct model *model, const struct thread *thread, uint64_t address)
{
	struct code data = resolve_data(&model->machine, thread, address);

	/* Nothing reports an mremap. */
	if (data.dso == model->dsos.unknown)
		thread->process->known_in = 0;
	return profile_location(&model->profile, DATA_LOCATION | dso_id(data.dso), data.offset);
}

/* The time that a sample stands for; 0 if its event does not tell. */
static uint64_t length_of(const struct event_info *event, const struct sample *sample)
{
	if (!event_has_intervals(event))
		return 0;
	return event->in_nanoseconds ? sample->period : SECOND / event->frequency;
}

static inline void count_sample(struct model *model, const struct record *record,
				struct cell_key key, struct code leaf)
{
	const struct sample *sample = &record->sample;
	struct waiting_sample *added = sample_batch_add(&model->batch);

	added->key = key;
	added->leaf = (struct location){ leaf.offset, dso_id(leaf.dso) };
	added->weight = MAX(sample->period, 1);
	added->time = model_run_time(model, record->time);
	added->length = length_of(&model->events[sample->event], sample);
	if (sample->timed)
		model->profile.open.timing.weight += MAX(sample->period, 1);
}

/* They are in one slice, and no record of maps or tasks lies between them. */
static void take_repeats(struct model *model, struct record record, struct thread *thread,
			 struct cell_key key)
{
	uint64_t end = record.sample.repeats[record.sample.repeat_count - 1].time;

	assert(!model->recorder && model_run_time(model, end) < model->profile.next_cut);
	model_advance(model, end);
	model->last_activity = MAX(model->last_activity, end);
	if (model->kernel_code_lost_until)
		gaps_restore_kernel_code(model);
	while (record_next_repeat(&record)) {
		if (!process_is_known_at(model, thread->process, record.time)) {
			thread = known_thread(model, &record, true);
			key.context = context_of(model, thread, (struct record_context){ 0 });
		}
		count_sample(model, &record, key, resolve_sample(&model->machine, thread, &record));
	}
}

static void take_sample(struct model *model, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct thread *thread = known_thread(model, record, true);
	struct cell_key key = { .cpu = (uint16_t)record->cpu, .event = sample->event };
	struct machine *machine = &model->machine;
	struct record_context given = { 0 };
	const struct stack *stack = NULL;
	struct code leaf;

	if (model->kernel_code_lost_until)
		gaps_restore_kernel_code(model);
	if (mode_is_guest(record->mode) && record->pid <= 0) {
		leaf = (struct code){ model->dsos.guest, 0 };
	} else if (mode_is_guest(record->mode)) {
		machine = guest_of(model, thread->process);
		thread = machine_guest_thread(machine, record->tid);
		given.machine = machine->vmm;
		leaf = resolve_sample(machine, thread, record);
	} else if (model->unwinder &&
		   (sample->chain_length || sample->registers || sample->lacks_user_part)) {
		stack = unwind_sample(model->unwinder, thread, record);

		stack_sizer_note(&model->sizer, stack);
		key.callers = callers_of(model, stack);
		key.ending = stack->end;
		leaf = stack->frames[0];
	} else {
		leaf = resolve_sample(machine, thread, record);
	}
	if (machine->tracks_data && sample->address && !sample_wait_id(sample))
		given.data = data_location(model, thread, sample->address);
	if (sample->cgroup)
		thread->cgroup = sample->cgroup;
	/* Its cgroup's name may have to be looked up, and so recorded, first. */
	if (model->recorder) {
		cgroup_path(model, thread->cgroup);
		recording_add_sample(model->recorder, record, stack);
	}
	if (sample_is_of_wait(sample)) {
		key.leaf = profile_location(&model->profile, dso_id(leaf.dso), leaf.offset);
		take_stack_of_wait(model, record, thread, key);
		return;
	}
	key.context = context_of(model, thread, given);
	count_sample(model, record, key, leaf);
	if (sample->repeat_count)
		take_repeats(model, *record, thread, key);
}

static void take_shortage(struct model *model, const struct shortage_record *shortage)
{
	conditions_add_shortage(&model->profile.conditions,
				(struct shortage){ span_since(shortage->span, model->start_time),
						   shortage->denied, shortage->wanted,
						   shortage->quota, shortage->period,
						   xstrdup(shortage->cgroup) });
}

static void log_loss(const struct record *record)
{
	if (record->lost.count)
		log_warning("lost %" PRIu64 " %s", record->lost.count,
			    record->lost.side_band ? "records of maps and tasks" : "samples");
	else if (record->lost.side_band)
		log_warning("records of maps and tasks may have been lost");
}

void model_take(void *context, const struct record *record)
{
	struct model *model = context;
	const struct thread *thread;

	if (!record->synthetic) {
		model_advance(model, record->time);
		model->last_activity = MAX(model->last_activity, record->time);
	}
	switch (record->type) {
	case RECORD_SAMPLE:
		take_sample(model, record);
		return;
	case RECORD_SWITCH:
		take_switch(model, record);
		break;
	case RECORD_WAIT:
		take_traced_wait(model, record);
		break;
	case RECORD_WATCH:
		take_watch(model, record);
		break;
	case RECORD_SHORTAGE:
		take_shortage(model, &record->shortage);
		break;
	case RECORD_EXIT:
		if ((thread = machine_find_thread(&model->machine, record->tid)))
			waits_forget_thread(&model->waits, thread->serial,
					    record->synthetic ? FOREVER
							      : profile_now(&model->profile));
		break;
	case RECORD_LOST:
		model->profile.open.lost += record->lost.count;
		if (record->lost.side_band)
			model->profile.open.lost_changes += record->lost.count;
		log_loss(record);
		break;
	case RECORD_THROTTLE:
		model->profile.open.throttled++;
		break;
	case RECORD_CPU_TIME:
		model->profile.open.timing.cpu_time += record->cpu_time;
		break;
	default:
		break;
	}
	struct record believed = *record;

	if (!model->lookup.process || gaps_screen(model, &believed))
		model_apply(model, &believed);
}
