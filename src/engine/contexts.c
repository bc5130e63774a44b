#include "engine/contexts.h"

#define LOOK_UP_AT_MOST_EVERY (250 * MILLISECOND)

void look_up_maps(struct model *model, struct process *process, uint64_t time)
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

const char *cgroup_path(struct model *model, uint64_t id)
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

void make_context(struct model *model, struct thread *thread, struct record_context given)
{
	struct profile *profile = &model->profile;
	const struct process *process = thread->process;
	const char *command_line = process->command_line.text;
	const char *cgroup = cgroup_path(model, thread->cgroup);
	struct context context = {
		.thread = thread->serial,
		.process = process->serial,
		.tid = thread->tid,
		.pid = process->pid,
		.comm = strpool_intern(&profile->strings, thread->comm),
		.process_name = strpool_intern(&profile->strings, process->name),
		.cgroup = cgroup ? strpool_intern(&profile->strings, cgroup) : 0,
		.command_line = command_line ? strpool_intern(&profile->strings, command_line) : 0,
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
