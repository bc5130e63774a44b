/* The source files that a DSO's DWARF names. Their paths are someone else's words. */
#pragma once

#include "debuginfo/source_text.h"
#include "dso/dso.h"

struct source_file {
	char *path;
	bool loading;
	int problem; /* an errno */
	uid_t read_as;
	bool newer; /* than the DSO */
	struct source_text text;
};

/* The first call for a path has it read aside. */
const struct source_file *dso_source(struct dso_set *set, struct dso *dso, const char *path);

/* What is wrong with it, for people; or NULL. Free it. */
char *source_file_complaint(const struct source_file *file, const struct dso *dso);

void source_file_destroy(struct source_file *file);
