/*
 * Reads the source files that a DSO's DWARF or runtime names. Whoever built the program chose those
 * paths, so each is opened with no more rights than that program's user has.
 */
#pragma once

#include "debuginfo/source_file.h"
#include "dso/dso.h"
#include "os/user.h"

/* NULL if it has not been asked for. */
const struct source_file *dso_source(const struct dso *dso, const char *path);

/* What the reading of a DSO's sources depends on. */
struct source_context {
	struct file_user user;  /* whose root they are in */
	struct user_id owner;   /* reads them, unless that task lives and is not root's */
	uint64_t built_at;      /* or 0 */
	bool only_below_prefix; /* as a store cannot tell who may read them, or whether they have
				   changed */
	/* For relative paths: */
	const char *directory; /* in that root; or NULL, for heattop's own */
	const char *const
		*folders; /* to try below it and below --prefix, ending with NULL; or NULL */
};

/* That of code from a store. */
static inline struct source_context source_context_of_store(const char *const *folders)
{
	return (struct source_context){ .owner = { geteuid(), getegid() },
					.only_below_prefix = true,
					.folders = folders };
}

/* For a kind of DSO: starts reading those that have not been asked for before. */
void dso_load_sources(struct dso *dso, const string_vec *paths, struct source_context context);

/* Waits for one, and does not keep it. It fails for a file that is newer than `built_at`. */
bool dso_read_source(struct dso *dso, const char *path, struct source_context context,
		     struct source_text *text);
