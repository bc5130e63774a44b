/*
 * What the attach protocols have in common: a Unix socket in a directory of the process, at which
 * a request is sent and a short reply is awaited. Anyone can leave a socket in such a directory,
 * so nothing is sent before the process itself is known to be at the other end. All of it blocks.
 */
#pragma once

#include "base/error.h"
#include "os/procfs.h"

#include <stdatomic.h>

struct attach_target {
	struct task_status status;
	int directory;
	const atomic_bool *cancelled;
};

/* Finds the process, and `directory` in its root. attach_end() must follow in any case. */
bool attach_begin(struct attach_target *target, const struct host *host, pid_t pid,
		  const char *directory, const atomic_bool *cancelled, struct error *error);
void attach_end(struct attach_target *target);

/*
 * Connects as the process's user. Returns -1 with errno, which is ENOENT if nobody listens, and
 * EEXIST if the file is not this process's socket.
 */
int attach_connect(const struct attach_target *target, const char *name);

/* Creates an empty file as the process's user. False with errno. */
bool attach_create_file(const struct attach_target *target, const char *name);

struct attach_reply {
	char bytes[512]; /* with a zero after them */
	size_t size;
	bool is_late; /* the process had not finished it in time */
};

/* Sends the request, and reads until the process hangs up or the reply is full. */
void attach_exchange(const struct attach_target *target, int fd, const void *request, size_t size,
		     uint64_t patience, struct attach_reply *reply);
