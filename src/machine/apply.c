#include "machine/apply.h"

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "dso/dso_lookup.h"
#include "machine/data.h"
#include "machine/kernel.h"
#include "runtime/generated.h"
#include "runtime/vm/vm.h"

enum {
	MAX_CGROUPS = 65536
};

static bool is_in_gap(const struct machine *machine, const struct record *record)
{
	return machine->gap_end && record->time <= machine->gap_end;
}

static void inherit(struct process *child, const struct process *parent)
{
	child->maps = map_set_share(parent->maps);
	child->data_maps = map_set_share(parent->data_maps);
	child->known_in = parent->known_in;
	child->checked_in = parent->checked_in;
	child->most_maps = parent->most_maps;
	child->command_line = command_line_for_fork(&parent->command_line);
	child->interpreter = vm_for_fork(parent->interpreter);
	memcpy(child->ancestors + 1, parent->ancestors, sizeof child->ancestors - sizeof(pid_t));
}

static void apply_fork(struct machine *machine, const struct record *record)
{
	const struct thread *parent = machine_find_thread(machine, record->parent.tid);
	const struct process *parent_process = machine_find_process(machine, record->parent.pid);
	bool is_thread = record->pid == record->parent.pid;
	struct process *process = is_thread ? machine_process(machine, record->pid)
					    : machine_add_process(machine, record->pid);
	char comm[COMM_SIZE] = "";

	if (!is_thread) {
		process->ancestors[0] = record->parent.pid;
		process->program_since = record->synthetic ? 0 : record->time;
		if (parent_process && record->parent.pid > 0)
			inherit(process, parent_process);
		if (is_in_gap(machine, record))
			process->checked_in = 0; /* its exec may be among the lost */
	}
	if (parent && parent->named && parent->tid > 0)
		memcpy(comm, parent->comm, sizeof comm);
	struct thread *thread = machine_add_thread(machine, process, record->tid);

	if (*comm)
		thread_set_name(thread, comm);
}

static void apply_comm(struct machine *machine, const struct record *record)
{
	struct thread *thread = machine_thread(machine, record->pid, record->tid);
	struct process *process = thread->process;

	if (record->comm.exec) {
		/* A thread that execs takes the id of the leader, whose exit has been reported. */
		if (thread->exited)
			thread = machine_add_thread(machine, process, record->tid);
		if (process->generated)
			generated_note_exec(process->generated, record->time);
		/* Without a name, it only stands for an exec that may have been lost. */
		if (!text_equal(record->comm.name, UNKNOWN_NAME))
			process->program_since = record->time;
		process_forget_program(process);
	}
	if ((record->comm.exec && !is_in_gap(machine, record)) || record->comm.follows_maps)
		process->known_in = machine->epoch;
	if (record->comm.parent)
		process->ancestors[0] = record->comm.parent;
	thread_set_name(thread, record->comm.name);
}

static void apply_exit(struct machine *machine, const struct record *record)
{
	struct thread *thread = machine_find_thread(machine, record->tid);

	if (!thread || thread->exited)
		return;
	thread->exited = true;
	thread->process->live_threads--;
	vec_push(&machine->exited, { record->time, thread->tid, thread->serial });
}

/* To be called after each map. One from /proc is known to be live, so it raises the limit. */
static void limit_maps(struct process *process, const struct record *record)
{
	size_t count = MAX(map_set_count(process->maps), map_set_count(process->data_maps));

	if (count <= process->most_maps)
		return;
	if (record->synthetic) {
		process->most_maps = 2 * count;
		return;
	}
	if (map_set_count(process->maps) > MANY_MAPS)
		map_set_thin(&process->maps);
	if (map_set_count(process->data_maps) > MANY_MAPS)
		map_set_thin(&process->data_maps);
	log_debug("process %d has had %zu maps, so some are forgotten", process->pid, count);
	/* Its next sample has /proc tell which are still there. */
	process->known_in = 0;
	process->looked_up_at = 0;
	process->most_maps = MANY_MAPS;
}

static void note_file(struct process *process, const char *path, uint64_t time)
{
	process->new_files_from = MIN(process->new_files_from, time);
	if (is_jitdump_path(path)) {
		free(process->jitdump_path);
		process->jitdump_path = xstrdup(path);
	}
}

static void add_code_map(struct machine *machine, const struct thread *thread,
			 const struct record *record)
{
	struct map map = { record->map.start, record->map.end, record->map.offset, record->time };
	struct process *process = thread->process;
	const struct map *old = map_set_find(process->maps, map.start);

	map.is_anonymous = mapping_is_anonymous(&record->map);
	map.is_shared = mapping_is_shared_memory(&record->map);
	if (!map.is_anonymous) {
		struct file_user user = thread_as_user(thread, &map);

		map.dso = dso_for_map(machine->dsos, &record->map, &user);
		note_file(process, record->map.path, record->time);
	} else if (old) {
		map.replaced = old->dso ? old->dso : old->replaced;
		map.offset = old->offset + (map.start - old->start);
	}
	map_set_insert(&process->maps, &map);
}

static void apply_map(struct machine *machine, const struct record *record)
{
	struct thread *thread = machine_thread(machine, record->pid, record->tid);

	if (text_equal(record->map.path, UNKNOWN_NAME)) {
		map_set_remove(&thread->process->maps, record->map.start, record->map.end);
		map_set_remove(&thread->process->data_maps, record->map.start, record->map.end);
		return;
	}
	if (machine->tracks_data)
		data_apply_map(machine, thread, record);
	if (!record->map.data)
		add_code_map(machine, thread, record);
	limit_maps(thread->process, record);
}

static void apply_kernel_map(struct machine *machine, const struct record *record)
{
	if (record->mode == MODE_KERNEL)
		kernel_apply_map(machine, &record->map);
	else if (record->pid > 0)
		kernel_apply_map(
			machine_guest(machine,
				      machine_thread(machine, record->pid, record->pid)->process),
			&record->map);
}

/* Nothing reports a cgroup's end. Those that remain are learnt again when they are sampled. */
static void apply_cgroup(struct machine *machine, const struct record *record)
{
	if (!record->synthetic && machine->cgroups.count >= MAX_CGROUPS)
		machine_forget_cgroups(machine);
	if (!u64map_get(&machine->cgroups, record->cgroup.id))
		u64map_set_pointer(&machine->cgroups, record->cgroup.id,
				   xstrdup(record->cgroup.path));
}

/* Each CPU's ring has a gap of its own, and one that ends within another's changes nothing. */
static void apply_loss(struct machine *machine, const struct record *record)
{
	if (!record->lost.kernel_code && record->lost.until > machine->gap_end) {
		machine->gap_end = record->lost.until;
		machine->epoch++;
	}
}

void machine_apply(struct machine *machine, const struct record *record)
{
	bool of_a_task = record->pid > 0 && record->tid > 0;

	if (record->type == RECORD_MAP && mode_is_kernel(record->mode))
		apply_kernel_map(machine, record);
	else if (record->type == RECORD_MAP && of_a_task && !mode_is_guest(record->mode))
		apply_map(machine, record);
	else if (record->type == RECORD_KSYMBOL)
		kernel_apply_ksymbol(machine, record);
	else if (record->type == RECORD_COMM && of_a_task)
		apply_comm(machine, record);
	else if (record->type == RECORD_FORK && of_a_task)
		apply_fork(machine, record);
	else if (record->type == RECORD_EXIT && of_a_task)
		apply_exit(machine, record);
	else if (record->type == RECORD_CGROUP)
		apply_cgroup(machine, record);
	else if (record->type == RECORD_LOST)
		apply_loss(machine, record);
}
