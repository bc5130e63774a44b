/* Makes waits from the tracer's records, each with its stack and with that of its waker. */
#pragma once

#include "engine/waits.h"
#include "record/record.h"

/* The stack at which the thread `waker` ended the wait with that id. */
void waits_note_waker(struct waits *waits, uint64_t id, pid_t waker, uint32_t stack);

/* Returns that stack once; or 0. */
uint32_t waits_take_waker(struct waits *waits, uint64_t id, pid_t waker);

struct traced_origin {
	uint64_t thread;
	uint64_t now;
	uint32_t context; /* with the wait's details */
	uint16_t cpu;
	bool has_stacks; /* the run has */
};

/* The record's span must count from the start of the run. */
void waits_take_traced(struct waits *waits, const struct wait_record *wait,
		       struct traced_origin origin);
