/*
 * The labels of a pushed profile. Each set of them is a series on the server, which allows a tenant
 * only some thousands. So none holds a pid, a thread or a name that is made up for each session.
 */
#pragma once

#include "api/task_names.h"
#include "base/error.h"
#include "base/vec.h"

struct push_label {
	char *name, *value;
};

typedef VEC(struct push_label) label_vec; /* owns its strings */

/* Replaces any label of that name. */
void labels_set(label_vec *labels, const char *name, const char *value);
void labels_free(label_vec *labels);

#define auto_labels CLEANUP(labels_free)

/* Takes the words of --label. Of two with the same name, the later one counts. */
bool labels_parse(label_vec *labels, const string_vec *words, struct error *error);

/*
 * Makes all the labels of a profile of that kind and service. A user's `service_name` comes first,
 * and the service is then the `workload`.
 */
void labels_of_profile(label_vec *labels, const label_vec *users, const char *kind,
		       const char *service);

/* Returns a task's container or systemd unit, or else its process's name. It is never empty. */
struct short_name service_of(const char *cgroup, const char *process_name);
