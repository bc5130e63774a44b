#include "runtime/dotnet/code_heap.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/number.h"

#define LOWEST_POINTER (UINT64_C(1) << 32)
#define HIGHEST_POINTER (UINT64_C(1) << 47)

enum {
	METHOD_ALIGNMENT = 8,
	LARGEST_METHOD = 4 * MIB,
	FIRST_METHOD_REACH = 2 * KIB, /* within the first page, which is always readable */
	MOST_FUNCLETS = 4096,
	/* Code has no such run of zeros, and reading on would make the process commit memory. */
	MOST_ZEROS = 8 * KIB,
	/* From the end of a method's code to its header, if the two were allocated together. */
	DYNAMIC_HEADER_REACH = 4 * KIB,
};

struct method_header {
	uint64_t debug_info, exception_info, gc_info, descriptor;
	uint32_t function_count;
	struct runtime_function first; /* and the funclets after it */
};

static bool is_pointer(uint64_t word)
{
	return word >= LOWEST_POINTER && word < HIGHEST_POINTER && word % sizeof word == 0;
}

static bool is_plausible(struct runtime_function function)
{
	return function.begin < function.end && function.end <= function.unwind_info &&
	       function.unwind_info - function.begin < LARGEST_METHOD;
}

static bool is_header(struct process_memory *memory, const struct method_header *header,
		      uint64_t start)
{
	uint64_t base = start - header->first.begin;
	uint8_t unwind_header[UNWIND_HEADER_SIZE];

	return is_pointer(header->descriptor) && header->function_count &&
	       header->function_count <= MOST_FUNCLETS && is_plausible(header->first) &&
	       base % sizeof base == 0 &&
	       memory_read(memory, base + header->first.unwind_info, unwind_header,
			   sizeof unwind_header) &&
	       unwind_info_size(unwind_header);
}

/* `pointer` may be any constant in the code, so a read of it that fails is no failure. */
static enum heap_finding try_method(struct process_memory *memory, uint64_t start, uint64_t pointer,
				    uint64_t address, struct heap_function *found)
{
	struct method_header header;

	if (!memory_read(memory, pointer, &header, sizeof header) ||
	    !is_header(memory, &header, start)) {
		memory->failed = false;
		return NO_METHOD;
	}
	uint64_t at = pointer + offsetof(struct method_header, first);
	struct runtime_function *function = &found->function;

	found->base = start - header.first.begin;
	for (uint32_t i = 0; i < header.function_count; i++, at += sizeof *function) {
		if (!memory_read(memory, at, function, sizeof *function) ||
		    !is_plausible(*function))
			break;
		if (address - found->base - function->begin >= function->end - function->begin)
			continue;
		found->identity = hash_mix(hash_bytes(&header, sizeof header), pointer);
		found->is_dynamic = pointer - start < header.first.unwind_info -
							      header.first.begin +
							      (uint64_t)DYNAMIC_HEADER_REACH;
		return THE_METHOD;
	}
	return OTHER_METHOD;
}

enum heap_finding code_heap_find(struct process_memory *memory, uint64_t lowest, uint64_t address,
				 struct heap_function *found)
{
	size_t zeros = 0;

	lowest = MAX(lowest, subtract_or_zero(address, LARGEST_METHOD));
	for (uint64_t start = address - address % METHOD_ALIGNMENT;
	     start >= lowest + sizeof start && zeros < MOST_ZEROS; start -= METHOD_ALIGNMENT) {
		uint64_t word = memory_u64(memory, start - sizeof word);

		if (memory->failed)
			break;
		zeros = word ? 0 : zeros + METHOD_ALIGNMENT;
		enum heap_finding finding =
			is_pointer(word) ? try_method(memory, start, word, address, found)
					 : NO_METHOD;

		if (finding != NO_METHOD)
			return finding;
	}
	return NO_METHOD;
}

bool code_heap_starts_with_method(struct process_memory *memory, uint64_t start)
{
	return code_heap_find(memory, start, start + FIRST_METHOD_REACH,
			      &(struct heap_function){ 0 }) != NO_METHOD;
}
