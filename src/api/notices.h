/*
 * What limits the profile and what would mend it: one notice for each topic, the oldest first. A
 * notice whose cause has passed is still given for the times that it affected. Threads may share a
 * set, and all zeros is an empty one.
 */
#pragma once

#include "base/vec.h"

#include <pthread.h>
#include <stdint.h>

enum {
	MAX_NOTICES = 100
};

struct notice {
	char *topic, *text;
	char *untranslated; /* for machine formats */
	uint64_t ended_at;  /* or FOREVER */
};

struct notices {
	pthread_mutex_t mutex;
	VEC(struct notice) list;
};

/*
 * Adds or replaces the notice of a topic, and logs it. Mark the format with N_(). In a full set it
 * takes the place of one that has ended, or else of the oldest.
 */
PRINTF_LIKE(3)
void notices_set(struct notices *notices, const char *topic, const char *format, ...);

/* Says that the cause of the topic's notice, if it has one, passed at that record time. */
void notices_end(struct notices *notices, const char *topic, uint64_t time);

/*
 * Appends the texts of those that were still in force after that record time, unless it has them.
 */
void notices_list(struct notices *notices, uint64_t since, bool untranslated, string_vec *texts);

void notices_deinit(struct notices *notices);
