/* Adds up the processes of a list by their names, as a summary has one line for all of them. */
#pragma once

#include "api/result.h"

struct process_group {
	const char *name; /* the result's own */
	int32_t pid;      /* of one of them */
	size_t count;
	struct amount amount;
};

typedef VEC(struct process_group) process_group_vec;

/* The result is a list whose keys include KEY_TGID. The heaviest group comes first. */
process_group_vec group_processes(const struct result *result);

/* "nginx (812)" or "nginx (4 processes)", safe for a terminal. */
void label_process_group(struct buffer *out, const struct process_group *group);
