#include "runtime/jit_code.h"

#include "base/clock.h"

enum {
	BLOCK_BITS = 13,
	MAX_LINKS = 8 * MIB,
};

bool jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t after, uint64_t by)
{
	if (code->links.count > MAX_LINKS)
		return false;
	if (!size || size > MAX_JIT_FUNCTION || start + size < start || !*name)
		return true;
	struct jit_function function = { start, (uint32_t)size, strpool_intern(&code->names, name),
					 after, by };
	uint32_t present = jit_code_find(code, start, FOREVER);

	/* A JVM writes its whole map anew each time. */
	if (present && jit_code_function(code, present)->start == start &&
	    jit_code_function(code, present)->size == size &&
	    jit_code_function(code, present)->name == function.name &&
	    jit_code_find(code, start + size - 1, FOREVER) == present)
		return true;
	vec_push(&code->functions, function);
	for (uint64_t block = start >> BLOCK_BITS; block <= (start + size - 1) >> BLOCK_BITS;
	     block++) {
		vec_push(&code->links, { (uint32_t)code->functions.count,
					 (uint32_t)u64map_get(&code->newest_link, block) });
		u64map_set(&code->newest_link, block, code->links.count);
	}
	return true;
}

uint32_t jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time)
{
	uint32_t later = 0, perhaps = 0;

	for (uint64_t at = u64map_get(&code->newest_link, address >> BLOCK_BITS); at;
	     at = code->links.items[at - 1].older) {
		uint32_t number = code->links.items[at - 1].function;
		const struct jit_function *function = jit_code_function(code, number);

		if (address - function->start >= function->size)
			continue;
		if (function->after > time) {
			later = number;
			continue;
		}
		if (perhaps && jit_code_function(code, perhaps)->name != function->name)
			return JIT_AMBIGUOUS;
		if (function->by <= time)
			return number;
		perhaps = number;
	}
	return perhaps ? perhaps : later;
}

void jit_code_deinit(struct jit_code *code)
{
	vec_free(&code->functions);
	vec_free(&code->links);
	u64map_deinit(&code->newest_link);
	strpool_deinit(&code->names);
}
