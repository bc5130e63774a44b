/* Runs a walker in heattop itself, which reads a process's memory from outside. */
#pragma once

#include "base/vec.h"
#include "os/process_memory.h"
#include "runtime/interpreter/script_walk.h"

struct host_walk {
	struct script_walk walk;
	struct process_memory *memory;
	VEC(struct description *) descriptions; /* that were sent; each has only its own bytes */
};

/* The memory is borrowed. Set the walk's settings, and its thread if there is one. */
struct host_walk *host_walk_create(struct process_memory *memory);
void host_walk_destroy(struct host_walk *host);

static inline size_t description_size(const struct description *description)
{
	return offsetof(struct description, bytes) + description->size;
}
