/* A way into each mount namespace, for the files of a process that entered one and has gone. */
#pragma once

#include "os/host.h"

#include <pthread.h>

/* All zeros is a new one. Threads may share it. */
struct namespaces {
	pthread_mutex_t mutex;
	int_vec members; /* one process of each */
	uint64_t listed_at;
};

/* Appends a process of each. The list is up to a second old. */
void namespaces_list(struct namespaces *namespaces, const struct host *host, int_vec *members);
