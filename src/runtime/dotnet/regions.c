#include "runtime/dotnet/regions.h"

#include "base/clock.h"
#include "base/text.h"
#include "os/file.h"
#include "os/procfs.h"

enum {
	MOST_MAPS_LINES = 1024 * 1024,
	HEADER_PAGE = 4 * KIB,
	HEADER_ALIGNMENT = 16,
};

/* The latest private maps of one file, among which an image's header is. */
struct file_run {
	uint64_t inode;
	uint64_t starts[HEADERS_TRIED];
};

/* With W^X, a heap is a shared map of a memfd; without, it is anonymous. */
static enum region_kind kind_of(const struct maps_line *line)
{
	if (line->shared || !*line->path || text_after(line->path, "[anon"))
		return REGION_HEAP;
	return line->inode ? REGION_FILE : REGION_NATIVE;
}

static void add_line(struct regions *regions, struct file_run *run, const struct maps_line *line)
{
	struct region region = { line->start, line->end, kind_of(line) };
	struct region *last = regions->sorted.count ? &vec_last(&regions->sorted) : NULL;
	bool is_room_to_grow = line->shared && !line->readable;

	if (last && line->start < last->end) /* the maps changed while they were read */
		return;
	region.is_double_mapped = text_after(line->path, "/memfd:doublemapper");
	if (region.kind == REGION_FILE) {
		if (line->inode != run->inode)
			*run = (struct file_run){ line->inode };
		memcpy(region.earlier_maps, run->starts, sizeof run->starts);
		memcpy(run->starts + 1, region.earlier_maps,
		       sizeof run->starts - sizeof *run->starts);
		run->starts[0] = line->start;
	}
	if (last && last->end == line->start && last->kind == REGION_HEAP &&
	    region.kind == REGION_HEAP && last->is_double_mapped == region.is_double_mapped &&
	    (line->executable || is_room_to_grow))
		last->end = line->end;
	else if (line->executable)
		vec_push(&regions->sorted, region);
}

void regions_read(struct regions *regions, struct vm_target *target)
{
	if (!target->memory.cache) {
		target->memory.failed = target->memory.deferred = true;
		return;
	}
	/* A thread that has exited has no maps, and either of these may have. */
	const pid_t tasks[] = { target->pid, target->tid };
	struct regions read = { .read_at = clock_now() };

	for (size_t i = 0; i < COUNT_OF(tasks) && !read.sorted.count; i++) {
		auto_fclose FILE *maps = file_open("%s/%d/maps", target->host->proc, tasks[i]);
		auto_free char *text = NULL;
		struct file_run run = { 0 };
		struct maps_line line;
		size_t capacity = 0;

		for (int count = 0;
		     maps && count < MOST_MAPS_LINES && getline(&text, &capacity, maps) > 0;
		     count++)
			if (procfs_parse_maps_line(text, &line))
				add_line(&read, &run, &line);
	}
	regions->read_at = read.read_at;
	if (read.sorted.count) {
		regions_deinit(regions);
		*regions = read;
	}
}

/* An image that is part of a single-file program starts anywhere in its first page. */
static bool find_image(struct region *region, struct process_memory *memory, uint64_t page)
{
	for (uint64_t base = page; base < page + HEADER_PAGE && !memory->failed;
	     base += HEADER_ALIGNMENT)
		if (image_open(&region->image, memory, base) &&
		    region->start - page < region->image.size)
			return true;
	return false;
}

static void classify_file(struct region *region, struct process_memory *memory)
{
	bool is_image = false;

	for (size_t i = 0; i < HEADERS_TRIED && region->earlier_maps[i] && !is_image; i++) {
		memory->failed = false;
		is_image = find_image(region, memory, region->earlier_maps[i]);
	}
	memory->failed = memory->deferred;
	if (!memory->deferred)
		region->kind = is_image ? REGION_IMAGE : REGION_NATIVE;
}

const struct region *regions_find(struct regions *regions, struct process_memory *memory,
				  uint64_t address)
{
	for (size_t low = 0, high = regions->sorted.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct region *region = &regions->sorted.items[middle];

		if (address < region->start) {
			high = middle;
		} else if (address >= region->end) {
			low = middle + 1;
		} else {
			if (region->kind == REGION_FILE)
				classify_file(region, memory);
			return region->kind == REGION_FILE ? NULL : region;
		}
	}
	return NULL;
}

void regions_deinit(struct regions *regions)
{
	vec_free(&regions->sorted);
	regions->read_at = 0;
}
