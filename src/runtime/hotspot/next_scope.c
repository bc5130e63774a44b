#include "runtime/hotspot/next_scope.h"

#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/scopes.h"

enum {
	MOST_STEPS = 1024,
	REMEMBER_EVERY = 8, /* instructions, so that a later search soon meets this one */
	ENTRY_BYTES = 32,
};

/* In a blob's `next_scopes`, which cannot hold 0. */
#define KNOWN (UINT64_C(1) << 32)

struct search {
	struct u64map seen;     /* each instruction → its step, from 1 */
	VEC(uint64_t) branches; /* that have not been taken */
};

static void search_deinit(struct search *search)
{
	u64map_deinit(&search->seen);
	vec_free(&search->branches);
}

/* Returns where the likely path goes on, or 0. Hot code takes a branch only to repeat a loop. */
static uint64_t go_on(struct search *search, uint64_t at, const struct effect *effect)
{
	uint64_t next = at + effect->size, target = at + (uint64_t)effect->distance;

	switch (effect->goes) {
	case GOES_ON:
	case GOES_TO_CALLEE:
		return next;
	case GOES_EITHER_WAY:
		vec_push(&search->branches, target < at ? next : target);
		return target < at ? target : next;
	default:
		return effect->goes == GOES_TO_TARGET ? target : 0;
	}
}

/*
 * A descriptor counts only if the code runs into it. One at the target of a jump may belong to a
 * call before that, which never returns.
 */
static uint64_t follow(struct jvm *jvm, const struct blob *blob, struct search *search, uint64_t at)
{
	struct pc_descriptor next = scopes_find_descriptor(jvm, blob, at + 1);
	struct effect effect;

	while (search->seen.count < MOST_STEPS && !jvm->memory->failed) {
		uint64_t known = u64map_get(&blob->next_scopes, at), end = 0;

		if (known)
			return known;
		if (!u64map_get(&search->seen, at) && blob_decode(jvm, blob, at, &effect)) {
			if (effect.goes == GOES_TO_CALLER)
				return KNOWN;
			u64map_set(&search->seen, at, search->seen.count + 1);
			end = at + effect.size;
			at = go_on(search, at, &effect);
		} else if (search->branches.count) {
			at = search->branches.items[--search->branches.count];
		} else {
			break;
		}
		if (at != end)
			next = scopes_find_descriptor(jvm, blob, at + 1);
		else if (at == next.address)
			return KNOWN | next.scope;
	}
	return 0;
}

uint32_t next_scope(struct jvm *jvm, struct blob *blob, uint64_t address, uint32_t descriptor)
{
	CLEANUP(search_deinit) struct search search = { 0 };
	uint64_t found = arch.decode_effect ? follow(jvm, blob, &search, address) : 0;

	if (!found || jvm->memory->failed)
		return descriptor;
	u64map_foreach(slot, &search.seen) {
		if (blob->copy && slot->value % REMEMBER_EVERY == 0) {
			u64map_set(&blob->next_scopes, slot->key, found);
			jvm->base.bytes += ENTRY_BYTES;
		}
	}
	return (uint32_t)found;
}
