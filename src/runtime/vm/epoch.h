/*
 * Proves that what a reader finds at an address is what was there when a sample was taken.
 *
 * Samples are read some time after they are taken, and meanwhile a runtime may free code and put
 * other code in its place. But it frees or moves something that is on a stack only after it has
 * counted another collection. An epoch is a time in which that counter is seen to stay the same.
 * Whatever a sample of the present epoch refers to is still there, so it can be read, and it can be
 * cached until the epoch ends. A sample from before the epoch needs an object that was seen both
 * before it and after it, with an identity that no other object ever has.
 *
 * A reader keeps a lifetime with each object that it caches, and uses it like this:
 *
 *	if (!epoch_covers(epoch, time))
 *		observe the counter;
 *	if (lifetime_needs_check(lifetime, epoch, time)) {
 *		read the object's identity;
 *		if it is new: read the object, observe the counter, and lifetime_begin();
 *		lifetime_extend();
 *	}
 *	the object is proven if lifetime_holds(lifetime, time);
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is one whose counter has never been observed. */
struct epoch {
	uint64_t counter;
	uint64_t since, until; /* the counter had that value at both times */
	uint32_t number;
};

/* `before` and `after` are readings of the clock around that of the counter. */
void epoch_observe(struct epoch *epoch, uint64_t counter, uint64_t before, uint64_t after);

/* Whether the counter has been observed since that time. */
static inline bool epoch_covers(const struct epoch *epoch, uint64_t time)
{
	return epoch->number && time <= epoch->until;
}

/* All zeros is that of an object which has not been read. */
struct lifetime {
	uint64_t from;  /* samples from this time on that refer to its address mean this object */
	uint64_t until; /* it was still there at this time */
	uint32_t epoch; /* and stays until this epoch ends; or 0 */
};

/* The epoch must cover `time`. */
bool lifetime_needs_check(const struct lifetime *lifetime, const struct epoch *epoch,
			  uint64_t time);

/* For an object that was read completely before the epoch's latest observation. */
void lifetime_begin(struct lifetime *lifetime, const struct epoch *epoch);

/* The object has just been found in place for a sample of that time, which the epoch covers. */
void lifetime_extend(struct lifetime *lifetime, const struct epoch *epoch, uint64_t time);

/* For a lifetime that needs no check. */
static inline bool lifetime_holds(const struct lifetime *lifetime, uint64_t time)
{
	return lifetime->from <= time;
}
