/* A way into each mount namespace, for the files of a process that entered one and has gone. */
#pragma once

#include "os/host.h"

/* All zeros is a new one. */
struct namespaces {
	int_vec members; /* one process of each */
	uint64_t listed_at;
};

/* The list is up to a second old. */
const int_vec *namespaces_members(struct namespaces *namespaces, const struct host *host);
