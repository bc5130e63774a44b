#include "machine/machine.h"

#include "base/text.h"
#include "dso/kernel/kernel_dso.h"
#include "runtime/vm/vm.h"

#include <assert.h>

void machine_init(struct machine *machine, struct dso_set *dsos)
{
	*machine = (struct machine){
		.dsos = dsos, .host = machine, .kernel = kernel_image_create(dsos, 0), .epoch = 1
	};
}

struct machine *machine_guest(struct machine *host, struct process *vmm)
{
	if (!vmm->guest) {
		struct machine guest = { host->dsos, host, vmm->pid,
					 .kernel = kernel_image_create(host->dsos, vmm->pid) };

		vmm->guest = xcopy(&guest, sizeof guest);
	}
	return vmm->guest;
}

void process_forget_program(struct process *process)
{
	if (process->guest)
		machine_deinit(process->guest);
	free(process->guest);
	process->guest = NULL;
	map_set_release(process->maps);
	map_set_release(process->data_maps);
	free(process->jitdump_path);
	command_line_deinit(&process->command_line);
	process->maps = process->data_maps = NULL;
	process->jitdump_path = NULL;
	process->command_line_due = process->started = 0;
	process->generated = NULL;
	vm_destroy(process->vm);
	vm_destroy(process->interpreter);
	process->vm = process->interpreter = NULL;
}

static void release_thread(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;

	assert(process->threads && process->live_threads <= process->threads);
	process->live_threads -= !thread->exited;
	free(thread);
	if (--process->threads)
		return;
	if (machine_find_process(machine, process->pid) == process)
		u64map_remove(&machine->processes, (uint32_t)process->pid);
	process_forget_program(process);
	free(process);
}

void machine_forget_cgroups(struct machine *machine)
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
	machine_forget_cgroups(machine);
	map_set_release(machine->kernel_maps);
	map_set_release(machine->ksymbols);
	vec_free(&machine->exited);
	vec_free(&machine->vanished);
}

struct process *machine_add_process(struct machine *machine, pid_t pid)
{
	struct process process = { .serial = ++machine->host->last_serial,
				   .pid = pid,
				   .name = UNKNOWN_NAME,
				   .most_maps = MANY_MAPS };
	struct process *added = xcopy(&process, sizeof process);

	u64map_set_pointer(&machine->processes, (uint32_t)pid, added);
	return added;
}

void thread_set_name(struct thread *thread, const char *comm)
{
	struct process *process = thread->process;

	snprintf(thread->comm, sizeof thread->comm, "%s", comm);
	thread->named = true;
	process->renames++;
	if (thread->tid == process->pid || text_equal(process->name, UNKNOWN_NAME))
		memcpy(process->name, thread->comm, sizeof process->name);
}

struct thread *machine_add_thread(struct machine *machine, struct process *process, pid_t tid)
{
	struct thread fresh = { .serial = ++machine->host->last_serial,
				.tid = tid,
				.process = process,
				.comm = UNKNOWN_NAME };
	struct thread *thread = xcopy(&fresh, sizeof fresh),
		      *old = machine_find_thread(machine, tid);

	const struct origin *origin = machine->dsos->provider->origin;

	process->threads++;
	process->live_threads++;
	/* Any task outside our pid namespace has the id 0, as the idle one does. */
	if (tid == 0)
		thread_set_name(thread, (!origin || origin->is_of_this_boot) &&
							procfs_is_nested(machine->dsos->host)
						? "[outside]"
						: "swapper");
	u64map_set_pointer(&machine->threads, (uint32_t)tid, thread);
	if (old && !old->exited && !machine->vmm)
		vec_push(&machine->vanished, old->serial);
	if (old)
		release_thread(machine, old);
	return thread;
}

struct process *machine_process(struct machine *machine, pid_t pid)
{
	struct process *process = machine_find_process(machine, pid);

	return process ? process : machine_add_process(machine, pid);
}

struct thread *machine_make_thread(struct machine *machine, pid_t pid, pid_t tid)
{
	return machine_add_thread(machine, machine_process(machine, pid), tid);
}

struct thread *machine_guest_thread(struct machine *guest, pid_t tid)
{
	struct thread *thread = machine_thread(guest, guest->vmm, tid);

	if (!thread->named) {
		auto_free char *name = xasprintf("[guest/%d]", guest->vmm);

		thread_set_name(thread, name);
	}
	return thread;
}

struct file_user thread_as_user(const struct thread *thread, const struct map *map)
{
	struct file_user user = { .pid = thread->process->pid,
				  .tid = thread->tid,
				  .start = map->start,
				  .end = map->end,
				  .mapped_at = map->mapped_at };

	memcpy(user.ancestors, thread->process->ancestors, sizeof user.ancestors);
	return user;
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

static void mark_maps(const struct map_set *maps, struct u64map *visited)
{
	if (u64map_get(visited, (uintptr_t)maps))
		return;
	u64map_set(visited, (uintptr_t)maps, 1);
	for (const struct map *map = NULL; (map = map_set_next(maps, map));) {
		dso_mark(map->dso);
		dso_mark(map->replaced);
	}
}

void machine_mark_dsos(const struct machine *machine)
{
	CLEANUP(u64map_deinit) struct u64map visited = { 0 };

	dso_mark(machine->kernel);
	mark_maps(machine->kernel_maps, &visited);
	mark_maps(machine->ksymbols, &visited);
	/* By way of the threads, as a process whose pid was reused is in no table. */
	u64map_foreach(slot, &machine->threads) {
		const struct process *process = ((const struct thread *)slot->pointer)->process;

		dso_mark(process->generated);
		if (process->vm)
			vm_mark_dsos(process->vm);
		if (process->interpreter)
			vm_mark_dsos(process->interpreter);
		mark_maps(process->maps, &visited);
		mark_maps(process->data_maps, &visited);
		if (process->guest)
			machine_mark_dsos(process->guest);
	}
}
