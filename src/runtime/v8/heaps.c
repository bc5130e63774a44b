#include "runtime/v8/heaps.h"

#include "base/clock.h"
#include "base/number.h"
#include "os/file.h"
#include "os/procfs.h"

#define KEEP_UNUSED (10 * SECOND)

enum {
	PAGE_WORDS = 12,
	LARGEST_PAGE_HEADER = 32 * KIB,
	YOUNG_PAGE_FLAGS = 1 << 3 | 1 << 4,

	/* A Heap is a member of its Isolate, and has a pointer to that among its first words. */
	LARGEST_ISOLATE = 256 * KIB,
	HEAP_WORDS = 32,
	/* From here on an Isolate has its table of roots, whose first part is read-only. */
	ROOTS_FROM = 2 * KIB,
	ROOTS_WORDS = 2048,
	MUTABLE_ROOTS = 256,
	/* Within this many words after its Heap, an Isolate says where its builtins are. */
	ISOLATE_TAIL_WORDS = 2048,

	/* The list of scripts has room to grow, so its length follows its capacity. */
	LIST_LENGTH = 2 * V8_WORD,
	LIST_ELEMENTS = 3 * V8_WORD,
	CLEARED = 3, /* a weak reference whose object has died */
	SCRIPTS_TO_TRY = 1024,
	MOST_SCRIPTS = 256 * KIB,
	DEBUG_INFO_SCRIPT = 3 * V8_WORD,

	/* Of the anonymous maps, how many of data and of code to try for the header of a page. */
	MAPS_TO_TRY = 128,
	FRAMES_TO_TRY = 8,

	STATE_MARK_COMPACT = 2,
	STATE_TEAR_DOWN = 4,

	/* Nothing reports that a heap is gone. This makes many of them a reason to prune. */
	HEAP_WEIGHT = 64 * KIB,
};

/* Later versions keep only the flags and a pointer to the rest in the page itself. */
bool v8_page_read(struct v8_objects *objects, uint64_t address, struct v8_page *page)
{
	bool is_split = objects->layout->version >= V8_VERSION(12, 4);
	uint64_t start = address - address % V8_PAGE_SIZE, words[PAGE_WORDS];

	if (!memory_read(objects->memory, start, words, sizeof words))
		return false;
	page->is_young = words[!is_split] & YOUNG_PAGE_FLAGS;
	if (is_split && (words[1] % V8_WORD || words[1] >> 47 || !words[1] ||
			 !memory_read(objects->memory, words[1], words, sizeof words)))
		return false;
	for (size_t i = 2; i < PAGE_WORDS; i++)
		if (words[i] > start && words[i] - start <= LARGEST_PAGE_HEADER) {
			page->heap = words[i - 1];
			page->first_object = words[i];
			return page->heap && page->heap % V8_WORD == 0 && page->heap >> 47 == 0;
		}
	return false;
}

static bool owns(struct v8_objects *objects, uint64_t heap, uint64_t object)
{
	struct v8_page page;

	return v8_page_read(objects, object, &page) && page.heap == heap && !page.is_young;
}

/* The first root that is not read-only is immovable, and its page has a random address. */
static bool find_root(struct v8_objects *objects, struct v8_heap *heap, uint64_t isolate)
{
	uint64_t table = isolate + ROOTS_FROM, tried = 0;
	auto_free uint64_t *roots =
		memory_copy(objects->memory, table, ROOTS_WORDS * sizeof *roots);

	for (size_t i = 0; roots && i < ROOTS_WORDS; i++) {
		if (!v8_is_object(roots[i]) || roots[i] / V8_PAGE_SIZE == tried)
			continue;
		tried = roots[i] / V8_PAGE_SIZE;
		if (owns(objects, heap->address, roots[i])) {
			heap->root_slot = table + i * V8_WORD;
			heap->root = roots[i];
			return true;
		}
	}
	return false;
}

static bool lists_scripts(struct v8_objects *objects, uint64_t list)
{
	for (int64_t i = 0; i < MIN(v8_length(objects, list), SCRIPTS_TO_TRY); i++) {
		uint64_t element = v8_field(objects, list, LIST_ELEMENTS + i * V8_WORD);

		if ((uint32_t)element != CLEARED)
			return element != v8_strong(element) &&
			       v8_has_type(objects, v8_strong(element),
					   objects->layout->types.script);
	}
	return false;
}

static bool find_script_list(struct v8_objects *objects, struct v8_heap *heap)
{
	for (uint64_t i = 0; i < MUTABLE_ROOTS; i++) {
		heap->script_list_slot = heap->root_slot + i * V8_WORD;
		if (lists_scripts(objects, memory_u64(objects->memory, heap->script_list_slot)))
			return true;
	}
	return false;
}

/* Other allocations can lie just below the Isolate, so only its roots show which pointer it is. */
static bool find_isolate(struct v8_objects *objects, struct v8_heap *heap)
{
	for (uint64_t i = 0; i < HEAP_WORDS; i++) {
		uint64_t word = memory_u64(objects->memory, heap->address + i * V8_WORD);

		if (word && word < heap->address && heap->address - word < LARGEST_ISOLATE &&
		    find_root(objects, heap, word) && find_script_list(objects, heap))
			return true;
	}
	return false;
}

/* An Isolate has the builtins' code, its size, and their data in a row. */
static uint64_t find_builtins(struct v8_objects *objects, uint64_t heap)
{
	const struct v8_layout *layout = objects->layout;

	for (uint64_t at = heap; at < heap + ISOLATE_TAIL_WORDS * V8_WORD; at += V8_WORD)
		if (memory_u64(objects->memory, at) == layout->builtins.data &&
		    memory_u32(objects->memory, at - V8_WORD) == layout->builtins.size)
			return memory_u64(objects->memory, at - 2 * V8_WORD);
	return layout->builtins.code;
}

struct collections {
	uint32_t started, state;
};

/* A heap whose place another has taken counts as torn down. */
static struct collections read_collections(struct v8_objects *objects, const struct v8_heap *heap)
{
	const struct v8_layout *layout = objects->layout;
	struct collections now = { 0 };

	memory_refresh(objects->memory);
	/* In this order, a collection that was counted and is not in the state has finished. */
	if (!memory_read(objects->memory, heap->address + (uint64_t)layout->heap.mark_compacts,
			 &now.started, sizeof now.started) ||
	    !memory_read(objects->memory, heap->address + (uint64_t)layout->heap.state, &now.state,
			 sizeof now.state) ||
	    memory_u64(objects->memory, heap->root_slot) != heap->root)
		now.state = STATE_TEAR_DOWN;
	return now;
}

static void observe(struct v8_objects *objects, struct v8_heap *heap)
{
	uint64_t before = clock_now();
	struct collections now = read_collections(objects, heap);
	bool is_collecting = now.state == STATE_MARK_COMPACT;

	heap->is_gone = now.state >= STATE_TEAR_DOWN || !owns(objects, heap->address, heap->root);
	if (heap->is_gone)
		return;
	heap->started = now.started;
	heap->finished = now.started - is_collecting;
	epoch_observe(&heap->epoch, is_collecting ? ~(uint64_t)heap->epoch.number : now.started,
		      before, clock_now());
}

bool v8_heap_cover(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t time)
{
	if (!heap->is_gone && !epoch_covers(&heap->epoch, time) && v8_may_read(heaps->objects))
		observe(heaps->objects, heap);
	return !heap->is_gone && epoch_covers(&heap->epoch, time);
}

bool v8_heap_is_unchanged(struct v8_heaps *heaps, struct v8_heap *heap)
{
	struct collections now = read_collections(heaps->objects, heap);

	if (now.started == heap->started && now.state < STATE_TEAR_DOWN &&
	    (now.state == STATE_MARK_COMPACT) == v8_heap_is_collecting(heap))
		return true;
	observe(heaps->objects, heap);
	return false;
}

struct v8_heap *v8_heaps_find(struct v8_heaps *heaps, const struct v8_page *page, uint64_t time)
{
	struct v8_objects *objects = heaps->objects;

	vec_foreach(known, &heaps->all)
		if ((*known)->address == page->heap && v8_heap_cover(heaps, *known, time))
			return *known;
		else if ((*known)->address == page->heap && !(*known)->is_gone)
			return NULL;
	struct v8_heap found = { page->heap, heaps->last_serial + 1 };

	if (!find_isolate(objects, &found))
		return NULL;
	found.builtins = find_builtins(objects, found.address);
	if (!v8_heap_cover(heaps, &found, time))
		return NULL;
	heaps->last_serial++;
	vec_push(&heaps->all, xcopy(&found, sizeof found));
	return vec_last(&heaps->all);
}

bool v8_heaps_survey(struct v8_heaps *heaps, const struct vm_target *target)
{
	auto_fclose FILE *maps = file_open("%s/%d/maps", target->host->proc, target->tid);
	auto_free char *line = NULL;
	size_t capacity = 0, tried[2] = { 0 };
	uint64_t now = clock_now();
	bool has_pages = false;
	struct maps_line map;
	struct v8_page page;

	while (maps && getline(&line, &capacity, maps) > 0)
		if (procfs_parse_maps_line(line, &map) && map.readable && !map.inode &&
		    (map.executable || map.start % V8_PAGE_SIZE == 0) &&
		    tried[map.executable]++ < MAPS_TO_TRY &&
		    v8_page_read(heaps->objects, map.start, &page)) {
			has_pages = true;
			v8_heaps_find(heaps, &page, now);
		}
	return heaps->all.count || !has_pages;
}

void v8_heaps_seek(struct v8_heaps *heaps, const struct vm_frame *first)
{
	struct vm_frame frame = *first;
	struct v8_page page;

	for (int i = 0; i < FRAMES_TO_TRY; i++) {
		uint64_t context = v8_frame_word(&frame, V8_FRAME_CONTEXT);

		if (v8_is_object(context) && v8_page_read(heaps->objects, context, &page)) {
			v8_heaps_find(heaps, &page, frame.time);
			return;
		}
		frame.registers.values[arch.native->fp] = v8_frame_word(&frame, 0);
	}
}

/* Within an epoch the list mostly just grows. When it is full, V8 closes its gaps. */
static void read_script_list(struct v8_objects *objects, struct v8_heap *heap, uint32_t from)
{
	uint64_t list = memory_u64(objects->memory, heap->script_list_slot);
	uint32_t length = (uint32_t)v8_integer(v8_field(objects, list, LIST_LENGTH));

	if (length > v8_length(objects, list) || length > MOST_SCRIPTS || from >= length)
		return;
	auto_free uint64_t *elements =
		memory_copy(objects->memory, v8_address(list, LIST_ELEMENTS + from * V8_WORD),
			    (length - from) * sizeof *elements);

	for (size_t i = 0; elements && i < length - from && heap->scripts.count < MOST_SCRIPTS; i++)
		u64map_set(&heap->scripts, v8_strong(elements[i]), 1);
	heap->scripts_listed = length;
}

void v8_heap_list_scripts(struct v8_objects *objects, struct v8_heap *heap)
{
	if (heap->scripts_epoch != heap->epoch.number) {
		u64map_deinit(&heap->scripts);
		heap->scripts_epoch = heap->epoch.number;
		heap->scripts_listed = 0;
	}
	read_script_list(objects, heap, heap->scripts_listed);
}

static bool is_listed(struct v8_objects *objects, struct v8_heap *heap, uint64_t script)
{
	if (heap->scripts_epoch != heap->epoch.number || !u64map_get(&heap->scripts, script))
		v8_heap_list_scripts(objects, heap);
	if (!u64map_get(&heap->scripts, script) && heap->scripts_until != heap->epoch.until) {
		heap->scripts_until = heap->epoch.until;
		read_script_list(objects, heap, 0);
	}
	return u64map_get(&heap->scripts, script);
}

uint64_t v8_live_script_of(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t shared)
{
	struct v8_objects *objects = heaps->objects;
	const struct v8_layout *layout = objects->layout;

	if (!v8_has_type(objects, shared, layout->types.shared))
		return 0;
	uint64_t script = v8_field(objects, shared, layout->shared.script);

	if (v8_has_type(objects, script, layout->types.debug_info))
		script = v8_field(objects, script, DEBUG_INFO_SCRIPT);
	if (!v8_has_type(objects, script, layout->types.script))
		return 0;
	uint64_t listed = v8_element(objects, v8_field(objects, script, layout->script.functions),
				     v8_function_number(objects, shared));

	return v8_strong(listed) == shared && is_listed(objects, heap, script) ? script : 0;
}

size_t v8_heaps_bytes(const struct v8_heaps *heaps)
{
	size_t bytes = 0;

	vec_foreach(heap, &heaps->all)
		bytes += HEAP_WEIGHT + ((*heap)->scripts.size + (*heap)->owners.size) *
					       sizeof(struct u64map_slot);
	return bytes;
}

static void empty_tables(struct v8_heap *heap)
{
	u64map_deinit(&heap->scripts);
	u64map_deinit(&heap->owners);
	heap->scripts_listed = 0;
}

void v8_heaps_prune(struct v8_heaps *heaps)
{
	uint64_t now = clock_now();
	size_t kept = 0;

	vec_foreach(heap, &heaps->all) {
		empty_tables(*heap);
		if ((*heap)->is_gone || now > (*heap)->epoch.until + KEEP_UNUSED)
			free(*heap);
		else
			heaps->all.items[kept++] = *heap;
	}
	heaps->all.count = kept;
}

void v8_heaps_deinit(struct v8_heaps *heaps)
{
	vec_foreach(heap, &heaps->all) {
		empty_tables(*heap);
		free(*heap);
	}
	vec_free(&heaps->all);
}
