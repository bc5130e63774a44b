#include "machine/machine.h"

#include "base/text.h"
#include "dso/dso_kernel.h"
#include "machine/data.h"
#include "machine/kernel.h"

enum {
	MAX_CGROUPS = 65536
};

void machine_init(struct machine *machine, struct dso_set *dsos)
{
	*machine = (struct machine){
		.dsos = dsos, .host = machine, .kernel = dso_set_add_kernel(dsos, 0), .era = 1
	};
}

struct machine *machine_guest(struct machine *host, struct process *vmm)
{
	if (!vmm->guest) {
		struct machine guest = { host->dsos, host, vmm->pid,
					 .kernel = dso_set_add_kernel(host->dsos, vmm->pid) };

		vmm->guest = xcopy(&guest, sizeof guest);
	}
	return vmm->guest;
}

static void forget_program(struct process *process)
{
	if (process->guest)
		machine_deinit(process->guest);
	free(process->guest);
	process->guest = NULL;
	map_set_release(process->maps);
	map_set_release(process->data_maps);
	free(process->jitdump_path);
	process->maps = process->data_maps = NULL;
	process->jitdump_path = NULL;
	process->jit = NULL;
	process->runtime = RUNTIME_UNKNOWN;
}

static void release_thread(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;

	process->live_threads -= !thread->exited;
	free(thread);
	if (--process->threads)
		return;
	if (machine_find_process(machine, process->pid) == process)
		u64map_remove(&machine->processes, (uint32_t)process->pid);
	forget_program(process);
	free(process);
}

static void forget_cgroups(struct machine *machine)
{
	u64map_foreach(slot, &machine->cgroups)
		free(slot->pointer);
	u64map_deinit(&machine->cgroups);
}

void machine_deinit(struct machine *machine)
{
	u64map_foreach(slot, &machine->threads)
		release_thread(machine, slot->pointer);
	u64map_deinit(&machine->threads);
	u64map_deinit(&machine->processes);
	forget_cgroups(machine);
	map_set_release(machine->kernel_maps);
	map_set_release(machine->ksymbols);
	vec_free(&machine->exited);
}

/* It takes the place of any earlier process with that pid, which its threads keep alive. */
static struct process *add_process(struct machine *machine, pid_t pid)
{
	struct process process = { .serial = ++machine->host->last_serial,
				   .pid = pid,
				   .name = UNKNOWN_NAME };
	struct process *added = xcopy(&process, sizeof process);

	u64map_set_pointer(&machine->processes, (uint32_t)pid, added);
	return added;
}

static void name_thread(struct thread *thread, const char *comm)
{
	struct process *process = thread->process;

	snprintf(thread->comm, sizeof thread->comm, "%s", comm);
	thread->named = true;
	process->renames++;
	if (thread->tid == process->pid || text_equal(process->name, UNKNOWN_NAME))
		memcpy(process->name, thread->comm, sizeof process->name);
}

static struct thread *add_thread(struct machine *machine, struct process *process, pid_t tid)
{
	struct thread fresh = { .serial = ++machine->host->last_serial,
				.tid = tid,
				.process = process,
				.comm = UNKNOWN_NAME };
	struct thread *thread = xcopy(&fresh, sizeof fresh),
		      *old = machine_find_thread(machine, tid);

	process->threads++;
	process->live_threads++;
	/* Any task outside our pid namespace has the id 0, as the idle one does. */
	if (tid == 0)
		name_thread(thread,
			    (!machine->dsos->origin || machine->dsos->origin->is_of_this_boot) &&
					    procfs_is_nested(machine->dsos->host)
				    ? "[outside]"
				    : "swapper");
	u64map_set_pointer(&machine->threads, (uint32_t)tid, thread);
	if (old)
		release_thread(machine, old);
	return thread;
}

static struct process *process_of(struct machine *machine, pid_t pid)
{
	struct process *process = machine_find_process(machine, pid);

	return process ? process : add_process(machine, pid);
}

struct thread *machine_make_thread(struct machine *machine, pid_t pid, pid_t tid)
{
	return add_thread(machine, process_of(machine, pid), tid);
}

struct thread *machine_guest_thread(struct machine *guest, pid_t tid)
{
	struct thread *thread = machine_thread(guest, guest->vmm, tid);

	if (!thread->named) {
		auto_free char *name = xasprintf("[guest/%d]", guest->vmm);

		name_thread(thread, name);
	}
	return thread;
}

static void inherit(struct process *child, const struct process *parent)
{
	child->maps = map_set_share(parent->maps);
	child->data_maps = map_set_share(parent->data_maps);
	child->known_in = parent->known_in;
	child->runtime = parent->runtime;
	memcpy(child->ancestors + 1, parent->ancestors, sizeof child->ancestors - sizeof(pid_t));
}

static void apply_fork(struct machine *machine, const struct record *record)
{
	const struct thread *parent = machine_find_thread(machine, record->parent.tid);
	const struct process *parent_process = machine_find_process(machine, record->parent.pid);
	bool is_thread = record->pid == record->parent.pid;
	struct process *process =
		is_thread ? process_of(machine, record->pid) : add_process(machine, record->pid);
	char comm[COMM_SIZE] = "";

	if (!is_thread) {
		process->ancestors[0] = record->parent.pid;
		if (parent_process && record->parent.pid > 0)
			inherit(process, parent_process);
	}
	if (parent && parent->named && parent->tid > 0)
		memcpy(comm, parent->comm, sizeof comm);
	struct thread *thread = add_thread(machine, process, record->tid);

	if (*comm)
		name_thread(thread, comm);
}

static void apply_comm(struct machine *machine, const struct record *record)
{
	struct thread *thread = machine_thread(machine, record->pid, record->tid);
	struct process *process = thread->process;

	if (record->comm.exec) {
		/* A thread that execs takes the id of the leader, whose exit has been reported. */
		if (thread->exited)
			thread = add_thread(machine, process, record->tid);
		forget_program(process);
	}
	if (record->comm.exec || record->comm.follows_maps)
		process->known_in = machine->era;
	if (record->comm.parent)
		process->ancestors[0] = record->comm.parent;
	name_thread(thread, record->comm.name);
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

struct file_user thread_as_user(const struct thread *thread, const struct map *map)
{
	struct file_user user = { .tid = thread->tid,
				  .start = map->start,
				  .end = map->end,
				  .mapped_at = map->mapped_at };

	memcpy(user.ancestors, thread->process->ancestors, sizeof user.ancestors);
	return user;
}

/* A runtime tells where its jitdump file is by mapping it. */
static void note_runtime(struct process *process, const char *path)
{
	const char *name = text_base_name(path);

	if (text_after(name, "jit-") && text_ends_with(name, ".dump")) {
		free(process->jitdump_path);
		process->jitdump_path = xstrdup(path);
	} else if (runtime_of_file(name) != RUNTIME_UNKNOWN && process->runtime != RUNTIME_JVM) {
		process->runtime = runtime_of_file(name);
	}
}

static void apply_map(struct machine *machine, const struct record *record)
{
	struct map map = { record->map.start, record->map.end, record->map.offset, record->time };

	struct thread *thread = machine_thread(machine, record->pid, record->tid);
	struct process *process = thread->process;
	const struct map *old = map_set_find(process->maps, map.start);

	if (machine->tracks_data)
		data_apply_map(machine, thread, record);
	if (record->map.data)
		return;
	if (!mapping_is_anonymous(&record->map)) {
		struct file_user user = thread_as_user(thread, &map);

		map.dso = dso_set_for_map(machine->dsos, &record->map, &user);
		note_runtime(process, record->map.path);
	} else if (old) {
		map.replaced = old->dso ? old->dso : old->replaced;
		map.offset = old->offset + (map.start - old->start);
	}
	map_set_insert(&process->maps, &map);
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
		forget_cgroups(machine);
	if (!u64map_get(&machine->cgroups, record->cgroup.id))
		u64map_set_pointer(&machine->cgroups, record->cgroup.id,
				   xstrdup(record->cgroup.path));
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
	else if (record->type == RECORD_LOST && record->lost.side_band)
		machine->era++;
}

void machine_reap(struct machine *machine, uint64_t time)
{
	size_t count = 0;

	for (; count < machine->exited.count && machine->exited.items[count].time < time; count++) {
		struct exited_thread exited = machine->exited.items[count];
		struct thread *thread = machine_find_thread(machine, exited.tid);

		if (thread && thread->serial == exited.serial) {
			u64map_remove(&machine->threads, (uint32_t)exited.tid);
			release_thread(machine, thread);
		}
	}
	vec_remove(&machine->exited, 0, count);
}

static void mark(struct dso *dso)
{
	if (dso)
		dso->marked = true;
}

static void mark_maps(const struct map_set *maps, struct u64map *visited)
{
	if (u64map_get(visited, (uintptr_t)maps))
		return;
	u64map_set(visited, (uintptr_t)maps, 1);
	for (const struct map *map = NULL; (map = map_set_next(maps, map));) {
		mark(map->dso);
		mark(map->replaced);
	}
}

void machine_mark_dsos(const struct machine *machine)
{
	CLEANUP(u64map_deinit) struct u64map visited = { 0 };

	mark(machine->kernel);
	mark_maps(machine->kernel_maps, &visited);
	mark_maps(machine->ksymbols, &visited);
	/* By way of the threads, as a process whose pid was reused is in no table. */
	u64map_foreach(slot, &machine->threads) {
		const struct process *process = ((const struct thread *)slot->pointer)->process;

		mark(process->jit);
		mark_maps(process->maps, &visited);
		mark_maps(process->data_maps, &visited);
		if (process->guest)
			machine_mark_dsos(process->guest);
	}
}
