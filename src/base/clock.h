/* Time is nanoseconds of CLOCK_MONOTONIC, the clock that the kernel stamps our records with. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (366 * DAY) /* no run, recording or window is longer */
#define FOREVER UINT64_MAX

static inline uint64_t timespec_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_nanoseconds(now);
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* Nanoseconds since the epoch at a monotonic time. */
static inline uint64_t clock_to_wall(uint64_t time)
{
	return clock_read(CLOCK_REALTIME) - clock_now() + time;
}

static inline double to_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)SECOND;
}

/* A timeout for poll(2) that ends no earlier than `deadline`, or after a minute. */
static inline int clock_timeout(uint64_t deadline)
{
	uint64_t now = clock_now();

	if (deadline <= now)
		return 0;
	return (int)((deadline - now < MINUTE ? deadline - now : MINUTE) / MILLISECOND) + 1;
}
