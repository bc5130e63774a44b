#include "machine/resolve.h"

#include "base/number.h"
#include "dso/code.h"
#include "dso/dso_lookup.h"
#include "os/task_reader.h"
#include "runtime/generated.h"
#include "runtime/runtimes.h"

enum {
	COMPARED_BYTES = 1024,
	MAPS_A_MILLISECOND = 1024, /* of the time between two searches for a runtime */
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

/* A search passes every map, so a process that has thousands is searched less often. */
static bool should_seek_runtime(const struct process *process, uint64_t time)
{
	return process->new_files_from != FOREVER &&
	       subtract_or_zero(time, process->runtime_sought_at) >=
		       map_set_count(process->maps) / MAPS_A_MILLISECOND * MILLISECOND;
}

static void seek_runtime(const struct thread *thread, uint64_t time)
{
	struct process *process = thread->process;

	for (const struct map *map = NULL; (map = map_set_next(process->maps, map));) {
		if (!map->dso || map->mapped_at < process->new_files_from)
			continue;
		struct file_user user = thread_as_user(thread, map);

		process->runtime = runtime_of_file(map->dso, &user, process->runtime);
	}
	generated_set_runtime(process->generated, process->runtime);
	if (process->jitdump_path)
		generated_set_jitdump(process->generated, process->jitdump_path);
	process->runtime_sought_at = time;
	process->new_files_from = FOREVER;
}

static struct code resolve_generated(struct machine *machine, const struct thread *thread,
				     uint64_t address, uint64_t time)
{
	struct process *process = thread->process;

	if (!process->generated) {
		process->generated = generated_create(machine->dsos, process->pid, process->name,
						      process->program_since);
		process->runtime = &unknown_runtime;
		process->new_files_from = 0;
		seek_runtime(thread, time);
	} else if (should_seek_runtime(process, time)) {
		seek_runtime(thread, time);
	}
	machine->generated_code_at = time;
	return (struct code){ process->generated,
			      generated_offset(process->generated, thread->tid, address, time) };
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
		use(thread, map, map->dso);
	if (map->dso && dso_is_archive(map->dso))
		map = enter_archive(thread, map, address);
	/* Some JITs keep their code in a file, to map it twice. */
	if (!map->dso || dso_is_plain_memory(map->dso))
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
	if (!dso_knows_user(code.dso, 0))
		dso_use(code.dso, NULL);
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
