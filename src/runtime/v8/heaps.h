/*
 * The heaps of a process. Each isolate has one, so there is one for the main thread and one for
 * each worker. The header of an object's page leads to its heap.
 *
 * Code and bytecode are freed and moved only by a mark-compact collection, so a heap's count of
 * those is the counter of its epoch (epoch.h). The count goes up when a collection starts, and
 * objects move until it ends. So during a collection no epoch outlasts its observation.
 */
#pragma once

#include "runtime/v8/objects.h"
#include "runtime/vm/epoch.h"

struct v8_heap {
	uint64_t address;
	uint64_t serial;   /* no other heap of the process has had it */
	uint64_t builtins; /* where its isolate runs them, which may be a copy */
	/* A later isolate may get the same address. A root that never moves tells them apart. */
	uint64_t root_slot, root;
	bool is_gone;

	/* The root that lists its scripts, and those that were in that list in one epoch. */
	uint64_t script_list_slot;
	struct u64map scripts;
	uint32_t scripts_epoch, scripts_listed;
	uint64_t scripts_until; /* the observation after which the whole list was read */

	/* For owners.c: shared infos by their code, as they were at some time. */
	struct u64map owners;
	uint64_t next_index_at;

	struct epoch epoch;
	/* At the latest observation. They differ during a collection. */
	uint32_t started, finished;
};

struct v8_heaps {
	struct v8_objects *objects;
	VEC(struct v8_heap *) all;
	uint64_t last_serial;
};

struct v8_page {
	uint64_t heap;
	uint64_t first_object; /* its address */
	bool is_young;
};

enum {
	V8_PAGE_SIZE = 256 * KIB /* a page for one large object is longer, and aligned alike */
};

/* Reads the page whose first V8_PAGE_SIZE bytes hold that address. */
bool v8_page_read(struct v8_objects *objects, uint64_t address, struct v8_page *page);

/* The heap that owns a page now, observed since `time`; or NULL. */
struct v8_heap *v8_heaps_find(struct v8_heaps *heaps, const struct v8_page *page, uint64_t time);

/*
 * Finds the heaps that exist already, so that their epochs begin before the first sample. False if
 * there are pages but no heap that can be read, as when the first is still being set up.
 */
bool v8_heaps_survey(struct v8_heaps *heaps, const struct vm_target *target);

/* Finds the heap of a thread, by the context in that frame or in one of the next. */
void v8_heaps_seek(struct v8_heaps *heaps, const struct vm_frame *first);

/* Observes the heap unless its epoch covers that time. False if it is gone or cannot be read. */
bool v8_heap_cover(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t time);

static inline bool v8_heap_is_collecting(const struct v8_heap *heap)
{
	return heap->started != heap->finished;
}

/* False if a collection has started or ended since the last observation. It then makes another. */
bool v8_heap_is_unchanged(struct v8_heaps *heaps, struct v8_heap *heap);

/* Brings `scripts` up to date. */
void v8_heap_list_scripts(struct v8_objects *objects, struct v8_heap *heap);

/*
 * The script of a shared info that has survived the last collection, or else 0. A dead object may
 * look whole for a long time, and point at whatever has taken the place of its parts. But the
 * collection itself clears the dead from the heap's list of scripts, and from each script's list of
 * functions.
 */
uint64_t v8_live_script_of(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t shared);

size_t v8_heaps_bytes(const struct v8_heaps *heaps);
/* Frees the heaps that are gone or long unused. Nothing may refer to any heap. */
void v8_heaps_prune(struct v8_heaps *heaps);
void v8_heaps_deinit(struct v8_heaps *heaps);
