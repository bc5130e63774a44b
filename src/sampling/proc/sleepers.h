/* Records for the waits that were already going on when we began to watch. */
#pragma once

#include "os/workers.h"
#include "record/record.h"

/*
 * A switch away from the CPU, at `time`, for each thread of the process that is blocked now. With
 * `stacks`, a sample of its stack comes first, if the kernel lets us read that.
 */
void synthesize_sleepers(struct workers *workers, const struct host *host, pid_t pid, uint64_t time,
			 bool stacks, struct record_sink sink);
