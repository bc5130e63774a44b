/* A source file that DWARF or a runtime names, as far as it could be read. */
#pragma once

#include "debuginfo/source_text.h"

enum {
	SOURCE_NEEDS_PREFIX = -1 /* a problem that is no errno */
};

struct source_file {
	char *path;
	bool loading;
	int problem;  /* an errno */
	char *denied; /* the user who may not read it, if heattop could have; or NULL */
	bool newer;   /* than the program, or a script than its process */
	struct source_text text;
};

/* What is wrong with it, for people; or NULL. Free it. */
char *source_file_complaint(const struct source_file *file, const char *program);
char *script_file_complaint(const struct source_file *file);

void source_file_destroy(struct source_file *file);
