/*
 * A kernel can put off a sample's user chain until the thread returns to user space. The sample's
 * chain then ends in a cookie, and a later record has the addresses for all samples with that
 * cookie. Records are noted as they are read, and joined once they have been put in order.
 */
#pragma once

#include "base/u64map.h"
#include "record/record.h"

/* All zeros is an empty set. */
struct deferred_chains {
	struct u64map by_cookie;
	VEC(uint64_t) joined; /* the chain of the sample in hand */
};

/* Must be shown each record that is read. */
void deferred_chains_note(struct deferred_chains *chains, const struct record *record);

/* The time of the first sample from `since` on whose chain has not been read yet, or FOREVER. */
uint64_t deferred_chains_awaited_from(const struct deferred_chains *chains, uint64_t since);

/*
 * Must be shown each record in order. A sample gets its whole chain, which lasts until the next
 * call, or is marked as lacking a part.
 */
void deferred_chains_apply(struct deferred_chains *chains, struct record *record);
void deferred_chains_deinit(struct deferred_chains *chains);
