#include "machine/resolve.h"

#include "base/number.h"
#include "dso/dso_file.h"
#include "dso/dso_jit.h"
#include "dso/dso_kernel.h"

enum {
	COMPARED_BYTES = 1024
};

static void use(struct machine *machine, const struct thread *thread, const struct map *map,
		struct dso *dso)
{
	if (dso->origin || dso->kind == DSO_UNKNOWN
		    ? dso->state != DSO_UNOPENED
		    : dso->state >= DSO_NOT_ELF && dso->file.user.tid == thread->tid)
		return;
	struct file_user user = thread_as_user(thread, map);

	dso_use(machine->dsos, dso, &user);
}

/*
 * Finds where in the replaced file the bytes at `address` come from. The map's offset may have
 * been worked out from another segment, which lies at another distance from its file offset.
 */
static bool find_moved_text(struct machine *machine, const struct thread *thread, struct map *map,
			    uint64_t address)
{
	const struct elf_layout *layout = &map->replaced->layout;
	uint8_t running[COMPARED_BYTES], stored[COMPARED_BYTES];
	uint64_t from = MAX(map->start, address / sizeof running * sizeof running);

	if (procfs_read_memory(machine->dsos->host, dso_set_live_id(machine->dsos, thread->tid),
			       from, running, sizeof running) != sizeof running)
		return false;
	vec_foreach(text, &layout->segments) {
		vec_foreach(other, &layout->segments) {
			uint64_t start = map->offset + (other->p_vaddr - other->p_offset) -
					 (text->p_vaddr - text->p_offset);
			uint64_t offset = start + (from - map->start),
				 end = text->p_offset + text->p_filesz;
			size_t size = MIN(sizeof stored, end - offset);

			if (text->p_flags & PF_X &&
			    start + (address - map->start) - text->p_offset < text->p_filesz &&
			    dso_read_code(machine->dsos, map->replaced, offset, stored, size) &&
			    memcmp(running, stored, size) == 0) {
				map->offset = start;
				return true;
			}
		}
	}
	return false;
}

/* Anonymous code in a file's place is its text moved to huge pages, or a JIT's after dlclose. */
static const struct map *identify_replacement(struct machine *machine, const struct thread *thread,
					      struct map map, uint64_t address)
{
	use(machine, thread, &map, map.replaced);
	if (find_moved_text(machine, thread, &map, address))
		map.dso = map.replaced;
	map.replaced = NULL;
	map_set_insert(&thread->process->maps, &map);
	return map_set_find(thread->process->maps, address);
}

static struct code resolve_generated(struct machine *machine, const struct thread *thread,
				     uint64_t address, uint64_t time)
{
	struct process *process = thread->process;

	if (!process->jit)
		process->jit = dso_set_add_jit(machine->dsos, process->pid, process->name,
					       process->runtime);
	struct jit *jit = process->jit->jit;

	machine->generated_code_at = time;
	jit->runtime = process->runtime;
	if (process->jitdump_path && !jit->dump.path)
		jit->dump.path = xstrdup(process->jitdump_path);
	return (struct code){ process->jit, dso_jit_offset(machine->dsos, process->jit, thread->tid,
							   address, time) };
}

struct code resolve_user(struct machine *machine, const struct thread *thread, uint64_t address,
			 uint64_t time)
{
	const struct map *map = map_set_find(thread->process->maps, address);

	if (map && map->replaced)
		map = identify_replacement(machine, thread, *map, address);
	if (!map)
		return (struct code){ machine->dsos->unknown, 0 };
	if (map->dso)
		use(machine, thread, map, map->dso);
	/* Some JITs keep their code in a file, to map it twice. */
	if (!map->dso || map->dso->state == DSO_NOT_ELF)
		return resolve_generated(machine, thread, address, time);
	return (struct code){ map->dso, address - map->start + map->offset };
}

struct code resolve_kernel(struct machine *machine, uint64_t address)
{
	const struct map *generated = map_set_find(machine->ksymbols, address);
	const struct map *map = generated && generated->dso
					? generated
					: map_set_find(machine->kernel_maps, address);
	struct code code = { machine->kernel, address };

	/* Where generated code has been freed, only a module can have come. */
	if (map ? map->dso == machine->dsos->unknown : generated != NULL)
		return (struct code){ machine->dsos->unknown, 0 };
	if (map)
		code = (struct code){ map->dso, address - map->start + map->offset };
	if (code.dso->state == DSO_UNOPENED)
		dso_load_kernel(machine->dsos, code.dso);
	return code;
}

struct code resolve_sample(struct machine *machine, const struct thread *thread,
			   const struct record *sample)
{
	switch (sample->mode) {
	case MODE_USER:
		return resolve_user(machine, thread, sample->sample.ip, sample->time);
	case MODE_KERNEL:
	case MODE_GUEST_KERNEL:
		return resolve_kernel(machine, sample->sample.ip);
	case MODE_GUEST_USER:
		return (struct code){ machine->dsos->guest, 0 };
	default:
		return (struct code){ machine->dsos->unknown, 0 };
	}
}
