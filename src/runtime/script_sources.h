/*
 * The source files of a script DSO. What is needed to find them is asked of the process at once, as
 * it may have ended by the time that a listing wants them.
 */
#pragma once

#include "dso/sources.h"

struct script_sources {
	struct source_context context;
	char *directory; /* the context's */
	bool is_asking;
};

/* `sources` must be a part of the DSO. */
void script_sources_init(struct script_sources *sources, struct dso *dso,
			 const struct file_user *user, const char *const *folders);
void script_sources_deinit(struct script_sources *sources);

/* Starts reading those files, unless the process has yet to be asked. */
void script_sources_load(const struct script_sources *sources, struct dso *dso,
			 const string_vec *paths);
