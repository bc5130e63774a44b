/*
 * What held at which time of the run, beside the samples: how waits were watched, when their
 * records were lost, and how much CPU time the targets were denied. Each list is bounded.
 */
#pragma once

#include "api/types.h"
#include "api/wait_reason.h"
#include "base/vec.h"

struct watch_period {
	struct span span; /* it ends at FOREVER while it goes on */
	enum wait_watch kind;
};

/* As in a record of one. */
struct shortage {
	struct span span;
	uint64_t denied, wanted, quota, period;
	char *cgroup;
};

/* All zeros is an empty one. The lists are in order. */
struct conditions {
	VEC(struct watch_period) watches;
	VEC(struct span) losses;
	VEC(struct shortage) shortages;
};

void conditions_deinit(struct conditions *conditions);

/* How waits are being watched now. */
enum wait_watch conditions_watch(const struct conditions *conditions);
void conditions_set_watch(struct conditions *conditions, enum wait_watch kind, uint64_t time);
void conditions_add_loss(struct conditions *conditions, struct span span);

/* It takes over the name. */
void conditions_add_shortage(struct conditions *conditions, struct shortage shortage);

/* For how much of the span waits were not watched, and for how much their records were lost. */
uint64_t conditions_unwatched(const struct conditions *conditions, struct span span);
uint64_t conditions_lost(const struct conditions *conditions, struct span span);
