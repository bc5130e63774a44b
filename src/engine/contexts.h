/* Gives a record its thread, and the profile's context for that. */
#pragma once

#include "engine/gaps.h"
#include "engine/model.h"
#include "engine/processes.h"

/* What a record tells of its context that its thread does not. */
struct record_context {
	int32_t machine;
	uint32_t data;
	enum task_state state;
};

/* The slow paths of the functions below. */
void look_up_maps(struct model *model, struct process *process, uint64_t time);
void make_context(struct model *model, struct thread *thread, struct record_context given);

/* NULL if it is unknown. It may wait for a worker. */
const char *cgroup_path(struct model *model, uint64_t id);

/* Whether known_thread() would have nothing to find out about it. */
static inline bool process_is_known_at(const struct model *model, const struct process *process,
				       uint64_t time)
{
	return process->known_in == model->machine.epoch && time < process->command_line_due;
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
	if (record->time >= thread->process->command_line_due)
		read_command_line(model, thread->process);
	return thread;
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
