#include "engine/processes.h"

#include "base/text.h"
#include "os/task_reader.h"
#include "os/user.h"

enum {
	MOST_TURNS = 250 /* that a process waits for its next reading */
};

static bool is_same_process(const struct model *model, const struct process *process,
			    uint64_t started)
{
	if (process->started)
		return started == process->started;
	return started && !model->lookup.is_replaced(model->lookup.context, process->pid);
}

/* The processes that are sampled take turns, so that their number does not add to the cost. */
static uint64_t next_turn(struct model *model, uint64_t now)
{
	uint64_t turn = model->command_line_turn;

	return model->last_turn_at =
		       CLAMP(model->last_turn_at + turn, now, now + MOST_TURNS * turn);
}

void read_command_line(struct model *model, struct process *process)
{
	uint64_t turn = model->command_line_turn, started = process->started;
	struct command_line *line = &process->command_line;

	if (!turn || process->pid <= 0) {
		process->command_line_due = FOREVER;
		return;
	}
	auto_free char *reading = task_command_line(
		model->pools[POOL_OPENER], model->dsos.host, process->pid,
		line->repeats > 1 && !line->common ? line->latest : NULL, &started);
	uint64_t now = clock_now();
	bool is_same = is_same_process(model, process, started);
	struct process *parent = machine_find_process(&model->machine, process->ancestors[0]);

	if (is_same)
		process->started = started;
	/* Brief children are taken to be like those of their siblings that could be read. */
	if (!is_same && parent && !parent->has_renamed_child)
		process->renames += command_line_keep_inherited(line);
	if (is_same && reading && parent && !line->text && line->latest)
		parent->has_renamed_child |= !text_equal(line->latest, reading);
	/* A kernel thread never has one, and a program has none early in its exec. */
	if (!is_same || !reading) {
		process->command_line_due =
			now + MIN(subtract_or_zero(now, process->program_since), MOST_TURNS * turn);
		return;
	}
	process->command_line_due = line->text ? next_turn(model, now) : now;
	process->renames += command_line_note(line, reading, now);
	if (line->repeats > 1 && !line->earlier_hash)
		process->command_line_due =
			MAX(process->command_line_due, now + model->steady_line_pause);
}

void read_process_details(struct model *model, pid_t pid, uint64_t serial,
			  struct process_details *details)
{
	const struct process *process = machine_find_process(&model->machine, pid);
	struct workers *opener = model->pools[POOL_OPENER];
	const struct host *host = model->dsos.host;
	struct task_origin origin;

	*details = (struct process_details){ 0 };
	if (!process || process->serial != serial || !process->started ||
	    !task_read_origin(opener, host, pid, &origin) || origin.started != process->started)
		return;
	auto_free char *user = user_name_aside(opener, origin.uid);

	*details = (struct process_details){ .is_known = true,
					     .uid = origin.uid,
					     .parent = origin.parent,
					     .started_at = host_boot_time(host) + origin.started };
	snprintf(details->user, sizeof details->user, "%s", user);
	snprintf(details->parent_name, sizeof details->parent_name, "%s", origin.parent_name);
	snprintf(details->cgroup, sizeof details->cgroup, "%s", origin.cgroup);
}
