#include "engine/intake.h"

#include "base/log.h"
#include "base/number.h"
#include "engine/gaps.h"
#include "engine/recording.h"
#include "machine/data.h"
#include "machine/runtime.h"
#include "sampling/proc/kernel_maps.h"

#include <inttypes.h>

#define LOOK_UP_AT_MOST_EVERY (250 * MILLISECOND)

static uint64_t run_time(const struct model *model, uint64_t time)
{
	return subtract_or_zero(time, model->start_time);
}

static void close_slices(struct model *model, uint64_t time)
{
	struct profile *profile = &model->profile;

	sample_batch_flush(&model->batch);
	profile_bridge_gap(profile, time);
	while (profile->next_cut <= time) {
		waits_count_until(&model->waits, profile->next_cut);
		profile_advance(profile, profile->next_cut);
	}
}

void model_advance(struct model *model, uint64_t time)
{
	struct span *open = &model->profile.open.span;

	time = run_time(model, time);
	if (time >= model->profile.next_cut)
		close_slices(model, time);
	open->to = MAX(open->to, time);
}

static void look_up_maps(struct model *model, struct process *process, uint64_t time)
{
	const struct proc_lookup *lookup = &model->lookup;
	bool has_holes = process->scan_has_holes;

	if (process->pid <= 0 || !lookup->process || model_is_in_gap(model) ||
	    (process->looked_up_at && time <= process->looked_up_at + LOOK_UP_AT_MOST_EVERY))
		return;
	process->looked_up_at = time;
	if (lookup->process(lookup->context, process->pid) && !has_holes)
		process->known_in = model->machine.epoch;
}

/* The thread of a record, once its source has said what it can about anything that we lack. */
static inline struct thread *known_thread(struct model *model, const struct record *record,
					  bool needs_maps)
{
	struct machine *machine = &model->machine;
	const struct proc_lookup *lookup = &model->lookup;
	struct thread *thread = machine_thread(machine, record->pid, record->tid);

	if (needs_maps && thread->process->known_in != machine->epoch) {
		if (thread->process->checked_in != machine->epoch) {
			gaps_check_process(model, record->pid, record->tid);
			thread = machine_thread(machine, record->pid, record->tid);
		}
		look_up_maps(model, thread->process, record->time);
	}
	if (!thread->named && thread->tid > 0 && lookup->thread)
		lookup->thread(lookup->context, thread->process->pid, thread->tid);
	thread->named = true;
	return thread;
}

bool model_prepare_target(struct model *model, pid_t pid, pid_t tid)
{
	const struct thread *thread =
		known_thread(model, &(struct record){ .pid = pid, .tid = tid }, true);

	process_open_vm_early(&model->machine, thread);
	return thread->process->vm || thread->process->interpreter;
}

static const char *cgroup_path(struct model *model, uint64_t id)
{
	const struct u64map *cgroups = &model->machine.cgroups;
	uint64_t now = model_now(model);

	if (id && !u64map_get(cgroups, id) && model->lookup.cgroups &&
	    (!model->cgroups_looked_up_at ||
	     now > model->cgroups_looked_up_at + 4 * LOOK_UP_AT_MOST_EVERY)) {
		model->cgroups_looked_up_at = now;
		model->lookup.cgroups(model->lookup.context);
	}
	return u64map_get_pointer(cgroups, id);
}

/* What a record tells of its context that its thread does not. */
struct record_context {
	int32_t machine;
	uint32_t data;
	enum task_state state;
};

static void make_context(struct model *model, struct thread *thread, struct record_context given)
{
	struct profile *profile = &model->profile;
	const struct process *process = thread->process;
	const char *cgroup = cgroup_path(model, thread->cgroup);
	struct context context = {
		.thread = thread->serial,
		.process = process->serial,
		.tid = thread->tid,
		.pid = process->pid,
		.comm = strpool_intern(&profile->strings, thread->comm),
		.process_name = strpool_intern(&profile->strings, process->name),
		.cgroup = cgroup ? strpool_intern(&profile->strings, cgroup) : 0,
		.state = given.state,
		.machine = given.machine,
		.data = given.data,
	};

	/* A cgroup without a name is looked up again the next time. */
	thread->memo = (struct context_memo){ cgroup ? thread->cgroup : 0,
					      profile->generation,
					      process->renames,
					      given.data,
					      given.state,
					      profile_context(profile, &context) };
}

static inline uint32_t context_of(struct model *model, struct thread *thread,
				  struct record_context given)
{
	const struct context_memo *memo = &thread->memo;

	if (memo->generation != model->profile.generation ||
	    memo->renames != thread->process->renames || memo->cgroup != thread->cgroup ||
	    memo->data != given.data || memo->state != given.state)
		make_context(model, thread, given);
	return memo->context;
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
	if (machine->tracks_data && sample->address)
		given.data = data_location(model, thread, sample->address);
	if (sample->cgroup)
		thread->cgroup = sample->cgroup;
	/* Its cgroup's name may have to be looked up, and so recorded, first. */
	if (model->recorder) {
		cgroup_path(model, thread->cgroup);
		recording_add_sample(model->recorder, record, stack);
	}
	if (!sample->begins_wait) {
		key.context = context_of(model, thread, given);
		sample_batch_add(&model->batch, key,
				 (struct location){ leaf.offset, dso_id(leaf.dso) },
				 MAX(sample->period, 1));
		if (sample->timed)
			model->profile.open.timing.weight += MAX(sample->period, 1);
	} else if (!thread->exited && thread->tid > 0) {
		key.leaf = profile_location(&model->profile, dso_id(leaf.dso), leaf.offset);
		waits_note_stack(&model->waits, thread->serial, key, sample->period);
	}
}

static void take_switch(struct model *model, const struct record *record)
{
	if (record->tid <= 0)
		return;
	struct thread *thread = known_thread(model, record, false);
	bool preempted = record->context_switch.preempted;
	uint64_t time = MAX(run_time(model, record->time), model->profile.open.span.from);

	if (!record->context_switch.out)
		waits_switch_in(&model->waits, thread->serial, time);
	else if (!thread->exited)
		waits_switch_out(
			&model->waits, thread->serial,
			(struct wait_start){
				.time = time,
				.context = context_of(model, thread,
						      (struct record_context){
							      .state = preempted ? TASK_PREEMPTED
										 : TASK_SLEEPING }),
				.cpu = (uint16_t)record->cpu,
				.preempted = preempted,
				.before_watching = record->synthetic,
			});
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
	case RECORD_EXIT:
		if ((thread = machine_find_thread(&model->machine, record->tid)))
			waits_forget_thread(&model->waits, thread->serial);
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
