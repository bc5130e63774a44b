/*
 * A draft is a new file under a hidden name, beside the place that it is for. It takes the real
 * name only once it is whole, so a failure leaves neither a fragment nor a damaged older file.
 * An int is a problem, as in write_problem.h.
 */
#pragma once

#include "os/write_path.h"

struct draft {
	const struct write_path *path;
	char *name; /* NULL once it has the real one */
	int fd;     /* for writing; its user may take it */
};

/* The path must outlive it. Release it even after a failure. */
int draft_create(struct draft *draft, const struct write_path *path, mode_t mode);

/* Removes it, unless it has been published. */
void draft_release(struct draft *draft);

#define auto_draft CLEANUP(draft_release)

/* Gives it the owner and group of the file that it replaces, and returns whether it could. */
bool draft_copy_owner(struct draft *draft);

/* The same, and also the mode, the ACL, the SELinux label and the user's extended attributes. */
bool draft_copy_access(struct draft *draft);

/* Gives it the real name, in place of any file that has it. */
int draft_publish(struct draft *draft);

/* The same, but fails with EEXIST if there is such a file. */
int draft_publish_new(struct draft *draft);
