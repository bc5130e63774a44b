/* Hands pointers from one thread to another, which sleeps in poll(2) on `fd`. */
#pragma once

#include "base/vec.h"

#include <pthread.h>

struct queue {
	int fd; /* readable while the queue holds something */
	pthread_mutex_t lock;
	VEC(void *) items;
	size_t next;
};

/* Fails only for lack of descriptors. The queue must be deinitialised either way. */
bool queue_init(struct queue *queue);
void queue_deinit(struct queue *queue);

void queue_push(struct queue *queue, void *item);

/* The oldest item, or NULL at once. */
void *queue_pop(struct queue *queue);

/* The oldest item, however long it takes to come. */
void *queue_wait(struct queue *queue);
