/* A fair lock: a thread that unlocks and locks again at once cannot starve one that waits. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct turn_lock {
	pthread_mutex_t held;
	pthread_mutex_t next; /* belongs to the thread that is waiting for `held` */
};

#define TURN_LOCK_INIT ((struct turn_lock){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER })

/* All of these do nothing for NULL, which stands for data that only one thread uses. */

static inline void turn_begin(struct turn_lock *lock)
{
	if (!lock)
		return;
	pthread_mutex_lock(&lock->next);
	pthread_mutex_lock(&lock->held);
	pthread_mutex_unlock(&lock->next);
}

/* Takes a turn only if that needs no waiting. */
static inline bool turn_try(struct turn_lock *lock)
{
	return !lock || pthread_mutex_trylock(&lock->held) == 0;
}

static inline void turn_end(struct turn_lock *lock)
{
	if (lock)
		pthread_mutex_unlock(&lock->held);
}

/* Lets a waiting thread have a turn, if there is one. */
static inline void turn_yield(struct turn_lock *lock)
{
	turn_end(lock);
	turn_begin(lock);
}
