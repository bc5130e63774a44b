/*
 * Puts a new recording in its place. It begins as a draft, and only when that has been written does
 * the file that is there get the ending ".old". These calls may block. An int is a problem, as in
 * write_problem.h.
 */
#pragma once

#include "os/draft.h"

struct new_recording {
	struct write_path path;
	struct draft draft; /* unused for a device, or for a descriptor such as /dev/stdout */
};

/* Gives a descriptor to write to. Release the recording even after a failure. */
int new_recording_create(struct new_recording *recording, const char *name, int *fd);

/* Whether it is a draft, and so leaves no trace if it is released before it is published. */
bool new_recording_is_draft(const struct new_recording *recording);

int new_recording_publish(struct new_recording *recording);
void new_recording_release(struct new_recording *recording);

/* The name in the same directory that the file would move to, or NULL if it would not. Free it. */
char *new_recording_old_name(const struct write_path *path);
