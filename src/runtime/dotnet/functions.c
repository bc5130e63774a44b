#include "runtime/dotnet/functions.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "runtime/dotnet/code_heap.h"
#include "runtime/dotnet/image_names.h"

/* A heap that has no method at an address may have been unmapped, and an image put there. */
#define DOUBT_MAPS_AFTER (5 * SECOND)

enum {
	AREA_BITS = 20,
	LARGEST_FUNCTION = 4 * MIB,
	OVERHEAD = 48, /* of a function's entry, and of malloc */
};

static size_t bytes_of(const struct function *function)
{
	return sizeof *function + OVERHEAD + (function->code ? function->size : 0) +
	       (function->name ? OVERHEAD + strlen(function->name->name) : 0);
}

static void free_function(struct function *function)
{
	if (!function)
		return;
	free(function->code);
	free(function->name);
	free(function);
}

/* How many functions start at or before the address. */
static size_t count_up_to(const struct functions *functions, uint64_t address)
{
	size_t low = 0;

	for (size_t high = functions->sorted.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (functions->sorted.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct function *find_known(const struct functions *functions, uint64_t address)
{
	size_t count = count_up_to(functions, address);
	struct function *function = count ? functions->sorted.items[count - 1].function : NULL;

	return function && address - function->start < function->size ? function : NULL;
}

/* It takes the place of all that it overlaps. */
static struct function *insert(struct functions *functions, struct function *function)
{
	size_t end = count_up_to(functions, function->start + function->size - 1), first = end;

	for (; first; first--) {
		struct function *old = functions->sorted.items[first - 1].function;

		if (old->start + old->size <= function->start)
			break;
		u64map_set(&functions->reused_areas, old->start >> AREA_BITS, true);
		vec_push(&functions->replaced, old);
	}
	vec_remove(&functions->sorted, first, end - first);
	vec_insert(&functions->sorted, first, { function->start, function });
	functions->bytes += bytes_of(function);
	return function;
}

/* The map lists only some stubs, under names that start like this one. */
static struct function *make_stub(uint64_t address, bool is_certain)
{
	struct function stub = { address, 1, FUNCTION_STUB,
				 .name = is_certain ? script_function_create("stub", "") : NULL };

	return xcopy(&stub, sizeof stub);
}

/* NULL if its unwind information cannot be used. */
static struct function *read_function(struct process_memory *memory, uint64_t base,
				      struct runtime_function listed, enum function_kind kind)
{
	uint8_t info[LONGEST_UNWIND_INFO], prologue[UINT8_MAX + LINK_AFTER_PROLOGUE];
	uint32_t size = listed.end - listed.begin;

	memory_read(memory, base + listed.unwind_info, info, UNWIND_HEADER_SIZE);
	size_t info_size = unwind_info_size(info);
	size_t prologue_size = MIN(size, unwind_info_prologue_size(info) + LINK_AFTER_PROLOGUE);

	if (!info_size || size > LARGEST_FUNCTION ||
	    !memory_read(memory, base + listed.unwind_info, info, info_size) ||
	    unwind_info_size(info) != info_size ||
	    !memory_read(memory, base + listed.begin, prologue, prologue_size))
		return NULL;
	struct function *function = xmalloc(sizeof *function + info_size);

	*function = (struct function){ base + listed.begin, size, kind,
				       prologue_links_frame(info, prologue, prologue_size),
				       .identity = hash_mix(hash_bytes(info, info_size),
							    hash_bytes(prologue, prologue_size)) };
	memcpy(function->unwind_info, info, info_size);
	return function;
}

/* If a later version changes its headers, every method looks like a stub. */
static bool recognises_methods(struct functions *functions)
{
	struct process_memory *memory = &functions->target->memory;

	if (functions->has_found_method || functions->probed_maps_of == functions->regions.read_at)
		return functions->has_found_method;
	functions->probed_maps_of = functions->regions.read_at;
	vec_foreach(region, &functions->regions.sorted) {
		memory->failed = false;
		if (region->is_double_mapped && !functions->has_found_method)
			functions->has_found_method =
				code_heap_starts_with_method(memory, region->start);
	}
	memory->failed = false;
	return functions->has_found_method;
}

static bool is_heap_of_stubs(struct functions *functions, const struct region *heap)
{
	struct process_memory *memory = &functions->target->memory;

	return heap->is_double_mapped && !memory->failed && recognises_methods(functions) &&
	       !code_heap_starts_with_method(memory, heap->start);
}

static struct function *read_from_heap(struct functions *functions, const struct region *heap,
				       uint64_t address)
{
	struct process_memory *memory = &functions->target->memory;
	struct heap_function found;
	enum heap_finding finding = code_heap_find(memory, heap->start, address, &found);

	/* Zeros are memory that has been freed. Among methods, so may anything else be. */
	if (finding != THE_METHOD && !memory_u8(memory, address))
		return NULL;
	if (finding != THE_METHOD)
		return make_stub(address,
				 finding == NO_METHOD && is_heap_of_stubs(functions, heap));
	struct function *function =
		read_function(memory, found.base, found.function, FUNCTION_COMPILED);

	if (function) {
		function->identity = hash_mix(function->identity, found.identity);
		function->is_dynamic = found.is_dynamic;
		functions->has_found_method = true;
	}
	return function;
}

static struct script_function *name_in_image(struct functions *functions, const struct image *image,
					     uint32_t index)
{
	struct process_memory *memory = &functions->target->memory;
	struct image_names *names = u64map_get_pointer(&functions->images, image->base);

	if (!names) {
		names = image_names_create(image, memory);
		u64map_set_pointer(&functions->images, image->base, names);
		functions->bytes += image_names_bytes(names);
	}
	auto_free char *name = image_names_find(names, memory, index);

	memory->failed = false; /* it can be unwound without its name */
	return name ? script_function_create(name, "") : NULL;
}

static struct function *read_from_image(struct functions *functions, const struct image *image,
					uint64_t address)
{
	struct process_memory *memory = &functions->target->memory;
	uint32_t index;

	if (!image_find_function(image, memory, address, &index))
		return make_stub(address, true);
	struct function *function = read_function(
		memory, image->base, image_function(image, memory, index), FUNCTION_PRECOMPILED);

	if (function && !memory->failed)
		function->name = name_in_image(functions, image, index);
	return function;
}

/* What is at the address now, or NULL. */
static struct function *read_at(struct functions *functions, const struct region *region,
				uint64_t address)
{
	struct process_memory *memory = &functions->target->memory;
	uint64_t before = clock_now();
	struct function *function = region->kind == REGION_HEAP
					    ? read_from_heap(functions, region, address)
					    : read_from_image(functions, &region->image, address);

	if (!function || memory->failed || address - function->start >= function->size) {
		free_function(function);
		return NULL;
	}
	function->seen_from = region->kind == REGION_HEAP ? clock_now() : 0;
	function->seen_until = region->kind == REGION_HEAP ? before : FOREVER;
	return function;
}

/* NULL unless it is one of managed code. */
static const struct region *find_region(struct functions *functions, uint64_t address,
					uint64_t sampled_at)
{
	struct process_memory *memory = &functions->target->memory;

	memory->failed = false;
	const struct region *region = regions_find(&functions->regions, memory, address);

	if (!region && !memory->failed && sampled_at > functions->regions.read_at) {
		regions_read(&functions->regions, functions->target);
		region = regions_find(&functions->regions, memory, address);
	}
	return region && region->kind != REGION_NATIVE ? region : NULL;
}

struct function *functions_find(struct functions *functions, uint64_t address, uint64_t sampled_at)
{
	struct function *function = find_known(functions, address);

	if (function)
		return function;
	const struct region *region = find_region(functions, address, sampled_at);

	function = region ? read_at(functions, region, address) : NULL;
	if (function && function->kind == FUNCTION_STUB &&
	    sampled_at > functions->regions.read_at + DOUBT_MAPS_AFTER) {
		free_function(function);
		regions_read(&functions->regions, functions->target);
		region = find_region(functions, address, 0);
		function = region ? read_at(functions, region, address) : NULL;
	}
	return function ? insert(functions, function) : NULL;
}

struct function *functions_check(struct functions *functions, struct function *function,
				 uint64_t address)
{
	const struct region *region = find_region(functions, address, 0);
	struct function *present = region ? read_at(functions, region, address) : NULL;

	if (!present)
		return function;
	if (present->start != function->start || present->size != function->size ||
	    present->identity != function->identity)
		return insert(functions, present);
	function->seen_until = present->seen_until;
	free_function(present);
	return function;
}

bool functions_may_replace(const struct functions *functions, const struct function *function)
{
	return function->is_dynamic ||
	       (function->seen_from &&
		u64map_get(&functions->reused_areas, function->start >> AREA_BITS));
}

const uint8_t *functions_code(struct functions *functions, struct function *function)
{
	if (!function->code) {
		function->code =
			memory_copy(&functions->target->memory, function->start, function->size);
		functions->bytes += function->code ? function->size : 0;
	}
	return function->code;
}

void functions_release(struct functions *functions)
{
	vec_foreach(function, &functions->replaced) {
		functions->bytes -= bytes_of(*function);
		free_function(*function);
	}
	functions->replaced.count = 0;
}

void functions_clear(struct functions *functions)
{
	functions_release(functions);
	vec_foreach(entry, &functions->sorted)
		free_function(entry->function);
	u64map_foreach(slot, &functions->images)
		image_names_destroy(slot->pointer);
	vec_free(&functions->sorted);
	vec_free(&functions->replaced);
	u64map_deinit(&functions->reused_areas);
	u64map_deinit(&functions->images);
	regions_deinit(&functions->regions);
	functions->bytes = 0;
}
