#include "runtime/dotnet/image.h"

enum {
	DOS_MAGIC = 0x5a4d,
	DOS_PE_HEADER = 0x3c,
	PE_MAGIC = 0x4550,
	PE_64_BITS = 0x20b,

	/* From the PE header. */
	PE_FORMAT = 24,
	PE_IMAGE_SIZE = 80,
	PE_FUNCTIONS = 160,
	PE_MANAGED_HEADER = 248,
};

bool image_open(struct image *image, struct process_memory *memory, uint64_t base)
{
	if (memory_u16(memory, base) != DOS_MAGIC)
		return false;
	uint64_t header = base + memory_u32(memory, base + DOS_PE_HEADER);

	if (memory_u32(memory, header) != PE_MAGIC ||
	    memory_u16(memory, header + PE_FORMAT) != PE_64_BITS)
		return false;
	*image = (struct image){ base, memory_u32(memory, header + PE_IMAGE_SIZE) };
	return memory_read(memory, header + PE_FUNCTIONS, &image->functions,
			   sizeof image->functions) &&
	       memory_read(memory, header + PE_MANAGED_HEADER, &image->managed_header,
			   sizeof image->managed_header);
}

struct runtime_function image_function(const struct image *image, struct process_memory *memory,
				       uint32_t index)
{
	struct runtime_function function;

	memory_read(memory, image->base + image->functions.rva + index * sizeof function, &function,
		    sizeof function);
	return function;
}

bool image_find_function(const struct image *image, struct process_memory *memory, uint64_t address,
			 uint32_t *index)
{
	uint64_t rva = address - image->base;

	for (uint32_t low = 0, high = image_function_count(image); low < high && !memory->failed;) {
		*index = low + (high - low) / 2;
		struct runtime_function function = image_function(image, memory, *index);

		if (rva < function.begin)
			high = *index;
		else if (rva >= function.end)
			low = *index + 1;
		else
			return true;
	}
	return false;
}
