/* Turns the tracer's report of one absence from the CPU into records of waits. */
#pragma once

#include "record/record.h"
#include "sampling/waits/protocol.h"

/* Reads one that is cut off after its text. The bytes need not be aligned. */
bool report_read(struct traced_wait *wait, const void *bytes, size_t size);

/* Hands the sink the sleep and the time in the run queue. `origin` has the task and the time. */
void report_to_records(const struct traced_wait *wait, struct record origin,
		       struct record_sink sink);
