#include "runtime/hotspot/unloading.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	FIRST_MARKING = 2, /* the value of CodeCache::_gc_epoch before any collection */
	COUNTER_WORDS = 8, /* of a PerfCounter */

	/* In a PerfDataEntry, whose form jstat relies on: */
	ENTRY_NAME_OFFSET = 4,
	ENTRY_DATA_OFFSET = 16,
};

#define UNLOADED_CLASSES "java.cls.unloadedClasses"

/* A PerfCounter points to its entry and, in the next word, to the value inside that entry. */
static uint64_t find_value(struct process_memory *memory, uint64_t counter)
{
	char name[sizeof UNLOADED_CLASSES];

	for (uint64_t at = counter; at < counter + COUNTER_WORDS * WORD; at += WORD) {
		uint64_t entry = memory_u64(memory, at), value = memory_u64(memory, at + WORD);

		if (value > entry &&
		    value - entry == memory_u32(memory, entry + ENTRY_DATA_OFFSET) &&
		    memory_string(memory, entry + memory_u32(memory, entry + ENTRY_NAME_OFFSET),
				  name, sizeof name) &&
		    text_equal(name, UNLOADED_CLASSES))
			return value;
	}
	return 0;
}

bool unloading_find_counters(struct jvm *jvm)
{
	static const char *const names[] = { UNLOADING_SYMBOLS };
	const struct vm_target *target = jvm->base.target;
	uint64_t classes_at = vm_symbol(target, names[3]);
	uint64_t classes = classes_at ? memory_u64(jvm->memory, classes_at) : 0;

	jvm->counters.markings = vm_symbol(target, names[0]);
	jvm->counters.sweeps = vm_symbol(target, names[1]);
	jvm->counters.unloadings = jvm->counters.markings ? 0 : vm_symbol(target, names[2]);
	jvm->counters.classes = classes ? find_value(jvm->memory, classes) : 0;
	jvm->memory->failed = false;
	return classes || !classes_at;
}

static uint32_t count_at(struct jvm *jvm, uint64_t address, size_t size)
{
	uint32_t count = 0;

	if (address)
		memory_read_now(jvm->memory, address, &count, size);
	return count;
}

/* A heap's list of free blocks and its counts of blobs follow the size of its segments. */
static uint64_t hash_all_changes(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;

	memory_refresh(jvm->memory);
	uint64_t java_heap = memory_u64(jvm->memory, layout->java_heap_at);
	uint64_t hash = memory_u32(jvm->memory, java_heap + layout->collections);

	vec_foreach(heap, &jvm->heaps)
		for (uint64_t at = layout->heap.segment_shift; at + WORD <= layout->heap.size;
		     at += WORD)
			hash = hash_mix(hash, memory_u64(jvm->memory, heap->address + at));
	return hash;
}

/* Each is 0 for as long as nothing can have been freed. */
struct counts {
	uint64_t all, classes;
};

static struct counts read_counts(struct jvm *jvm)
{
	if (!unloading_is_counted(jvm)) {
		uint64_t changes = hash_all_changes(jvm) | 1;

		return (struct counts){ changes, changes };
	}
	uint64_t markings = count_at(jvm, jvm->counters.markings, sizeof(uint32_t)),
		 sweeps = count_at(jvm, jvm->counters.sweeps, sizeof(uint32_t)),
		 classes = count_at(jvm, jvm->counters.classes, sizeof(uint32_t)),
		 unloadings = count_at(jvm, jvm->counters.unloadings, sizeof(uint8_t));

	if (markings <= FIRST_MARKING && !sweeps && !classes)
		return (struct counts){ 0 };
	uint64_t all = hash_mix(hash_mix(markings << 32 | sweeps, classes), unloadings) | 1;

	return (struct counts){ all, jvm->counters.classes ? classes : all };
}

bool unloading_observe(struct jvm *jvm)
{
	uint64_t before = clock_now();
	struct counts counts = read_counts(jvm);

	if (jvm->memory->failed)
		return false;
	uint64_t after = clock_now();

	epoch_observe(&jvm->epoch, counts.all, before, counts.all ? after : 0);
	epoch_observe(&jvm->class_epoch, counts.classes, before, counts.classes ? after : 0);
	memory_refresh(jvm->memory);
	return true;
}

bool unloading_confirm(struct jvm *jvm)
{
	if (read_counts(jvm).all == jvm->epoch.counter)
		return !jvm->memory->failed;
	unloading_observe(jvm);
	return false;
}
