/*
 * When a program gains privileges at exec, the kernel takes the task's events away and reports an
 * exit, although the task runs on. Such an exit comes between the exec and the program's first map.
 */
#pragma once

#include "base/u64map.h"
#include "record/record.h"

/* All zeros is a new one. */
struct exec_watch {
	struct u64map programs; /* pid → the name of a program that has no map yet */
	uint64_t blind_until;   /* a first map before this time may have been lost */
};

/*
 * Must be shown all records but samples. For a false exit it returns the program's name, which
 * lasts until the next call; else NULL.
 */
const char *exec_watch_observe(struct exec_watch *watch, const struct record *record);
void exec_watch_deinit(struct exec_watch *watch);
