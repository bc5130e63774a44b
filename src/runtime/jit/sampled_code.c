#include "runtime/jit/sampled_code.h"

#include <assert.h>

#define HAS_FUNCTION (UINT64_C(1) << 63)
#define DOUBTFUL (UINT64_C(1) << 62) /* without the former */
#define NUMBER_LIMIT (HAS_FUNCTION >> JIT_SIZE_BITS)

enum {
	NOT_NAMED_YET = 1,
	FUNCTION_OVERHEAD = 48, /* its slots, and malloc's header */
};

bool sampled_offset_has_function(uint64_t offset)
{
	return offset & HAS_FUNCTION;
}

static uint64_t number_in(uint64_t offset)
{
	return (offset & ~HAS_FUNCTION) >> JIT_SIZE_BITS;
}

static struct sampled_function describe(const struct jit_code *code,
					const struct jit_function *function)
{
	return (struct sampled_function){ function->start, function->size, function->dumped_at,
					  function->number,
					  strpool_text(&code->names, function->name) };
}

static size_t bytes_of(const struct sampled_function *function)
{
	return sizeof *function + strlen(function->name) + FUNCTION_OVERHEAD;
}

/* Should the numbers ever run out, those that are still in use are passed over. */
static uint64_t unused_number(struct sampled_code *sampled)
{
	do
		sampled->last_number = sampled->last_number % (NUMBER_LIMIT - 1) + 1;
	while (u64map_get(&sampled->functions, sampled->last_number));
	return sampled->last_number;
}

static uint64_t number_of(struct sampled_code *sampled, const struct jit_code *code,
			  struct jit_function *function)
{
	const struct sampled_function *known =
		u64map_get_pointer(&sampled->functions, function->number);

	if (known && known->start == function->start && known->size == function->size)
		return function->number;
	function->number = unused_number(sampled);
	struct sampled_function described = describe(code, function);
	struct sampled_function *copy = xmalloc(sizeof *copy + strlen(described.name) + 1);

	*copy = described;
	copy->name = memcpy(copy + 1, described.name, strlen(described.name) + 1);
	u64map_set_pointer(&sampled->functions, copy->number, copy);
	sampled->bytes += bytes_of(copy);
	return copy->number;
}

uint64_t sampled_code_offset(struct sampled_code *sampled, struct jit_code *code, uint64_t address,
			     uint64_t time, bool is_up_to_date)
{
	uint32_t found = jit_code_find(code, address, time);

	address &= DOUBTFUL - 1;
	if (found == JIT_AMBIGUOUS || (found && !is_up_to_date))
		return DOUBTFUL | address;
	if (found) {
		struct jit_function *function = jit_code_function(code, found);

		return HAS_FUNCTION | number_of(sampled, code, function) << JIT_SIZE_BITS |
		       ((address - function->start) & (MAX_JIT_FUNCTION - 1));
	}
	if (!u64map_get(&sampled->unnamed, address))
		u64map_set(&sampled->unnamed, address, NOT_NAMED_YET);
	return address;
}

/* The number of the function that an offset holds or has been given, or 0. */
static uint64_t number_for(const struct sampled_code *sampled, uint64_t offset)
{
	uint64_t late = offset & HAS_FUNCTION ? 0 : u64map_get(&sampled->unnamed, offset);

	return offset & HAS_FUNCTION ? number_in(offset) : late ? late - NOT_NAMED_YET : 0;
}

bool sampled_code_find(const struct sampled_code *sampled, const struct jit_code *code,
		       uint64_t offset, uint64_t time, struct sampled_function *function,
		       uint64_t *address)
{
	const struct sampled_function *known =
		u64map_get_pointer(&sampled->functions, number_for(sampled, offset));

	*address = offset & (DOUBTFUL - 1);
	if (known) {
		*function = *known;
		if (offset & HAS_FUNCTION)
			*address = known->start + (offset & (MAX_JIT_FUNCTION - 1));
		return true;
	}
	uint32_t found = offset & (HAS_FUNCTION | DOUBTFUL) || number_for(sampled, offset)
				 ? 0
				 : jit_code_find(code, offset,
						 u64map_get(&sampled->unnamed, offset) ? 0 : time);

	if (!found || found == JIT_AMBIGUOUS)
		return false;
	*function = describe(code, jit_code_function(code, found));
	return true;
}

void sampled_code_name_late(struct sampled_code *sampled, struct jit_code *code)
{
	u64map_foreach(slot, &sampled->unnamed) {
		uint32_t found = slot->value == NOT_NAMED_YET && !code->has_overflowed
					 ? jit_code_find(code, slot->key, 0)
					 : 0;

		if (found)
			slot->value +=
				found == JIT_AMBIGUOUS
					? NUMBER_LIMIT
					: number_of(sampled, code, jit_code_function(code, found));
	}
}

void sampled_code_keep_only(struct sampled_code *sampled, const struct u64map *offsets)
{
	struct sampled_code kept = { .last_number = sampled->last_number };

	u64map_foreach(slot, offsets) {
		uint64_t number = number_for(sampled, slot->key),
			 late = u64map_get(&sampled->unnamed, slot->key);
		struct sampled_function *function = u64map_get_pointer(&sampled->functions, number);

		if (late)
			u64map_set(&kept.unnamed, slot->key, late);
		if (function) {
			u64map_remove(&sampled->functions, number);
			u64map_set_pointer(&kept.functions, number, function);
			kept.bytes += bytes_of(function);
		}
	}
	assert(kept.bytes <= sampled->bytes);
	sampled_code_deinit(sampled);
	*sampled = kept;
}

size_t sampled_code_bytes(const struct sampled_code *sampled)
{
	return sampled->bytes + sampled->unnamed.size * sizeof(struct u64map_slot);
}

void sampled_code_deinit(struct sampled_code *sampled)
{
	u64map_foreach(slot, &sampled->functions)
		free(slot->pointer);
	u64map_deinit(&sampled->functions);
	u64map_deinit(&sampled->unnamed);
}
