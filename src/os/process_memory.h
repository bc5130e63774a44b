/*
 * Reads the memory of a running process without stopping it. The descriptor stays tied to the
 * program that ran when it was opened, so after an exit or an exec every read fails.
 *
 * A read can block on the process's locks or on swap, so only a job may make one. Elsewhere a read
 * fails and sets `deferred`, which tells the caller to try again in a job. Like a cursor, a failed
 * read gives zeros and sets `failed` until that is cleared, so a reader checks once.
 */
#pragma once

#include "os/host.h"

#include <stdint.h>

struct process_memory {
	int fd;
	bool failed, deferred;
	struct memory_cache *cache; /* between process_memory_begin() and _end(); else NULL */
};

/* Only in a job. False with errno if the process has gone, or may not be read. */
bool process_memory_open(struct process_memory *memory, const struct host *host, pid_t pid);
void process_memory_close(struct process_memory *memory);

/* A job reads between these two. Small reads near each other then cost one system call. */
void process_memory_begin(struct process_memory *memory);
void process_memory_end(struct process_memory *memory);

/* The bytes as they were at some moment since process_memory_begin(). */
bool memory_read(struct process_memory *memory, uint64_t address, void *bytes, size_t size);

/* The bytes as they are now. */
bool memory_read_now(struct process_memory *memory, uint64_t address, void *bytes, size_t size);

/* Makes all later reads give the bytes as they are from now on. */
void memory_refresh(struct process_memory *memory);

/* NULL if it cannot be read. The copy has a zero after it. Free it. */
void *memory_copy(struct process_memory *memory, uint64_t address, size_t size);

/* A string that ends within `size` bytes. */
bool memory_string(struct process_memory *memory, uint64_t address, char *text, size_t size);

#define MEMORY_READER(name, type)                                                \
	static inline type name(struct process_memory *memory, uint64_t address) \
	{                                                                        \
		type value;                                                      \
		memory_read(memory, address, &value, sizeof value);              \
		return value;                                                    \
	}
MEMORY_READER(memory_u8, uint8_t)
MEMORY_READER(memory_u16, uint16_t)
MEMORY_READER(memory_u32, uint32_t)
MEMORY_READER(memory_u64, uint64_t)
#undef MEMORY_READER
