/* What is sent stays within these, so that a Pyroscope with its default limits takes all of it. */
#pragma once

#include "base/clock.h"
#include "base/mem.h"

enum {
	MAX_PUSHED_STACKS = 16000, /* in a profile */
	MAX_PUSHED_DEPTH = 1000,
	MAX_USER_LABELS = 24, /* of 30; five are heattop's, and the server may add one */
	MAX_LABEL_NAME = 1024,
	MAX_LABEL_VALUE = 2048,
};

/*
 * Both count uncompressed bytes. A profile may have 4 MiB, but the server's rate limiter has a
 * burst of 2 MiB, and never lets a larger one through. Its 4 MB a second are for the whole tenant.
 */
#define MAX_PUSHED_SIZE MIB
#define PUSHED_BYTES_A_SECOND (2 * MIB)

/* A minute less than the server allows, for the request's time and the two clocks' difference. */
#define MAX_PUSHED_AGE (59 * MINUTE)
#define MAX_PUSHED_LEAD (9 * MINUTE)

/* A profile's time is its start, so a longer one would leave little time for retries. */
#define MAX_PUSH_INTERVAL (30 * MINUTE)
