/*
 * The source files of a script DSO. What is needed to find them is asked of the process at once, as
 * it may have ended by the time that a listing wants them.
 */
#pragma once

#include "dso/sources.h"

struct script_sources {
	struct source_context context;
	char *directory;    /* the context's */
	struct job *asking; /* until the process has answered */
};

/* `sources` must be a part of the DSO. */
void script_sources_init(struct script_sources *sources, struct dso *dso,
			 const struct file_user *user, const char *const *folders);
void script_sources_deinit(struct script_sources *sources);

/* Starts reading those files, unless the process has yet to be asked. */
void script_sources_load(const struct script_sources *sources, struct dso *dso,
			 const string_vec *paths);

/* As dso_read_source(). It waits for the process's answer too. */
bool script_sources_read(struct script_sources *sources, struct dso *dso, const char *path,
			 struct source_text *text);
