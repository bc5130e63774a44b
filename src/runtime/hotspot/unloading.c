#include "runtime/hotspot/unloading.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

enum {
	FIRST_MARKING = 2, /* the value of CodeCache::_gc_epoch before any collection */
	FIRST_WITHOUT_SWEEPER = 20,

	/* The counters for jstat have a header and then entries, in a form that never changes. */
	HEADER_FIRST_ENTRY = 24,
	HEADER_ENTRY_COUNT = 28,
	ENTRY_SIZE = 0,
	ENTRY_NAME_OFFSET = 4,
	ENTRY_DATA_OFFSET = 16,
	MOST_ENTRIES = 4096,
};

/* The address of its value, or 0 as under -XX:-UsePerfData. */
static uint64_t find_jstat_counter(struct jvm *jvm, const char *wanted)
{
	struct process_memory *memory = jvm->memory;
	uint64_t header = memory_u64(memory, jvm->layout.jstat_header_at);
	uint64_t entry = header + memory_u32(memory, header + HEADER_FIRST_ENTRY);
	uint32_t count = memory_u32(memory, header + HEADER_ENTRY_COUNT);
	char name[128];

	for (size_t i = 0; header && i < count && i < MOST_ENTRIES; i++) {
		if (memory_string(memory, entry + memory_u32(memory, entry + ENTRY_NAME_OFFSET),
				  name, sizeof name) &&
		    text_equal(name, wanted))
			return entry + memory_u32(memory, entry + ENTRY_DATA_OFFSET);
		entry += memory_u32(memory, entry + ENTRY_SIZE);
	}
	return 0;
}

/* The count of full collections follows that of all, and each has 32 bits. */
static uint64_t collections_at(struct jvm *jvm)
{
	return memory_u64(jvm->memory, jvm->layout.java_heap_at) + jvm->layout.collections;
}

void unloading_find_counters(struct jvm *jvm)
{
	const struct vm_target *target = jvm->base.target;

	jvm->counters.classes = find_jstat_counter(jvm, "java.cls.unloadedClasses");
	jvm->memory->failed = false;
	jvm->counters.markings = vm_symbol(target, MARKINGS_SYMBOL);
	jvm->counters.sweeps = vm_symbol(target, SWEEPS_SYMBOL);
	jvm->counters.redefinitions = vm_symbol(target, REDEFINITIONS_SYMBOL);
	jvm->counters.has_redefined = vm_symbol(target, HAS_REDEFINED_SYMBOL);
	jvm->counters.newest_methods = vm_symbol(target, NEWEST_METHODS_SYMBOL);
	if (jvm->counters.markings)
		return;
	jvm->counters.unloadings = vm_symbol(target, UNLOADINGS_SYMBOL);
	if (!jvm->counters.sweeps || !jvm->counters.classes)
		jvm->counters.collections = collections_at(jvm);
}

static uint64_t count_at(struct jvm *jvm, uint64_t address, size_t size)
{
	uint64_t count = 0;

	if (address)
		memory_read_now(jvm->memory, address, &count, size);
	return count;
}

/* A heap's list of free blocks and its counts of blobs follow the size of its segments. */
static uint64_t hash_code_heaps(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t hash = 0;

	memory_refresh(jvm->memory);
	vec_foreach(heap, &jvm->heaps)
		for (uint64_t at = layout->heap.segment_shift; at + WORD <= layout->heap.size;
		     at += WORD)
			hash = hash_mix(hash, memory_u64(jvm->memory, heap->address + at));
	return hash | 1;
}

/* A JVM that does not count them frees the old methods in a collection. */
static uint64_t count_redefinitions(struct jvm *jvm)
{
	if (jvm->counters.redefinitions)
		return count_at(jvm, jvm->counters.redefinitions, WORD);
	if (!count_at(jvm, jvm->counters.has_redefined, 1))
		return 0;
	return hash_mix(count_at(jvm, collections_at(jvm), WORD) + 1,
			count_at(jvm, jvm->counters.newest_methods, WORD));
}

/* Each is 0 for as long as nothing can have been freed. */
struct counts {
	uint64_t all, classes;
};

static struct counts read_counts(struct jvm *jvm)
{
	bool has_hidden_sweeper =
		!jvm->counters.sweeps && jvm->layout.version < FIRST_WITHOUT_SWEEPER;
	uint64_t classes = count_at(jvm, jvm->counters.classes, WORD) + count_redefinitions(jvm);
	const uint64_t counts[] = {
		classes,
		subtract_or_zero(count_at(jvm, jvm->counters.markings, WORD), FIRST_MARKING),
		has_hidden_sweeper ? hash_code_heaps(jvm)
				   : count_at(jvm, jvm->counters.sweeps, WORD),
		count_at(jvm, jvm->counters.collections, WORD),
		count_at(jvm, jvm->counters.unloadings, 1),
	};
	uint64_t all = counts[0] || counts[1] || counts[2] || counts[3]
			       ? hash_bytes(counts, sizeof counts) | 1
			       : 0;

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
