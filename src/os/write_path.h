/*
 * Finds the place of a file that is to be written. Every report, recording and log begins here, and
 * is then written as a draft that takes the file's name (draft.h), or into the file itself.
 *
 * The path is walked one name at a time, and each directory is held open, so what has been checked
 * cannot be swapped for something else. Links are followed, and never replaced. Root follows only
 * its own, and under sudo those of the invoking user that lead where that user may write anyway.
 *
 * These calls may block for good, so they belong in an isolated job. An int is a problem, as in
 * write_problem.h.
 */
#pragma once

#include "base/mem.h"
#include "os/write_problem.h"

#include <stdbool.h>
#include <sys/stat.h>

struct write_path {
	int directory; /* an O_PATH descriptor */
	char *name;    /* in that directory */
	int handle;    /* an O_PATH descriptor of the file, or -1 if there is none yet */
	struct stat status, directory_status;

	/* The name is a link in /proc, as /dev/stdout leads to, so the file cannot be renamed. */
	bool is_descriptor;
	/* If that stands for a descriptor that we were given to write on at its end; or else -1. */
	int stream;
};

/* Release it even after a failure. */
int write_path_resolve(struct write_path *path, const char *text);
void write_path_release(struct write_path *path);

#define auto_write_path CLEANUP(write_path_release)

static inline bool write_path_exists(const struct write_path *path)
{
	return path->handle >= 0;
}

/* By its first bytes, whoever made it and whatever it is called. */
bool write_path_holds_recording(const struct write_path *path);

/* Whether the file has other names. One that another user may have made for root does not count. */
bool write_path_has_hard_links(const struct write_path *path);

/* Whether another user has put the file in a directory for all users, such as /tmp. */
bool write_path_is_planted(const struct write_path *path);

/* Finds out whether the file may be written, and changes nothing. */
int write_path_check(const struct write_path *path);

/* Opens the file itself for writing, or creates it with that mode. `flags` may add O_APPEND. */
int write_path_open(const struct write_path *path, int flags, mode_t mode, int *fd);

/* Renames a file in the same directory. Fails with EEXIST if the new name is taken. */
int write_path_rename_new(const struct write_path *path, const char *from, const char *to);
