#include "runtime/v8/code_cache.h"

#include "base/clock.h"
#include "base/ranges.h"

/* However a target's memory looks, reading it takes at most a quarter of a core, after a burst. */
#define WALL_PER_CPU_TIME 4
#define LONGEST_BURST (250 * MILLISECOND)

enum {
	MOST_BYTES = 48 * MIB, /* within one job, as the caches are emptied only between them */
	MOST_FAILURES = 4096,
};

struct v8_cached_code {
	struct v8_code code;
	struct v8_heap *heap;
	struct lifetime lifetime;
	uint32_t collections; /* how many had finished when it was last seen */
	uint64_t bytes_hash;  /* at that time, if it may have been dead; else 0 */
	/* From this time up to the lifetime, it is proven for frames with that closure. */
	uint64_t witnessed_from, witness;
};

/* What one frame asks for. */
struct request {
	const struct vm_frame *frame;
	uint64_t address;
	bool is_bytecode;
};

static size_t bytes_of(const struct v8_cached_code *cached)
{
	return sizeof *cached + v8_source_map_bytes(&cached->code.map) +
	       cached->code.rules.capacity * sizeof(struct v8_rule);
}

static void destroy(struct v8_cached_code *cached)
{
	if (!cached)
		return;
	v8_source_map_deinit(&cached->code.map);
	vec_free(&cached->code.rules);
	free(cached);
}

static void drop(struct v8_code_cache *cache, struct v8_cached_code *cached)
{
	cache->bytes -= cached ? bytes_of(cached) : 0;
	destroy(cached);
}

static bool holds(const struct v8_code_head *head, uint64_t address)
{
	return address - head->start < head->size;
}

static struct v8_cached_code *look_up(const struct v8_code_cache *cache,
				      const struct request *request)
{
	if (request->is_bytecode)
		return u64map_get_pointer(&cache->bytecode, request->address);
	size_t count = ranges_up_to(&cache->machine_code, request->address);
	struct v8_cached_code *cached = count ? cache->machine_code.items[count - 1].cached : NULL;

	return cached && holds(&cached->code.head, request->address) ? cached : NULL;
}

/* It takes the place of whatever it overlaps. */
static void insert(struct v8_code_cache *cache, struct v8_cached_code *cached)
{
	const struct v8_code_head *head = &cached->code.head;

	cache->bytes += bytes_of(cached);
	if (head->kind == V8_CODE_BYTECODE) {
		drop(cache, u64map_get_pointer(&cache->bytecode, head->start));
		u64map_set_pointer(&cache->bytecode, head->start, cached);
		return;
	}
	size_t end = ranges_up_to(&cache->machine_code, head->start + head->size - 1), first = end;

	for (; first > 0; first--) {
		struct v8_cached_code *other = cache->machine_code.items[first - 1].cached;

		if (other->code.head.start + other->code.head.size <= head->start)
			break;
		drop(cache, other);
	}
	vec_remove(&cache->machine_code, first, end - first);
	vec_insert(&cache->machine_code, first, (struct v8_code_slot){ head->start, cached });
}

static bool read_head(const struct v8_code_source *source, const struct v8_page *page,
		      const struct request *request, struct v8_code_head *head)
{
	struct v8_objects *objects = source->objects;

	if (request->is_bytecode)
		return v8_code_read_head(source, request->address, head) &&
		       head->kind == V8_CODE_BYTECODE;
	uint64_t object = v8_code_before(objects, page, request->address);

	if (!v8_code_read_head(source, object, head) || !holds(head, request->address))
		return false;
	/* The code of a sample from an earlier epoch may be dead, and in part overwritten. */
	return request->frame->time >= source->heap->epoch.since ||
	       v8_code_before(objects, page, head->start + head->size - 1) == object;
}

static bool is_witness(struct v8_objects *objects, uint64_t closure, uint64_t shared)
{
	struct v8_page page;

	return shared && v8_type(objects, closure) != V8_NO_TYPE &&
	       v8_field(objects, closure, objects->layout->closure.shared) == shared &&
	       v8_page_read(objects, closure, &page) && !page.is_young;
}

/* Bytecode and baseline code are found through a live function, and so are alive themselves. */
static uint64_t hash_if_in_doubt(const struct v8_code_source *source,
				 const struct v8_code_head *head, uint64_t time)
{
	if (head->kind <= V8_CODE_BASELINE || time >= source->heap->epoch.since)
		return 0;
	auto_free void *bytes = memory_copy(source->objects->memory, head->start, head->size);

	return (bytes ? hash_bytes(bytes, head->size) : clock_now()) | 1;
}

static void see_again(const struct v8_code_source *source, struct v8_cached_code *cached,
		      const struct v8_code_head *head, uint64_t bytes_hash)
{
	bool has_stayed = source->heap->started - cached->collections < 2;
	bool is_intact = cached->bytes_hash == bytes_hash;
	uint64_t closure = source->clues.closure;

	cached->code.head = *head;
	if (has_stayed && (is_intact || !cached->bytes_hash))
		return;
	cached->witnessed_from = cached->lifetime.until;
	cached->witness =
		is_intact && is_witness(source->objects, closure, head->shared) ? closure : 0;
	lifetime_begin(&cached->lifetime, &source->heap->epoch);
}

static struct v8_cached_code *read_body(const struct v8_code_source *source,
					const struct v8_code_head *head)
{
	if (v8_heap_is_collecting(source->heap))
		return NULL;
	struct v8_cached_code *cached = xcalloc(1, sizeof *cached);

	cached->code.head = *head;
	cached->heap = source->heap;
	lifetime_begin(&cached->lifetime, &source->heap->epoch);
	if (head->function)
		v8_source_map_read(&cached->code.map, source, head);
	if (head->kind == V8_CODE_BYTECODE ||
	    v8_framing_read(&cached->code.rules, source->objects, head))
		return cached;
	destroy(cached);
	return NULL;
}

/* Reads what is at the address now. False if a collection came between, so that it is no use. */
static bool try_to_read(struct v8_code_cache *cache, const struct request *request,
			struct v8_cached_code **found)
{
	struct v8_heaps *heaps = cache->functions->heaps;
	struct v8_objects *objects = heaps->objects;
	struct v8_cached_code *known = look_up(cache, request), *fresh = NULL;
	struct v8_code_source source = { objects, cache->functions, NULL,
					 v8_clues_in(objects->layout, request->frame) };
	struct v8_code_head head;
	struct v8_page page;

	*found = NULL;
	if (!(request->is_bytecode ? v8_page_read : v8_code_page)(objects, request->address,
								  &page)) {
		/* It may be a copy of the builtins, which only its heap tells of. */
		v8_heaps_seek(heaps, request->frame);
		return true;
	}
	source.heap = v8_heaps_find(heaps, &page, request->frame->time);
	if (!source.heap)
		return true;
	source.clues.shared = known ? known->code.head.shared : 0;
	bool has_head = read_head(&source, &page, request, &head);
	bool is_same = has_head && known && known->heap == source.heap &&
		       known->code.head.start == head.start &&
		       known->code.head.identity == head.identity;
	uint64_t bytes_hash = has_head ? hash_if_in_doubt(&source, &head, request->frame->time) : 0;

	if (has_head && !is_same)
		fresh = read_body(&source, &head);
	if (!v8_heap_is_unchanged(heaps, source.heap)) {
		destroy(fresh);
		v8_functions_discard(cache->functions);
		return false;
	}
	v8_functions_confirm(cache->functions);
	if (is_same)
		see_again(&source, *found = known, &head, bytes_hash);
	else if (fresh)
		insert(cache, *found = fresh);
	if (*found) {
		lifetime_extend(&(*found)->lifetime, &source.heap->epoch, request->frame->time);
		(*found)->bytes_hash = bytes_hash;
		(*found)->collections = source.heap->finished;
	}
	return true;
}

static struct v8_cached_code *read_within_limits(struct v8_code_cache *cache,
						 const struct request *request)
{
	uint64_t now = clock_now(), start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct v8_cached_code *found = NULL;

	if (cache->paid_until > now + WALL_PER_CPU_TIME * LONGEST_BURST ||
	    v8_code_cache_bytes(cache) > MOST_BYTES)
		return NULL;
	cache->functions->deadline = start + LONGEST_BURST;
	/* If a collection spoils the first attempt, the second is made in the new epoch. */
	if (!try_to_read(cache, request, &found))
		try_to_read(cache, request, &found);
	cache->paid_until = MAX(cache->paid_until, now) +
			    WALL_PER_CPU_TIME * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
	return found;
}

static uint64_t closure_of(const struct v8_code_cache *cache, const struct request *request)
{
	return v8_clues_in(cache->functions->heaps->objects->layout, request->frame).closure;
}

/* What fails for one sample fails for all that were taken by then, unless their closure differs. */
static struct v8_cached_code *read_anew(struct v8_code_cache *cache, const struct request *request)
{
	uint64_t key = hash_mix(request->address, closure_of(cache, request));

	if (request->frame->time <= u64map_get(&cache->failures, key) ||
	    !v8_may_read(cache->functions->heaps->objects))
		return NULL;
	struct v8_cached_code *found = read_within_limits(cache, request);

	if (found)
		return found;
	if (cache->failures.count == MOST_FAILURES)
		u64map_deinit(&cache->failures);
	u64map_set(&cache->failures, key, clock_now());
	return NULL;
}

static bool needs_check(struct v8_code_cache *cache, struct v8_cached_code *cached, uint64_t time)
{
	return time > cached->lifetime.until &&
	       (!v8_heap_cover(cache->functions->heaps, cached->heap, time) ||
		lifetime_needs_check(&cached->lifetime, &cached->heap->epoch, time));
}

static bool has_witness(const struct v8_code_cache *cache, const struct v8_cached_code *cached,
			const struct request *request)
{
	return cached->witness && request->frame->time >= cached->witnessed_from &&
	       closure_of(cache, request) == cached->witness;
}

static const struct v8_code *prove(struct v8_code_cache *cache, const struct request *request)
{
	struct v8_cached_code *cached = look_up(cache, request);
	uint64_t time = request->frame->time;

	if (!cached || needs_check(cache, cached, time))
		cached = read_anew(cache, request);
	if (cached &&
	    (lifetime_holds(&cached->lifetime, time) || has_witness(cache, cached, request)))
		return &cached->code;
	return NULL;
}

const struct v8_code *v8_machine_code_at(struct v8_code_cache *cache, const struct vm_frame *frame,
					 uint64_t address)
{
	return prove(cache, &(struct request){ frame, address });
}

const struct v8_code *v8_bytecode_at(struct v8_code_cache *cache, const struct vm_frame *frame,
				     uint64_t object)
{
	return prove(cache, &(struct request){ frame, object, .is_bytecode = true });
}

size_t v8_code_cache_bytes(const struct v8_code_cache *cache)
{
	const struct v8_functions *functions = cache->functions;

	return functions->bytes + v8_heaps_bytes(functions->heaps) +
	       functions->heaps->objects->types.size * sizeof(struct u64map_slot) + cache->bytes +
	       cache->machine_code.capacity * sizeof(struct v8_code_slot) +
	       cache->bytecode.size * sizeof(struct u64map_slot);
}

void v8_code_cache_forget(struct v8_code_cache *cache)
{
	vec_foreach(slot, &cache->machine_code)
		destroy(slot->cached);
	u64map_foreach(slot, &cache->bytecode)
		destroy(slot->pointer);
	vec_free(&cache->machine_code);
	u64map_deinit(&cache->bytecode);
	u64map_deinit(&cache->failures);
	cache->bytes = 0;
}
