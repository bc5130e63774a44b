/*
 * The script frames of a thread that was already asleep when heattop began to watch waits. No event
 * fires for it, but it stands still, so its walker can run from outside.
 */
#pragma once

#include "runtime/interpreter/interpreters.h"

struct sleeper {
	const struct interpreter *interpreter;
	struct walk_settings settings;
	pid_t pid, tid;
	uint64_t stack_pointer; /* at which it was seen asleep */
};

/* Waits for a job. Returns NULL if the thread has run since, or cannot be read. Free it. */
struct walked_stack *sleeper_walk(struct interpreters *all, const struct sleeper *sleeper);
