#include "runtime/hotspot/blob_copy.h"

#include "base/number.h"
#include "runtime/hotspot/unloading.h"

enum {
	LARGEST_PART = 256 * KIB,
	MOST_COPIED_BYTES = 8 * MIB,
};

/* The blob itself, and the tables that later versions keep outside of it. */
struct blob_copy {
	struct part {
		uint64_t start, size;
		uint8_t *bytes;
	} parts[3];
};

void blob_copy_drop(struct jvm *jvm, struct blob *blob)
{
	for (size_t i = 0; blob->copy && i < COUNT_OF(blob->copy->parts); i++) {
		jvm->copied_bytes -= blob->copy->parts[i].size;
		free(blob->copy->parts[i].bytes);
	}
	free(blob->copy);
	blob->copy = NULL;
}

static struct part copy_part(struct jvm *jvm, uint64_t start, uint64_t end)
{
	uint64_t size = subtract_or_zero(end, start);
	uint8_t *bytes =
		size && size <= LARGEST_PART ? memory_copy(jvm->memory, start, size) : NULL;

	if (!bytes)
		return (struct part){ 0 };
	jvm->copied_bytes += size;
	return (struct part){ start, size, bytes };
}

void blob_copy_take(struct jvm *jvm, struct blob *blob)
{
	if (blob->copy || blob->size > LARGEST_PART)
		return;
	if (jvm->copied_bytes > MOST_COPIED_BYTES)
		vec_foreach(entry, &jvm->blobs)
			blob_copy_drop(jvm, entry->blob);
	struct blob_copy copy = { { copy_part(jvm, blob->start, blob->start + blob->size),
				    copy_part(jvm, blob->pcs, blob->scopes_end),
				    copy_part(jvm, blob->metadata, blob->metadata_end) } };

	blob->copy = xcopy(&copy, sizeof copy);
	if (!unloading_confirm(jvm))
		blob_copy_drop(jvm, blob);
}

bool blob_read(struct jvm *jvm, const struct blob *blob, uint64_t address, void *bytes, size_t size)
{
	for (size_t i = 0; blob->copy && i < COUNT_OF(blob->copy->parts); i++) {
		const struct part *part = &blob->copy->parts[i];
		uint64_t offset = address - part->start;

		if (offset < part->size && size <= part->size - offset) {
			memcpy(bytes, part->bytes + offset, size);
			return true;
		}
	}
	return memory_read(jvm->memory, address, bytes, size);
}

bool blob_decode(struct jvm *jvm, const struct blob *blob, uint64_t address, struct effect *effect)
{
	uint8_t code[LONGEST_INSTRUCTION] = { 0 };

	return address >= blob->code && address < blob->code_end &&
	       blob_read(jvm, blob, address, code, MIN(sizeof code, blob->code_end - address)) &&
	       arch.decode_effect(code, effect);
}
