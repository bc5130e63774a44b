#include "runtime/hotspot/scopes.h"

#include "base/number.h"
#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/numbers.h"

enum {
	MOST_DESCRIPTORS = 1 << 22,
	NUMBERS_IN_SCOPE = 6,
};

static uint32_t read_u32(struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	uint32_t value;

	blob_read(jvm, blob, address, &value, sizeof value);
	return value;
}

/* The first descriptor has a negative offset, and no scope. */
struct pc_descriptor scopes_find_descriptor(struct jvm *jvm, const struct blob *blob,
					    uint64_t address)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t low = 0,
		 high = MIN(subtract_or_zero(blob->pcs_end, blob->pcs) / layout->nmethod.pc_size,
			    MOST_DESCRIPTORS);
	struct pc_descriptor found = { 0 };

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t entry = blob->pcs + middle * layout->nmethod.pc_size;
		int32_t offset = (int32_t)read_u32(jvm, blob, entry + layout->nmethod.pc_offset);

		if (offset < 0 || blob->code + (uint32_t)offset < address) {
			low = middle + 1;
			continue;
		}
		high = middle;
		found = (struct pc_descriptor){
			blob->code + (uint32_t)offset,
			read_u32(jvm, blob, entry + layout->nmethod.pc_scope),
		};
	}
	return found;
}

/* The numbers are read a byte at a time, as the table may end with the last readable page. */
static uint32_t read_number(struct jvm *jvm, const struct blob *blob, uint64_t *address)
{
	uint8_t bytes[LONGEST_NUMBER];

	for (size_t size = 1;; size++) {
		blob_read(jvm, blob, (*address)++, &bytes[size - 1], 1);
		struct cursor in = cursor_over(bytes, size);
		uint32_t number = jvm_unsigned(&in, jvm->layout.version);

		if (!in.failed)
			return number;
	}
}

/*
 * A scope is its outer scope, its method's place in the metadata, its bytecode's index, and where
 * its locals, its operands and its monitors are described. The second and third count from 1.
 */
struct scope scopes_read(struct jvm *jvm, const struct blob *blob, uint32_t scope)
{
	uint64_t at = blob->scopes + scope, method = 0;
	uint32_t numbers[NUMBERS_IN_SCOPE];

	for (size_t i = 0; i < NUMBERS_IN_SCOPE; i++)
		numbers[i] = read_number(jvm, blob, &at);
	if (numbers[1])
		blob_read(jvm, blob, blob->metadata + (numbers[1] - 1) * WORD, &method,
			  sizeof method);
	return (struct scope){
		numbers[0],
		method,
		numbers[2] ? numbers[2] - 1 : 0,
		numbers[3] || numbers[4] || numbers[5],
	};
}
