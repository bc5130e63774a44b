/* What a job can hang on. A pool of workers runs the jobs of one resource singly and in order. */
#pragma once

#include "base/hash.h"

enum resource_kind {
	RESOURCE_FILE_SYSTEM = 1, /* by its device number */
	RESOURCE_PATH,            /* by a hash of it, where the device is not known */
	RESOURCE_DESCRIPTOR,
	RESOURCE_PROCESS, /* its locks, which some of its /proc files need; by pid */
	RESOURCE_GUEST,   /* its files, by the pid of its monitor */
	RESOURCE_STORE_CATALOG,
	RESOURCE_STORE_BLOCKS,
	/* These are by the id of a DSO: */
	RESOURCE_KERNEL_FILES,
	RESOURCE_JIT_FILES,
	RESOURCE_SOURCE_FILES,
};

/* Never 0, which stands for no resource. */
static inline uint64_t resource_of(enum resource_kind kind, uint64_t which)
{
	return hash_mix(kind, which) | 1;
}
