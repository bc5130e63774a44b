#include "machine/lasting_maps.h"

#include "base/text.h"
#include "os/task_reader.h"

static uint64_t base_of(const struct map *map)
{
	return map->start - map->offset;
}

/* mprotect() can split one file's code into several maps. */
static bool are_of_one_image(const struct map *a, const struct map *b)
{
	return a->dso == b->dso && base_of(a) == base_of(b);
}

static void keep_image(const map_vec *files, const struct map *image, map_vec *lasting)
{
	vec_foreach(kept, lasting)
		if (are_of_one_image(kept, image))
			return;
	vec_foreach(map, files)
		if (are_of_one_image(map, image))
			vec_push(lasting, *map);
}

/* libz.so.1 is a link to libz.so.1.2.13. NULL unless just one image has the name. */
static const struct map *find_library(const map_vec *files, const char *name)
{
	const struct map *found = NULL;

	vec_foreach(map, files) {
		const char *rest =
			text_after(text_base_name(dso_path(map->dso)), text_base_name(name));

		if (!rest || (*rest && *rest != '.'))
			continue;
		if (found && !are_of_one_image(found, map))
			return NULL;
		found = map;
	}
	return found;
}

static const struct map *find_by_base(const map_vec *files, uint64_t base)
{
	vec_foreach(map, files)
		if (base && base_of(map) == base)
			return map;
	return NULL;
}

static const struct map *find_program(const struct thread *thread, uint64_t entry)
{
	const struct map *map = map_set_find(thread->process->maps, entry);
	uint64_t offset;

	if (!map || !map->dso)
		return NULL;
	struct file_user user = thread_as_user(thread, map);

	dso_use(map->dso, &user);
	const struct elf_layout *layout = &dso_tables(map->dso)->layout;

	return elf_layout_offset(layout, layout->entry, &offset) && base_of(map) + offset == entry
		       ? map
		       : NULL;
}

bool find_lasting_maps(const struct machine *machine, const struct thread *thread, map_vec *lasting)
{
	const struct process *process = thread->process;
	struct load_addresses at = task_load_addresses(
		machine->dsos->workers.opener, machine->dsos->host, process->pid, thread->tid);
	const struct map *program = find_program(thread, at.entry);
	map_vec files = { 0 };

	for (const struct map *map = NULL; (map = map_set_next(process->maps, map));)
		if (map->dso)
			vec_push(&files, *map);
	const struct map *vdso = find_by_base(&files, at.vdso);
	const struct map *linker = find_by_base(&files, at.linker);
	/* The vDSO moves at each exec, even of a program that does not. */
	bool is_same =
		program && (!at.vdso || (vdso && text_equal(dso_path(vdso->dso), VDSO_NAME)));

	if (is_same)
		keep_image(&files, program, lasting);
	if (is_same && vdso)
		keep_image(&files, vdso, lasting);
	if (is_same && linker)
		keep_image(&files, linker, lasting);
	/* A library that has had no sample is not open yet, so those that it needs are missed. */
	for (size_t i = 0; i < lasting->count; i++) {
		const string_vec *needed = &dso_tables(lasting->items[i].dso)->needed;

		vec_foreach(name, needed) {
			const struct map *library = find_library(&files, *name);

			if (library)
				keep_image(&files, library, lasting);
		}
	}
	vec_free(&files);
	return is_same;
}
