#include "machine/data.h"

#include "base/number.h"
#include "base/text.h"
#include "dso/dso_lookup.h"
#include "os/task_reader.h"

enum {
	STACK_ROOM =
		8 * MIB, /* the fault that grows a stack is sampled before its map is reported */
	LARGEST_PAGE = 64 * KIB,
};

static const char *region_name(const char *path)
{
	if (text_after(path, "/SYSV") || text_after(path, "/dev/zero"))
		return "[shared]";
	if (text_after(path, "[stack"))
		return "[stack]";
	return *path == '[' ? path : "[anon]";
}

void data_apply_map(struct machine *machine, const struct thread *thread,
		    const struct record *record)
{
	const struct mapping *mapping = &record->map;
	struct map map = { mapping->start, mapping->end, mapping->offset, record->time };
	struct file_user user = thread_as_user(thread, &map);

	map.is_anonymous = mapping_is_anonymous(mapping);
	if (map.is_anonymous)
		map.dso = dso_for_name(machine->dsos, region_name(mapping->path));
	else
		map.dso = dso_for_map(machine->dsos, mapping, &user);
	if (text_equal(mapping->path, "[stack]"))
		map.start = subtract_or_zero(map.start, STACK_ROOM);
	map_set_insert(&thread->process->data_maps, &map);
}

/* The code that data may belong to: its own file's, or else the next below. */
static const struct map *find_code(const struct process *process, const struct map *data)
{
	const struct map *best = NULL;
	uint64_t least = UINT64_MAX;

	for (const struct map *code = NULL; (code = map_set_next(process->maps, code));) {
		uint64_t distance = MAX(code->start, data->start) - MIN(code->start, data->start);
		bool may_own = !data->is_anonymous ? code->dso == data->dso
						   : code->dso && code->start < data->start;

		if (may_own && distance < least) {
			least = distance;
			best = code;
		}
	}
	return best;
}

/* All that is loaded of the code's file, .bss included, with ELF addresses as offsets. */
static struct map image_around(const struct map *code)
{
	const struct elf_layout *layout = &dso_tables(code->dso)->layout;
	uint64_t low = UINT64_MAX, high = 0;

	vec_foreach(segment, &layout->segments) {
		low = MIN(low, segment->p_vaddr);
		high = MAX(high, segment->p_vaddr + segment->p_memsz);
	}
	vec_foreach(segment, &layout->segments) {
		uint64_t bias = code->start - code->offset + segment->p_offset - segment->p_vaddr;

		if (segment->p_flags & PF_X && code->offset + LARGEST_PAGE > segment->p_offset &&
		    code->offset < segment->p_offset + segment->p_filesz)
			return (struct map){
				low + bias,       high + bias,        low,
				.dso = code->dso, .classified = true, .variables = true
			};
	}
	return (struct map){ 0 };
}

static void classify(struct machine *machine, const struct thread *thread, struct map data)
{
	struct process *process = thread->process;
	const struct map *code = find_code(process, &data);

	/* The kernel reports a heap's first piece before it knows it for one. */
	if (text_equal(dso_name(data.dso), "[anon]") && provider_is_live(machine->dsos->provider) &&
	    data.start == task_heap_start(machine->dsos->workers.opener, machine->dsos->host,
					  thread->process->pid, thread->tid))
		data.dso = dso_for_name(machine->dsos, "[heap]");
	data.classified = true;
	map_set_insert(&process->data_maps, &data);
	if (!code)
		return;
	struct file_user user = thread_as_user(thread, code);

	dso_use(code->dso, &user);
	struct map image = image_around(code);

	image.offset += subtract_or_zero(data.start, image.start);
	image.start = MAX(image.start, data.start);
	image.end = MIN(image.end, data.end);
	if (image.start < image.end)
		map_set_insert(&process->data_maps, &image);
}

struct code resolve_data(struct machine *machine, const struct thread *thread, uint64_t address)
{
	const struct map *map = map_set_find(thread->process->data_maps, address);

	if (map && !map->classified) {
		classify(machine, thread, *map);
		map = map_set_find(thread->process->data_maps, address);
	}
	if (map)
		return (struct code){ map->dso, map->variables ? address - map->start + map->offset
							       : NO_VARIABLE };
	return (struct code){ (int64_t)address < 0 ? machine->kernel : machine->dsos->unknown,
			      NO_VARIABLE };
}

/* Linkers put a file's variables after its code. */
struct code resolve_variable(const struct thread *thread, uint64_t address)
{
	const struct map *below = map_set_find_below(thread->process->maps, address);

	if (!below || !below->dso)
		return (struct code){ 0 };
	struct map code = *below;
	struct file_user user = thread_as_user(thread, &code);

	if (!dso_knows_user(code.dso, thread->tid))
		dso_use(code.dso, &user);
	struct map image = image_around(&code);

	return address >= image.start && address < image.end
		       ? (struct code){ code.dso, address - image.start + image.offset }
		       : (struct code){ 0 };
}
