#include "os/queue.h"

#include <poll.h>
#include <sys/eventfd.h>

bool queue_init(struct queue *queue)
{
	*queue = (struct queue){ .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	pthread_mutex_init(&queue->lock, NULL);
	return queue->fd >= 0;
}

void queue_deinit(struct queue *queue)
{
	close_fd(&queue->fd);
	pthread_mutex_destroy(&queue->lock);
	vec_free(&queue->items);
}

void queue_push(struct queue *queue, void *item)
{
	pthread_mutex_lock(&queue->lock);
	if (!queue->items.count)
		eventfd_write(queue->fd, 1);
	vec_push(&queue->items, item);
	pthread_mutex_unlock(&queue->lock);
}

void *queue_pop(struct queue *queue)
{
	void *item = NULL;
	eventfd_t ignored;

	pthread_mutex_lock(&queue->lock);
	if (queue->items.count) {
		item = queue->items.items[queue->next++];
		if (2 * queue->next >= queue->items.count) {
			vec_remove(&queue->items, 0, queue->next);
			queue->next = 0;
		}
		if (!queue->items.count)
			eventfd_read(queue->fd, &ignored);
	}
	pthread_mutex_unlock(&queue->lock);
	return item;
}

void *queue_wait(struct queue *queue)
{
	void *item;

	while (!(item = queue_pop(queue)))
		poll(&(struct pollfd){ .fd = queue->fd, .events = POLLIN }, 1, -1);
	return item;
}
