/* What limits the profile and what would mend it: one notice per topic, the oldest first. */
#pragma once

#include "base/vec.h"

struct notice {
	char *topic, *text;
	char *untranslated; /* for machine formats */
};

struct notices {
	VEC(struct notice) list;
};

/* Adds or replaces the notice of a topic, up to 100 of them. Mark the format with N_(). */
PRINTF_LIKE(3)
void notices_set(struct notices *notices, const char *topic, const char *format, ...);
void notices_deinit(struct notices *notices);
