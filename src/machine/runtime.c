#include "machine/runtime.h"

#include "base/number.h"
#include "runtime/generated.h"
#include "runtime/runtimes.h"
#include "runtime/vm/vm.h"

enum {
	MAPS_A_MILLISECOND = 1024,        /* of the time between two searches for a runtime */
	LEAST_RUNTIME_CODE = 3 * MIB / 2, /* more than the C library has */
};

/* V8 maps a part of its own file a second time, so the largest map is the one that was loaded. */
static const struct map *largest_map_of(const struct process *process, const struct dso *file)
{
	const struct map *largest = NULL;

	for (const struct map *map = NULL; (map = map_set_next(process->maps, map));)
		if (map->dso == file &&
		    (!largest || map->end - map->start > largest->end - largest->start))
			largest = map;
	return largest;
}

static bool find_bias(const struct elf_layout *layout, const struct map *map, uint64_t *bias)
{
	vec_foreach(text, &layout->segments) {
		if (text->p_flags & PF_X &&
		    text->p_offset < map->offset + (map->end - map->start) &&
		    map->offset < text->p_offset + text->p_filesz) {
			*bias = map->start - map->offset - (text->p_vaddr - text->p_offset);
			return true;
		}
	}
	return false;
}

static struct address_range find_variables(const struct elf_layout *layout, uint64_t bias)
{
	struct address_range last = { 0 };

	vec_foreach(data, &layout->segments)
		if (data->p_flags & PF_W)
			last = (struct address_range){ bias + data->p_vaddr,
						       bias + data->p_vaddr + data->p_memsz };
	return last;
}

void process_find_vm(struct machine *machine, const struct thread *thread, struct dso *file)
{
	struct process *process = thread->process;
	const struct runtime *runtime = runtime_defined_by(file);
	const struct dso_set *set = machine->dsos;

	if (!runtime || !runtime->reader || set->options->no_runtimes ||
	    !provider_is_live(set->provider) || !arch.native)
		return;
	bool is_interpreter = runtime->reader->interpreter;
	struct vm **vm = is_interpreter ? &process->interpreter : &process->vm;

	/* A script's frames are callers of the sampled code, so they matter only to stacks. */
	if (*vm || (is_interpreter && (!set->unwinding || !machine->interpreters)))
		return;
	const struct map *map = largest_map_of(process, file);
	struct runtime_file found = { file, thread_as_user(thread, map) };

	dso_use(file, &found.user);
	if (dso_tables(file)->layout.machine != arch.elf_machine ||
	    !find_bias(&dso_tables(file)->layout, map, &found.bias))
		return;
	found.variables = find_variables(&dso_tables(file)->layout, found.bias);
	*vm = vm_create(machine->dsos, machine->interpreters, runtime, &found, process->name);
	machine->has_had_vm = true;
}

void process_open_vm_early(struct machine *machine, const struct thread *thread)
{
	struct process *process = thread->process;

	for (const struct map *map = NULL; (map = map_set_next(process->maps, map));) {
		if (!map->dso || map->end - map->start < LEAST_RUNTIME_CODE)
			continue;
		struct file_user user = thread_as_user(thread, map);

		dso_use(map->dso, &user);
		process_find_vm(machine, thread, map->dso);
	}
	if (process->vm)
		vm_open(process->vm);
	if (process->interpreter)
		vm_open(process->interpreter);
}

/* A search passes every map, so a process that has thousands is searched less often. */
static bool should_seek_runtime(const struct process *process, uint64_t time)
{
	return process->new_files_from != FOREVER &&
	       subtract_or_zero(time, process->runtime_sought_at) >=
		       map_set_count(process->maps) / MAPS_A_MILLISECOND * MILLISECOND;
}

static void seek_runtime(struct machine *machine, const struct thread *thread, uint64_t time)
{
	struct process *process = thread->process;

	for (const struct map *map = NULL; (map = map_set_next(process->maps, map));) {
		if (!map->dso || map->mapped_at < process->new_files_from)
			continue;
		struct file_user user = thread_as_user(thread, map);

		process->runtime = runtime_of_file(map->dso, &user, process->runtime);
		process_find_vm(machine, thread, map->dso);
	}
	generated_set_runtime(process->generated, process->runtime);
	if (process->jitdump_path)
		generated_set_jitdump(process->generated, process->jitdump_path);
	process->runtime_sought_at = time;
	process->new_files_from = FOREVER;
}

struct dso *process_generated_dso(struct machine *machine, const struct thread *thread,
				  uint64_t time)
{
	struct process *process = thread->process;

	if (!process->generated) {
		process->generated = generated_create(machine->dsos, process->pid, process->name,
						      process->program_since);
		process->runtime = &unknown_runtime;
		process->new_files_from = 0;
		seek_runtime(machine, thread, time);
	} else if (should_seek_runtime(process, time)) {
		seek_runtime(machine, thread, time);
	}
	return process->generated;
}
