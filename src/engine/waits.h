/* Turns context switches into time spent off the CPU. */
#pragma once

#include "base/u64map.h"
#include "profile/profile.h"

/* All zeros but for the profile is an empty one. Times count from the start of the run. */
struct waits {
	struct profile *profile;
	struct u64map threads; /* serial → struct wait */
	uint64_t period;       /* one switch in so many comes with a stack; 0 until one has */
};

void waits_deinit(struct waits *waits);

/* The stack at which a thread is about to switch out. Its context is ignored. */
void waits_note_stack(struct waits *waits, uint64_t thread, struct cell_key stack, uint64_t period);

struct wait_start {
	uint64_t time;
	uint32_t context; /* with the state that it waits in */
	uint16_t cpu;
	bool preempted;
	bool before_watching; /* it was found asleep */
};

void waits_switch_out(struct waits *waits, uint64_t thread, struct wait_start start);
void waits_switch_in(struct waits *waits, uint64_t thread, uint64_t time);
void waits_forget_thread(struct waits *waits, uint64_t thread);

/* Counts the waits that are still going on, up to `time`. */
void waits_count_until(struct waits *waits, uint64_t time);

/* Appends a cell for each set of the profile's ids that a wait holds. */
void waits_list_in_use(const struct waits *waits, cell_vec *in_use);
