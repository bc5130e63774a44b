#include "runtime/jit/sampled_code.h"

#include "base/number.h"

#include <assert.h>

#define HAS_FUNCTION (UINT64_C(1) << 63)
#define DOUBTFUL (UINT64_C(1) << 62) /* without the former */
#define NUMBER_LIMIT (HAS_FUNCTION >> JIT_SIZE_BITS)

/* In `unnamed`, with the time of the address's latest sample. The other values are numbers. */
#define UNDECIDED (UINT64_C(1) << 63)
#define NEVER_NAMED NUMBER_LIMIT

enum {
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
	return (struct sampled_function){ function->start,
					  function->size,
					  function->dumped_at,
					  function->number,
					  strpool_text(&code->names, function->name),
					  function->tier };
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
	uint64_t earlier = u64map_get(&sampled->unnamed, address);

	if (!earlier || earlier & UNDECIDED)
		u64map_set(&sampled->unnamed, address, MAX(earlier, UNDECIDED | time));
	return address;
}

/* The number of the function that an offset holds or has been given, or 0. */
static uint64_t number_for(const struct sampled_code *sampled, uint64_t offset)
{
	uint64_t late = offset & HAS_FUNCTION ? 0 : u64map_get(&sampled->unnamed, offset);

	return offset & HAS_FUNCTION ? number_in(offset) : late & UNDECIDED ? 0 : late;
}

/* All samples of an unnamed address share one offset, so one function must fit them all. */
static uint32_t find_late(const struct jit_code *code, uint64_t address, uint64_t undecided)
{
	return jit_code_find_during(code, address, 0, undecided & ~UNDECIDED);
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
	if (offset & (HAS_FUNCTION | DOUBTFUL) || number_for(sampled, offset))
		return false;
	uint64_t undecided = u64map_get(&sampled->unnamed, offset);
	uint32_t found =
		undecided ? find_late(code, offset, undecided) : jit_code_find(code, offset, time);

	if (!found || found == JIT_AMBIGUOUS)
		return false;
	*function = describe(code, jit_code_function(code, found));
	return true;
}

void sampled_code_name_late(struct sampled_code *sampled, struct jit_code *code, uint64_t polled_at)
{
	u64map_foreach(slot, &sampled->unnamed) {
		bool is_due = slot->value & UNDECIDED && (slot->value & ~UNDECIDED) <= polled_at;
		uint32_t found = is_due && !code->has_overflowed
					 ? find_late(code, slot->key, slot->value)
					 : 0;

		if (found == JIT_AMBIGUOUS)
			slot->value = NEVER_NAMED;
		else if (found)
			slot->value = number_of(sampled, code, jit_code_function(code, found));
	}
}

void sampled_code_disown(struct sampled_code *sampled, struct jit_code *code, uint64_t time)
{
	vec_foreach(function, &code->functions) {
		if (function->by <= time)
			continue;
		struct sampled_function *known =
			u64map_get_pointer(&sampled->functions, function->number);

		if (known) {
			sampled->bytes -= bytes_of(known);
			u64map_remove(&sampled->functions, function->number);
			free(known);
		}
		function->size = 0; /* so it holds no address */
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
