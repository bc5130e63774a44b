/*
 * A ReadyToRun image: an assembly with precompiled code, which the runtime has laid out in its
 * memory as a PE file. An RVA is an offset from the image's base. Images are never unloaded.
 */
#pragma once

#include "os/process_memory.h"
#include "runtime/dotnet/unwind_info.h"

struct image_part {
	uint32_t rva, size;
};

struct image {
	uint64_t base;
	uint32_t size;
	struct image_part functions; /* of struct runtime_function, by address */
	struct image_part managed_header;
};

/* False if no image starts at `base`. */
bool image_open(struct image *image, struct process_memory *memory, uint64_t base);

static inline uint32_t image_function_count(const struct image *image)
{
	return image->functions.size / sizeof(struct runtime_function);
}

struct runtime_function image_function(const struct image *image, struct process_memory *memory,
				       uint32_t index);

/* The index of the function that holds the address. False for a thunk, which has none. */
bool image_find_function(const struct image *image, struct process_memory *memory, uint64_t address,
			 uint32_t *index);
