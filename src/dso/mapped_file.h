/* Opening the very file that a process mapped, and no other that has its path. */
#pragma once

#include "os/namespaces.h"
#include "record/record.h"

#define DELETED_SUFFIX " (deleted)"

/* A task that has the file mapped, and through which it can be reached. */
struct file_user {
	pid_t pid, tid;
	pid_t ancestors[3];  /* if the task has gone, they likely share its mounts */
	uint64_t start, end; /* of the map */
	uint64_t mapped_at;
};

struct mapped_file {
	char *path; /* without DELETED_SUFFIX */
	struct file_identity identity;
	struct file_user user;
};

/* Returns a descriptor, or -1 with errno: ESTALE if its inode now holds something else. */
int mapped_file_open(const struct mapped_file *file, const struct host *host,
		     struct namespaces *namespaces, const char *symfs);

bool file_has_build_id(int fd, const struct build_id *wanted);

/* With its generation, where that is known. */
bool file_has_inode(int fd, const struct file_identity *identity);

/* The root of the user or, failing that, of an ancestor; or -1. */
int file_user_open_root(const struct file_user *user, const struct host *host);
