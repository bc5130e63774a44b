/*
 * Lists one process from each mount namespace. A file of a process that has exited can still be
 * opened through another process of its namespace.
 */
#pragma once

#include "os/host.h"

#include <pthread.h>

/* All zeros is a new one. Threads may share it. */
struct namespaces {
	pthread_mutex_t mutex;
	int_vec members; /* one process of each */
	uint64_t listed_at;
};

/* Appends the pid of one process in each namespace. The list is up to a second old. */
void namespaces_list(struct namespaces *namespaces, const struct host *host, int_vec *members);
