#include "machine/kernel.h"

#include "base/text.h"
#include "dso/kernel/kernel_dso.h"

static void mark_unloaded(struct map_set *maps, uint64_t start)
{
	const struct map *map = map_set_find(maps, start);

	if (map && map->start == start && map->dso)
		kernel_part_unload(map->dso);
}

void kernel_apply_map(struct machine *machine, const struct mapping *mapping)
{
	struct map map = { mapping->start, mapping->end, mapping->start };
	const char *path = mapping->path;

	if (text_after(path, KERNEL_MAP_NAME) ||
	    (text_after(path, "[guest.kernel.kallsyms") && strchr(path, ']'))) {
		kernel_image_describe(machine->kernel, mapping);
		return;
	}
	if (map.start >= map.end)
		return;
	mark_unloaded(machine->kernel_maps, map.start);
	if (text_equal(path, UNKNOWN_NAME)) {
		map.dso = machine->dsos->unknown;
	} else if (*path == '[' || *path == '/') {
		map.dso = kernel_module_create(machine->kernel, mapping);
	} else {
		map.dso = machine->kernel;
		map.offset = mapping->offset;
	}
	map_set_insert(&machine->kernel_maps, &map);
}

void kernel_apply_ksymbol(struct machine *machine, const struct record *record)
{
	uint64_t start = record->ksymbol.start;
	struct map map = { start, start + record->ksymbol.size, start };

	mark_unloaded(machine->ksymbols, start);
	if (!record->ksymbol.removed)
		map.dso = kernel_ksymbol_create(machine->kernel, record);
	map_set_insert(&machine->ksymbols, &map);
}
