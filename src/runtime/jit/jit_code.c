#include "runtime/jit/jit_code.h"

#include "base/clock.h"
#include "base/number.h"

#include <assert.h>

enum {
	BLOCK_BITS = 13,
	BLOCK_SIZE = 1 << BLOCK_BITS,
	LEAST_PRUNED = 4096, /* entries */
};

_Static_assert(TIERS <= 8, "a function has three bits for its tier");

/* What a pruning has found out about a function. */
enum {
	VISIBLE = 1, /* some of it has not been replaced */
	OVERLAPPED = 2,
};

static uint64_t last_block(const struct jit_function *function)
{
	return (function->start + function->size - 1) >> BLOCK_BITS;
}

static void append(struct jit_code *code, struct jit_function function)
{
	vec_push(&code->functions, function);
	for (uint64_t block = function.start >> BLOCK_BITS; block <= last_block(&function);
	     block++) {
		vec_push(&code->entries, { (uint32_t)code->functions.count,
					   (uint32_t)u64map_get(&code->newest_entry, block) });
		u64map_set(&code->newest_entry, block, code->entries.count);
	}
}

/* The newest of a block's functions that overlaps this one, or NULL. */
static struct jit_function *newest_overlapping(const struct jit_code *code, uint64_t block,
					       const struct jit_function *function)
{
	for (uint64_t at = u64map_get(&code->newest_entry, block); at;
	     at = code->entries.items[at - 1].older) {
		struct jit_function *other =
			jit_code_function(code, code->entries.items[at - 1].function);

		if (other->start < function->start + function->size &&
		    function->start < other->start + other->size)
			return other;
	}
	return NULL;
}

static bool is_valid_extent(uint64_t start, uint64_t size)
{
	return size && size <= MAX_JIT_FUNCTION && start + size >= start;
}

bool jit_code_overlaps(const struct jit_code *code, uint64_t start, uint64_t size)
{
	struct jit_function function = { start, (uint32_t)size };

	if (!is_valid_extent(start, size))
		return false;
	for (uint64_t block = start >> BLOCK_BITS; block <= last_block(&function); block++)
		if (newest_overlapping(code, block, &function))
			return true;
	return false;
}

/* Whether the table has the same function, and nothing has replaced any part of that. */
static bool is_present(const struct jit_code *code, const struct jit_function *function)
{
	for (uint64_t block = function->start >> BLOCK_BITS; block <= last_block(function);
	     block++) {
		const struct jit_function *present = newest_overlapping(code, block, function);

		if (!present || present->start != function->start ||
		    present->size != function->size || present->name != function->name)
			return false;
	}
	return true;
}

static void take_label(struct jit_code *code, const char *text, struct jit_function *function)
{
	struct jit_label label =
		code->read_label ? code->read_label(text) : (struct jit_label){ 0 };

	function->name = strpool_intern(&code->names, text);
	function->tier = label.tier;
	function->is_transient = label.is_transient;
}

void jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t after, uint64_t by)
{
	code->has_overflowed |= code->entries.count > 2 * MAX_JIT_ENTRIES;
	if (code->has_overflowed || !is_valid_extent(start, size) || !*name)
		return;
	struct jit_function function = { start, (uint32_t)size, .after = after, .by = by };

	take_label(code, name, &function);

	/* A JVM writes its whole map anew each time. */
	if (is_present(code, &function)) {
		newest_overlapping(code, last_block(&function), &function)->withdrawn_after = 0;
		return;
	}
	append(code, function);
	code->additions++;
}

void jit_code_withdraw_all(struct jit_code *code, uint64_t after)
{
	vec_foreach(function, &code->functions)
		if (!function->withdrawn_after)
			function->withdrawn_after = MAX(after, 1);
}

uint32_t jit_code_find_during(const struct jit_code *code, uint64_t address, uint64_t from,
			      uint64_t to)
{
	uint32_t later = 0, perhaps = 0;
	bool lacks_older = false;

	for (uint64_t at = u64map_get(&code->newest_entry, address >> BLOCK_BITS); at;
	     at = code->entries.items[at - 1].older) {
		uint32_t number = code->entries.items[at - 1].function;
		const struct jit_function *function = jit_code_function(code, number);

		if (address - function->start >= function->size)
			continue;
		if (function->after <= to && function->withdrawn_after &&
		    function->withdrawn_after < to)
			return JIT_AMBIGUOUS;
		if (function->after <= to && perhaps &&
		    jit_code_function(code, perhaps)->name != function->name)
			return JIT_AMBIGUOUS;
		if (function->is_transient && function->after <= to &&
		    from <= code->incomplete_until)
			return JIT_AMBIGUOUS;
		if (function->by <= from)
			return lacks_older ? JIT_AMBIGUOUS : number;
		*(function->after > to ? &later : &perhaps) = number;
		lacks_older |= function->hides_older;
	}
	if (lacks_older || code->has_forgotten ||
	    (!perhaps && later && jit_code_function(code, later)->is_transient))
		return JIT_AMBIGUOUS;
	return perhaps ? perhaps : later;
}

bool jit_code_should_prune(const struct jit_code *code)
{
	return code->has_overflowed ||
	       code->entries.count > MIN(2 * code->pruned_to + LEAST_PRUNED, MAX_JIT_ENTRIES);
}

/* The part of a block's bytes that a function has. */
struct block_part {
	size_t from, size;
};

static struct block_part part_in(const struct jit_function *function, uint64_t block)
{
	uint64_t base = block << BLOCK_BITS, from = MAX(function->start, base) - base;

	return (struct block_part){ from, MIN(function->start + function->size - base, BLOCK_SIZE) -
						  from };
}

/* Goes from the newest to the oldest, painting the bytes of those that were there by `time`. */
static void find_visible(const struct jit_code *code, uint64_t time, uint8_t *findings)
{
	u64map_foreach(slot, &code->newest_entry) {
		bool painted[BLOCK_SIZE] = { false };

		for (uint64_t at = slot->value; at; at = code->entries.items[at - 1].older) {
			uint32_t number = code->entries.items[at - 1].function;
			const struct jit_function *function = jit_code_function(code, number);
			struct block_part part = part_in(function, slot->key);

			findings[number] |=
				(memchr(painted + part.from, false, part.size) ? VISIBLE : 0) |
				(memchr(painted + part.from, true, part.size) ? OVERLAPPED : 0);
			if (function->by <= time)
				memset(painted + part.from, true, part.size);
		}
	}
}

/* Goes from the oldest to the newest, painting the bytes of those that are dropped. */
static void find_hiding(struct jit_code *code, const uint8_t *findings)
{
	VEC(uint32_t) numbers = { 0 };

	u64map_foreach(slot, &code->newest_entry) {
		bool painted[BLOCK_SIZE] = { false };

		for (uint64_t at = slot->value; at; at = code->entries.items[at - 1].older)
			vec_push(&numbers, code->entries.items[at - 1].function);
		while (numbers.count) {
			uint32_t number = numbers.items[--numbers.count];
			struct jit_function *function = jit_code_function(code, number);
			struct block_part part = part_in(function, slot->key);

			if (!(findings[number] & VISIBLE))
				memset(painted + part.from, true, part.size);
			else if (memchr(painted + part.from, true, part.size))
				function->hides_older = true;
		}
	}
	vec_free(&numbers);
}

/*
 * Keeps the newest, and of the older ones those that were sampled and that nothing overlaps. So no
 * function that is kept can show through the place of one that is dropped.
 */
static void forget_oldest(struct jit_code *code, uint8_t *findings)
{
	size_t entries = 0;

	for (uint32_t number = (uint32_t)code->functions.count; number; number--) {
		const struct jit_function *function = jit_code_function(code, number);
		bool is_spared = function->number && !(findings[number] & OVERLAPPED);

		if (!(findings[number] & VISIBLE))
			continue;
		if (entries < (is_spared ? MAX_JIT_ENTRIES / 8 * 7 : MAX_JIT_ENTRIES / 4 * 3)) {
			entries += last_block(function) - (function->start >> BLOCK_BITS) + 1;
		} else {
			findings[number] = 0;
			code->has_forgotten = true;
		}
	}
}

void jit_code_prune(struct jit_code *code, uint64_t time)
{
	auto_free uint8_t *findings = xcalloc(code->functions.count + 1, 1);
	bool is_full = code->entries.count > MAX_JIT_ENTRIES;

	/* After an overflow nothing is visible, as any function may have been replaced unseen. */
	if (!code->has_overflowed) {
		find_visible(code, is_full ? FOREVER : time, findings);
		if (is_full)
			forget_oldest(code, findings);
		find_hiding(code, findings);
	}
	struct jit_code kept = { .additions = code->additions,
				 .has_forgotten = code->has_forgotten || code->has_overflowed,
				 .read_label = code->read_label,
				 .incomplete_until = code->incomplete_until };

	for (uint32_t number = 1; number <= code->functions.count; number++) {
		struct jit_function function = *jit_code_function(code, number);

		if (!(findings[number] & VISIBLE))
			continue;
		function.name =
			strpool_intern(&kept.names, strpool_text(&code->names, function.name));
		append(&kept, function);
	}
	assert(kept.entries.count <= MAX_JIT_ENTRIES);
	kept.pruned_to = kept.entries.count;
	jit_code_deinit(code);
	*code = kept;
}

size_t jit_code_bytes(const struct jit_code *code)
{
	return code->functions.capacity * sizeof(struct jit_function) +
	       code->entries.capacity * sizeof(struct jit_entry) +
	       code->newest_entry.size * sizeof(struct u64map_slot) + code->names.bytes;
}

void jit_code_deinit(struct jit_code *code)
{
	vec_free(&code->functions);
	vec_free(&code->entries);
	u64map_deinit(&code->newest_entry);
	strpool_deinit(&code->names);
	code->pruned_to = 0;
}
