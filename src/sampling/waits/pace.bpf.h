/*
 * Chooses the waits that are reported, once their length is known. A wait that is at least one
 * *grain* long is always chosen, and stands for itself. The shorter waits of a thread are laid end
 * to end, and one point is drawn at random in each grain of that time. The wait that holds a point
 * is chosen, and stands for a whole grain. So every estimate is unbiased whatever the order of the
 * waits, and a thread's total is right to within a grain.
 *
 * Each CPU has a grain of its own. It is 0 while the CPU has few waits, and then it doubles and
 * halves so that about WAITS_A_PERIOD are chosen in each period.
 */
#pragma once

#include "sampling/waits/kernel_types.bpf.h"
#include "sampling/waits/protocol.h"

enum {
	/* Grains are powers of two, in nanoseconds. These are the exponents. */
	FINEST_GRAIN = 14,
	/* A coarser grain than this could hide a stall, so it takes many more waits. */
	STALL_GRAIN = 23,
	STALL_GRAIN_ALLOWANCE = 24,
	COARSEST_GRAIN = 33,
	GRAIN_PARTS = 1 << 24,
};

struct pace {
	uint64_t since;
	uint32_t chosen, grain;
};

/* One thread's place among the points, in GRAIN_PARTS. */
struct draw {
	int32_t to_next; /* from the end of its waits so far to the next point */
	int32_t offset;  /* of that point in its grain */
};

INLINE struct draw draw_begin(void)
{
	int32_t offset = (int32_t)(bpf_get_prandom_u32() % GRAIN_PARTS);

	return (struct draw){ offset, offset };
}

INLINE uint32_t allowance(uint32_t grain)
{
	return grain >= STALL_GRAIN ? STALL_GRAIN_ALLOWANCE * WAITS_A_PERIOD : WAITS_A_PERIOD;
}

INLINE void pace_follow_time(struct pace *pace, uint64_t period, uint64_t now)
{
	if (now < pace->since + period)
		return;
	uint64_t periods = (now - pace->since) / period;

	if (pace->grain && 3 * pace->chosen < allowance(pace->grain - 1))
		pace->grain = pace->grain >= FINEST_GRAIN + periods ? pace->grain - periods : 0;
	pace->since = now;
	pace->chosen = 0;
}

/* Counts a wait that has been chosen. */
INLINE void pace_count(struct pace *pace, uint64_t now)
{
	if (++pace->chosen <= allowance(pace->grain) || pace->grain >= COARSEST_GRAIN)
		return;
	pace->grain = pace->grain ? pace->grain + 1 : FINEST_GRAIN;
	pace->since = now;
	pace->chosen = 0;
}

/* Returns the time that the wait stands for, or 0 if it is not chosen. */
INLINE uint64_t draw_wait(struct draw *draw, uint32_t grain, uint64_t length)
{
	uint64_t points = 0;

	if (length >> grain)
		return length;
	draw->to_next -= (int32_t)(length * GRAIN_PARTS >> grain);
	/* It can hold the end of one grain and the start of the next. */
	for (; points < 2 && draw->to_next < 0; points++) {
		int32_t offset = draw_begin().offset;

		draw->to_next += GRAIN_PARTS - draw->offset + offset;
		draw->offset = offset;
	}
	return points << grain;
}
