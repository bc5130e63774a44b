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
	uint64_t classes_at = vm_symbol(target, names[4]);
	char name[sizeof UNLOADED_CLASSES];

	jvm->counters.markings = vm_symbol(target, names[0]);
	jvm->counters.sweeps = vm_symbol(target, names[1]);
	jvm->counters.unloadings = vm_symbol(target, names[2]);
	jvm->counters.redefinitions = vm_symbol(target, names[3]);
	if (jvm->counters.markings || !classes_at)
		return true;
	uint64_t counter = memory_u64(memory, classes_at);

	if (memory_string(memory, memory_u64(memory, counter + COUNTER_NAME), name, sizeof name) &&
	    text_equal(name, UNLOADED_CLASSES))
		jvm->counters.classes = memory_u64(memory, counter + COUNTER_VALUE);
	memory->failed = false;
	return counter;
}

static uint32_t count_at(struct jvm *jvm, uint64_t address)
{
	return address ? memory_u32(jvm->memory, address) : 0;
}

/* A heap's list of free blocks and its counts of blobs follow the size of its segments. */
static uint64_t hash_all_changes(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t java_heap = memory_u64(jvm->memory, layout->java_heap_at);
	uint64_t hash = memory_u32(jvm->memory, java_heap + layout->collections);

	vec_foreach(heap, &jvm->heaps)
		for (uint64_t at = layout->heap.segment_shift; at + WORD <= layout->heap.size;
		     at += WORD)
			hash = hash_mix(hash, memory_u64(jvm->memory, heap->address + at));
	return hash;
}

bool unloading_observe(struct jvm *jvm)
{
	struct process_memory *memory = jvm->memory;
	uint64_t before = clock_now();

	memory_refresh(memory);
	uint32_t markings = count_at(jvm, jvm->counters.markings),
		 sweeps = count_at(jvm, jvm->counters.sweeps),
		 classes = count_at(jvm, jvm->counters.classes);
	const uint64_t counts[] = {
		markings,
		sweeps,
		classes,
		count_at(jvm, jvm->counters.redefinitions),
		jvm->counters.unloadings ? memory_u8(memory, jvm->counters.unloadings) : 0,
		unloading_is_counted(jvm) ? 0 : hash_all_changes(jvm),
	};
	bool has_freed_nothing = unloading_is_counted(jvm) && markings <= FIRST_MARKING &&
				 !sweeps && !classes && !jvm->epoch.number;

	if (memory->failed)
		return false;
	epoch_observe(&jvm->epoch, hash_bytes(counts, sizeof counts), before,
		      has_freed_nothing ? 0 : clock_now());
	return true;
}
