#include "runtime/dotnet/image_names.h"

#include "base/number.h"
#include "runtime/dotnet/entry_points.h"
#include "runtime/dotnet/spelling.h"

enum {
	/* In the managed header. */
	MANAGED_METADATA = 8,
	MANAGED_NATIVE_HEADER = 64,

	NATIVE_MAGIC = 0x525452,
	NEWEST_FORMAT = 16, /* .NET 10's */
	MOST_SECTIONS = 64,
	SECTION_METHODS = 103,
	SECTION_HANDLERS = 104,
	SECTION_INSTANCES = 109,

	LARGEST_SECTION = 32 * MIB,
	MOST_FUNCTIONS = 2 * 1024 * 1024,
	MOST_CLAUSES = 4096,
	CLAUSE_IS_FILTER = 1,
};

struct native_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t flags, section_count;
};

struct section {
	uint32_t type;
	struct image_part part;
};

/* The table of these is sorted, and ends with one that only marks the end of the clauses. */
struct method_handlers {
	uint32_t method, clauses;
};

/* Its offsets are from the method's start. */
struct clause {
	uint32_t flags, try_start, try_end, handler_start, handler_end, filter_start;
};

struct image_names {
	struct image image;
	struct metadata metadata;
	struct image_part instances, handlers;
	struct entry_points points;
};

static void add_entry_points(struct image_names *names, struct process_memory *memory,
			     struct image_part part,
			     void (*add)(struct entry_points *points, struct cursor section))
{
	auto_free void *bytes =
		part.size <= LARGEST_SECTION
			? memory_copy(memory, names->image.base + part.rva, part.size)
			: NULL;

	if (bytes)
		add(&names->points, cursor_over(bytes, part.size));
}

static void read_sections(struct image_names *names, struct process_memory *memory, uint64_t at,
			  uint32_t count)
{
	for (struct section section; count--; at += sizeof section) {
		memory_read(memory, at, &section, sizeof section);
		if (section.type == SECTION_METHODS)
			add_entry_points(names, memory, section.part, entry_points_add_methods);
		else if (section.type == SECTION_INSTANCES)
			names->instances = section.part;
		else if (section.type == SECTION_HANDLERS)
			names->handlers = section.part;
	}
	add_entry_points(names, memory, names->instances, entry_points_add_instances);
}

struct image_names *image_names_create(const struct image *image, struct process_memory *memory)
{
	struct image_names *names = xmalloc(sizeof *names);
	uint64_t managed = image->base + image->managed_header.rva;
	uint64_t native = image->base + memory_u32(memory, managed + MANAGED_NATIVE_HEADER);
	uint32_t count = image_function_count(image);
	struct native_header header;

	*names = (struct image_names){ *image };
	memory_read(memory, native, &header, sizeof header);
	if (header.magic != NATIVE_MAGIC || header.major > NEWEST_FORMAT ||
	    header.section_count > MOST_SECTIONS || count > MOST_FUNCTIONS ||
	    !metadata_open(&names->metadata, memory,
			   image->base + memory_u32(memory, managed + MANAGED_METADATA)))
		return names;
	names->points = (struct entry_points){ xcalloc(count, sizeof(uint32_t)), count };
	read_sections(names, memory, native + sizeof header, header.section_count);
	return names;
}

void image_names_destroy(struct image_names *names)
{
	free(names->points.entries);
	free(names);
}

size_t image_names_bytes(const struct image_names *names)
{
	return sizeof *names + names->points.count * sizeof(uint32_t);
}

/* The part of the image with the clauses of the method at that RVA; empty if it has none. */
static struct image_part find_clauses(const struct image_names *names,
				      struct process_memory *memory, uint32_t method)
{
	struct method_handlers pair[2];
	uint32_t high = (uint32_t)subtract_or_zero(names->handlers.size / sizeof *pair, 1);

	for (uint32_t low = 0; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		memory_read(memory, names->image.base + names->handlers.rva + middle * sizeof *pair,
			    pair, sizeof pair);
		if (pair[0].method == method)
			return (struct image_part){ pair[0].clauses,
						    pair[1].clauses - pair[0].clauses };
		if (pair[0].method < method)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct image_part){ 0 };
}

static bool is_funclet_of(const struct image_names *names, struct process_memory *memory,
			  uint32_t funclet, uint32_t method)
{
	uint32_t start = image_function(&names->image, memory, method).begin;
	uint32_t offset = image_function(&names->image, memory, funclet).begin - start;
	struct image_part clauses = find_clauses(names, memory, start);
	struct clause clause;

	for (size_t i = 0; i < MIN(clauses.size / sizeof clause, MOST_CLAUSES); i++)
		if (memory_read(memory, names->image.base + clauses.rva + i * sizeof clause,
				&clause, sizeof clause) &&
		    (clause.handler_start == offset ||
		     (clause.flags & CLAUSE_IS_FILTER && clause.filter_start == offset)))
			return true;
	return false;
}

static char *name_instance(struct image_names *names, struct process_memory *memory,
			   uint32_t offset)
{
	uint8_t signature[LONGEST_SIGNATURE];
	size_t size = MIN(sizeof signature, names->instances.size - offset);

	return memory_read(memory, names->image.base + names->instances.rva + offset, signature,
			   size)
		       ? name_of_instance(&names->metadata, cursor_over(signature, size))
		       : NULL;
}

char *image_names_find(struct image_names *names, struct process_memory *memory, uint32_t function)
{
	uint32_t method = function;

	if (function >= names->points.count)
		return NULL;
	while (method && !names->points.entries[method] && function - method < MOST_CLAUSES)
		method--;
	uint32_t entry = names->points.entries[method];

	if (!entry || entry == ENTRY_SHARED ||
	    (method != function && !is_funclet_of(names, memory, function, method)))
		return NULL;
	return entry & ENTRY_INSTANCE ? name_instance(names, memory, entry & ~ENTRY_INSTANCE)
				      : name_of_method(&names->metadata, entry);
}
