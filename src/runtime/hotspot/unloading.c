#include "runtime/hotspot/unloading.h"

#include "base/clock.h"
#include "base/text.h"

enum {
	FIRST_MARKING = 2, /* the value of CodeCache::_gc_epoch before any collection */

	/* In a PerfCounter, up to Java 19: */
	COUNTER_NAME = 8,
	COUNTER_VALUE = 32,
};

#define UNLOADED_CLASSES "java.cls.unloadedClasses"

bool unloading_find_counters(struct jvm *jvm)
{
	static const char *const names[] = { UNLOADING_SYMBOLS };
	const struct vm_target *target = jvm->base.target;
	struct process_memory *memory = jvm->memory;
	uint64_t classes_at = vm_symbol(target, names[3]);
	char name[sizeof UNLOADED_CLASSES];

	jvm->counters.markings = vm_symbol(target, names[0]);
	jvm->counters.sweeps = vm_symbol(target, names[1]);
	if (jvm->counters.markings || !classes_at)
		return true;
	jvm->counters.unloadings = vm_symbol(target, names[2]);
	uint64_t counter = memory_u64(memory, classes_at);

	if (memory_string(memory, memory_u64(memory, counter + COUNTER_NAME), name, sizeof name) &&
	    text_equal(name, UNLOADED_CLASSES))
		jvm->counters.classes = memory_u64(memory, counter + COUNTER_VALUE);
	memory->failed = false;
	return counter;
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

/* It is 0 for as long as nothing can have been freed. */
static uint64_t read_counter(struct jvm *jvm)
{
	if (!unloading_is_counted(jvm))
		return hash_all_changes(jvm) | 1;
	uint64_t markings = count_at(jvm, jvm->counters.markings, sizeof(uint32_t)),
		 sweeps = count_at(jvm, jvm->counters.sweeps, sizeof(uint32_t)),
		 classes = count_at(jvm, jvm->counters.classes, sizeof(uint32_t)),
		 unloadings = count_at(jvm, jvm->counters.unloadings, sizeof(uint8_t));

	if (markings <= FIRST_MARKING && !sweeps && !classes)
		return 0;
	return hash_mix(hash_mix(markings << 32 | sweeps, classes), unloadings) | 1;
}

bool unloading_observe(struct jvm *jvm)
{
	uint64_t before = clock_now(), counter = read_counter(jvm);

	if (jvm->memory->failed)
		return false;
	epoch_observe(&jvm->epoch, counter, before, counter ? clock_now() : 0);
	memory_refresh(jvm->memory);
	return true;
}

bool unloading_confirm(struct jvm *jvm)
{
	if (read_counter(jvm) == jvm->epoch.counter)
		return !jvm->memory->failed;
	unloading_observe(jvm);
	return false;
}
