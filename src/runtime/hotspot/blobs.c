#include "runtime/hotspot/blobs.h"

#include "base/number.h"
#include "base/text.h"
#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/unloading.h"

enum {
	MOST_HEAPS = 8,
	FREE_SEGMENT = 0xff,
	MOST_HOPS = 4096,
	LARGEST_BLOB = 64 * MIB,
	LARGEST_FRAME = MIB,
	LONGEST_NAME = 128,
	C2_LEVEL = 4,
};

static bool add_heap(struct jvm *jvm, uint64_t address)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct process_memory *memory = jvm->memory;
	struct code_heap heap = {
		address,
		memory_u64(memory, address + layout->heap.memory + layout->heap.space_start),
		memory_u64(memory, address + layout->heap.memory + layout->heap.space_end),
		memory_u64(memory, address + layout->heap.segment_map + layout->heap.space_start),
		memory_u32(memory, address + layout->heap.segment_shift),
	};

	vec_push(&jvm->heaps, heap);
	return heap.start && heap.start < heap.end && heap.segment_shift < 16;
}

bool blobs_find_heaps(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct process_memory *memory = jvm->memory;

	if (layout->heap_at != ABSENT)
		return add_heap(jvm, memory_u64(memory, layout->heap_at));
	uint64_t list = memory_u64(memory, layout->heaps_at);
	uint64_t items = memory_u64(memory, list + layout->list_items);
	uint32_t count = memory_u32(memory, list + layout->list_length);

	for (size_t i = 0; i < MIN(count, MOST_HEAPS); i++)
		if (!add_heap(jvm, memory_u64(memory, items + i * WORD)))
			return false;
	return count;
}

/* A segment's byte in the map says how far back to go for the start of its block. */
static uint64_t find_start(struct jvm *jvm, uint64_t address)
{
	const struct code_heap *heap = jvm_heap_of(jvm, address);
	uint64_t segment = heap ? (address - heap->start) >> heap->segment_shift : 0;

	for (size_t hops = 0; heap && hops < MOST_HOPS; hops++) {
		uint8_t back = memory_u8(jvm->memory, heap->segment_map + segment);
		uint64_t block = heap->start + (segment << heap->segment_shift);

		if (back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return memory_u8(jvm->memory, block + jvm->layout.heap.block_is_used)
				       ? block + jvm->layout.heap.block_size
				       : 0;
		segment -= back;
	}
	return 0;
}

static enum blob_kind kind_named(const char *name)
{
	static const struct {
		const char *name;
		enum blob_kind kind;
	} kinds[] = {
		{ "nmethod", BLOB_METHOD },
		{ "native nmethod", BLOB_NATIVE_METHOD },
		{ "I2C/C2I adapters", BLOB_ADAPTERS },
		{ "Interpreter", BLOB_INTERPRETER },
		{ "vtable chunks", BLOB_DISPATCH },
		{ "MethodHandles adapters", BLOB_DISPATCH },
		{ "InlineCacheBuffer", BLOB_DISPATCH },
		{ "DeoptimizationBlob", BLOB_DEOPTIMISER },
		{ "UncommonTrapBlob", BLOB_DEOPTIMISER },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_equal(name, kinds[i].name))
			return kinds[i].kind;
	return BLOB_STUBS;
}

static int32_t int_in(struct jvm *jvm, const struct blob *blob, uint64_t member)
{
	return (int32_t)memory_u32(jvm->memory, blob->start + member);
}

static uint64_t pointer_in(struct jvm *jvm, const struct blob *blob, uint64_t member)
{
	return memory_u64(jvm->memory, blob->start + member);
}

/* Some versions keep a place as a pointer, and others as an offset from the blob. */
static uint64_t place_in(struct jvm *jvm, const struct blob *blob, uint64_t offset_member,
			 uint64_t pointer_member)
{
	if (offset_member != ABSENT)
		return blob->start + (uint64_t)int_in(jvm, blob, offset_member);
	return pointer_member == ABSENT ? 0 : pointer_in(jvm, blob, pointer_member);
}

/* The debug information left the blob in Java 23, and the metadata did in Java 25. */
static void find_tables(struct jvm *jvm, struct blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;

	if (layout->nmethod.immutable_data == ABSENT) {
		blob->pcs = place_in(jvm, blob, layout->nmethod.pcs_offset, ABSENT);
		blob->pcs_end = place_in(jvm, blob, layout->nmethod.dependencies_offset, ABSENT);
		blob->scopes = place_in(jvm, blob, layout->nmethod.scopes_offset,
					layout->nmethod.scopes_start);
		blob->metadata = place_in(jvm, blob, layout->nmethod.metadata_offset, ABSENT);
		return;
	}
	uint64_t data = pointer_in(jvm, blob, layout->nmethod.immutable_data);

	blob->pcs = data + (uint64_t)int_in(jvm, blob, layout->nmethod.pcs_offset);
	blob->scopes = blob->pcs_end =
		data + (uint64_t)int_in(jvm, blob, layout->nmethod.scopes_offset);
	blob->scopes_end = data + (uint64_t)int_in(jvm, blob, layout->nmethod.immutable_size);
	if (layout->blob.mutable_data == ABSENT) {
		blob->metadata =
			blob->code_end +
			memory_u16(jvm->memory, blob->start + layout->nmethod.metadata_offset);
		return;
	}
	data = pointer_in(jvm, blob, layout->blob.mutable_data);
	blob->metadata = data + (uint64_t)int_in(jvm, blob, layout->blob.relocation_size);
	blob->metadata_end = data + (uint64_t)int_in(jvm, blob, layout->blob.mutable_size);
}

static void read_method(struct jvm *jvm, struct blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;

	blob->method = pointer_in(jvm, blob, layout->nmethod.method);
	blob->call_stubs = blob->handlers = blob->code_end;
	blob->tier = TIER_WRAPPER;
	if (blob->kind == BLOB_NATIVE_METHOD)
		return;
	blob->tier = memory_u8(jvm->memory, blob->start + layout->nmethod.level) == C2_LEVEL
			     ? TIER_OPTIMISED
			     : TIER_BASELINE;
	uint64_t handlers = place_in(jvm, blob, layout->nmethod.exception_offset, ABSENT);

	blob->call_stubs = place_in(jvm, blob, layout->nmethod.stub_offset, ABSENT);
	if (handlers > blob->code)
		blob->handlers = handlers;
	blob->deopt_returns[0] =
		place_in(jvm, blob, layout->nmethod.deopt_offset, layout->nmethod.deopt_start);
	blob->deopt_returns[1] = place_in(jvm, blob, layout->nmethod.handle_deopt_offset,
					  layout->nmethod.handle_deopt_start);
	blob->original_pc_offset = (uint32_t)int_in(jvm, blob, layout->nmethod.original_pc_offset);
	find_tables(jvm, blob);
}

static bool read_blob(struct jvm *jvm, uint64_t address, struct blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;
	char name[LONGEST_NAME];

	*blob = (struct blob){ .start = find_start(jvm, address) };
	if (!blob->start || !memory_string(jvm->memory, pointer_in(jvm, blob, layout->blob.name),
					   name, sizeof name))
		return false;
	int32_t words = int_in(jvm, blob, layout->blob.frame_size);
	int32_t complete = int_in(jvm, blob, layout->blob.frame_complete);

	if (layout->blob.frame_complete_is_short)
		complete = (int16_t)complete;
	blob->size = (uint32_t)int_in(jvm, blob, layout->blob.size);
	blob->kind = kind_named(name);
	blob->name = jvm_function(jvm, name, "");
	blob->code = place_in(jvm, blob, layout->blob.code_offset, layout->blob.code_start);
	blob->code_end = place_in(jvm, blob, layout->blob.data_offset, ABSENT);
	blob->frame_complete = complete >= 0 ? blob->code + (uint32_t)complete : 0;
	blob->frame_size = words > 0 && words < LARGEST_FRAME ? (uint32_t)(words * WORD) : 0;
	if (blob_is_method(blob)) {
		blob->compile_id = (uint32_t)int_in(jvm, blob, layout->nmethod.compile_id);
		read_method(jvm, blob);
	}
	return !jvm->memory->failed && blob->size < LARGEST_BLOB && blob->start < blob->code &&
	       blob->code <= address && address < blob->code_end &&
	       blob->code_end <= blob->start + blob->size;
}

/* The index of the first blob that ends beyond the address. */
static size_t position_of(const struct jvm *jvm, uint64_t address)
{
	size_t low = 0, high = jvm->blobs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (jvm->blobs.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The blob that was last seen at the address, or NULL. */
static struct blob *recall(const struct jvm *jvm, uint64_t address)
{
	size_t at = position_of(jvm, address);

	return at < jvm->blobs.count && jvm->blobs.items[at].start <= address
		       ? jvm->blobs.items[at].blob
		       : NULL;
}

static void destroy(struct jvm *jvm, struct blob *blob)
{
	blob_copy_drop(jvm, blob);
	free(blob->whole_at);
	u64map_foreach(slot, &blob->sites)
		free(slot->pointer);
	u64map_deinit(&blob->sites);
	u64map_deinit(&blob->next_scopes);
	free(blob);
}

static struct blob *insert(struct jvm *jvm, const struct blob *blob)
{
	struct blob_entry entry = { blob->code, blob->code_end, xcopy(blob, sizeof *blob) };
	size_t first = position_of(jvm, entry.start), end = first;

	for (; end < jvm->blobs.count && jvm->blobs.items[end].start < entry.end; end++)
		destroy(jvm, jvm->blobs.items[end].blob);
	entry.blob->replaces_another = end > first;
	vec_remove(&jvm->blobs, first, end - first);
	vec_insert(&jvm->blobs, first, entry);
	jvm->base.bytes += sizeof entry + sizeof *blob;
	return entry.blob;
}

/* The id alone would do, except for a blob that was first read while it was being written. */
static bool is_same(const struct blob *a, const struct blob *b)
{
	return a->start == b->start && a->size == b->size && a->compile_id == b->compile_id &&
	       a->name == b->name && a->frame_size == b->frame_size && a->pcs == b->pcs &&
	       a->scopes == b->scopes && a->metadata == b->metadata;
}

struct blob *blobs_find(struct jvm *jvm, uint64_t address, uint64_t time)
{
	struct blob *blob = recall(jvm, address), present;

	if (blob && !lifetime_needs_check(&blob->lifetime, &jvm->epoch, time))
		return blob;
	if (!read_blob(jvm, address, &present))
		return NULL;
	if (!blob || !is_same(blob, &present)) {
		if (!unloading_confirm(jvm))
			return NULL;
		blob = insert(jvm, &present);
		lifetime_begin(&blob->lifetime, &jvm->epoch);
	}
	lifetime_extend(&blob->lifetime, &jvm->epoch, time);
	return blob;
}

void blobs_forget(struct jvm *jvm)
{
	vec_foreach(entry, &jvm->blobs)
		destroy(jvm, entry->blob);
	vec_free(&jvm->blobs);
}
