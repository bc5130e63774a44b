/* Makes the records for a wait that a scan has found going on. */
#pragma once

#include "os/workers.h"
#include "record/record.h"
#include "sampling/waits/protocol.h"

/* Hands the sink a sample of its stack, and its waits. It may wait for one of the workers. */
void ongoing_announce(const struct scanned_wait *found, uint64_t time, bool with_stack,
		      struct workers *workers, const struct host *host, struct record_sink sink);
