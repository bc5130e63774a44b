/* Holding a mutex for a block, and waiting under it until a time of clock_now(). */
#pragma once

#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

static inline void release_held(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* The mutex is this thread's until the end of the block. */
#define HOLD(name, mutex)                                                      \
	__attribute__((cleanup(release_held), unused)) pthread_mutex_t *name = \
		(pthread_mutex_lock(mutex), mutex)

static inline void condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

/* For a condition from condition_init(). Returns false once the deadline has passed. */
static inline bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
					uint64_t deadline)
{
	struct timespec time = { (time_t)(deadline / SECOND), (long)(deadline % SECOND) };

	if (deadline == FOREVER)
		return pthread_cond_wait(condition, mutex) == 0;
	return pthread_cond_timedwait(condition, mutex, &time) != ETIMEDOUT;
}
