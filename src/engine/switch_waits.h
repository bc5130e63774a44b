/*
 * Makes waits from the kernel's records of context switches. They give the exact time off the CPU,
 * but no wake-ups, and at a high rate only some come with a stack. A wait without one then borrows
 * the stack of its thread's latest wait of about the same length. Those are an even sample of their
 * kind, so the split by stack is right on average, whatever the mix of long and short waits.
 */
#pragma once

#include "engine/waits.h"

struct switch_out {
	uint64_t time;
	uint32_t context; /* with the state that it waits in */
	uint16_t cpu;
	bool preempted;
	bool was_found_asleep; /* in /proc */
};

void waits_switch_out(struct waits *waits, uint64_t thread, struct switch_out out);
void waits_switch_in(struct waits *waits, uint64_t thread, uint64_t time);
