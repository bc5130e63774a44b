#include "machine/resolve.h"

#include "base/number.h"
#include "dso/code.h"
#include "dso/dso_lookup.h"
#include "machine/runtime.h"
#include "os/task_reader.h"
#include "runtime/generated.h"
#include "runtime/script_dso.h"
#include "runtime/vm/vm.h"

enum {
	COMPARED_BYTES = 1024
};

static void use(const struct thread *thread, const struct map *map, struct dso *dso)
{
	if (dso_knows_user(dso, thread->tid))
		return;
	struct file_user user = thread_as_user(thread, map);

	dso_use(dso, &user);
}

/*
 * Finds where in the replaced file the bytes at `address` come from. The map's offset may have
 * been worked out from another segment, which lies at another distance from its file offset.
 */
static bool find_moved_text(struct machine *machine, const struct thread *thread, struct map *map,
			    uint64_t address)
{
	const struct elf_layout *layout = &dso_tables(map->replaced)->layout;
	CLEANUP(code_cache_deinit) struct code_cache cache = { 0 };
	const struct dso_set *dsos = machine->dsos;
	uint8_t running[COMPARED_BYTES], stored[COMPARED_BYTES];
	uint64_t from = MAX(map->start, address / sizeof running * sizeof running);

	if (!provider_is_live(dsos->provider) ||
	    !task_read_memory(dsos->workers.opener, dsos->host, thread->process->pid, thread->tid,
			      from, running, sizeof running))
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
			    code_cache_read(&cache, (struct code){ map->replaced, offset }, stored,
					    size) &&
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
	use(thread, &map, map.replaced);
	if (find_moved_text(machine, thread, &map, address)) {
		map.dso = map.replaced;
		map.is_anonymous = false;
	}
	map.replaced = NULL;
	map_set_insert(&thread->process->maps, &map);
	return map_set_find(thread->process->maps, address);
}

/* Where a map of an archive holds a member at `address`, that part becomes a map of the member. */
static const struct map *enter_archive(const struct thread *thread, const struct map *map,
				       uint64_t address)
{
	uint64_t offset = address - map->start + map->offset;
	struct archive_member member = dso_for_member(map->dso, offset);
	struct map part = *map;

	if (!member.dso)
		return map;
	part.dso = member.dso;
	part.start += subtract_or_zero(member.start, map->offset);
	part.end = address + MIN(map->end - address, member.end - offset);
	part.offset = subtract_or_zero(map->offset, member.start);
	use(thread, &part, part.dso);
	map_set_insert(&thread->process->maps, &part);
	return map_set_find(thread->process->maps, address);
}

static struct code resolve_generated(struct machine *machine, const struct thread *thread,
				     uint64_t address, uint64_t time)
{
	struct dso *generated = process_generated_dso(machine, thread, time);

	machine->generated_code_at = time;
	return (struct code){ generated, generated_offset(generated, thread->tid, address, time) };
}

__attribute__((noinline)) static struct code resolve_in_any(struct machine *machine,
							    const struct thread *thread,
							    const struct map *map, uint64_t address,
							    uint64_t time)
{
	if (map && map->replaced)
		map = identify_replacement(machine, thread, *map, address);
	if (!map)
		return (struct code){ machine->dsos->unknown, 0 };
	if (map->dso)
		use(thread, map, map->dso);
	if (map->dso && dso_is_archive(map->dso))
		map = enter_archive(thread, map, address);
	/* Some JITs keep their code in a file, to map it twice. */
	if (!map->dso || dso_is_plain_memory(map->dso))
		return resolve_generated(machine, thread, address, time);
	if (dso_known_symbols(map->dso)) {
		process_find_vm(machine, thread, map->dso);
		if (thread->process->vm || thread->process->interpreter)
			machine->generated_code_at = time;
	}
	return (struct code){ map->dso, address - map->start + map->offset };
}

/* The usual case is kept apart, so that it is small enough to be inlined. */
struct code resolve_user(struct machine *machine, const struct thread *thread, uint64_t address,
			 uint64_t time)
{
	const struct map *map = map_set_find(thread->process->maps, address);

	if (!map || map->replaced || !map->dso || !dso_is_ordinary(map->dso, thread->tid))
		return resolve_in_any(machine, thread, map, address, time);
	return (struct code){ map->dso, address - map->start + map->offset };
}

/* Without a stack, a runtime can still name compiled code by its address. */
__attribute__((noinline)) static struct code ask_runtime(struct vm *vm, const struct record *sample,
							 struct code code)
{
	if (!vm_may_own(vm, code.dso) || generated_is_announced(code))
		return code;
	struct vm_frame frame = { .time = sample->time };

	register_set(&frame.registers, arch.native->pc, sample->sample.ip);
	const struct vm_step *step = vm_step(vm, code.dso, &frame);

	if (!step || !step->replaces_native || !step->count)
		return code;
	return (struct code){ vm_dso(vm), script_dso_offset(vm_dso(vm), &step->frames[0]) };
}

static struct code resolve_user_leaf(struct machine *machine, const struct thread *thread,
				     const struct record *sample)
{
	struct code code = resolve_user(machine, thread, sample->sample.ip, sample->time);

	return thread->process->vm ? ask_runtime(thread->process->vm, sample, code) : code;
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
	if (!dso_knows_user(code.dso, 0))
		dso_use(code.dso, NULL);
	return code;
}

struct code resolve_sample(struct machine *machine, const struct thread *thread,
			   const struct record *sample)
{
	switch (sample->mode) {
	case MODE_USER:
		return resolve_user_leaf(machine, thread, sample);
	case MODE_KERNEL:
	case MODE_GUEST_KERNEL:
		return resolve_kernel(machine, sample->sample.ip);
	case MODE_GUEST_USER:
		return (struct code){ machine->dsos->guest, 0 };
	default:
		return (struct code){ machine->dsos->unknown, 0 };
	}
}
