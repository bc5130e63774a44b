/* The state of listing one function, and the steps that native and script functions share. */
#pragma once

#include "debuginfo/source_file.h"
#include "query/hits.h"

enum {
	LONGEST_GAP = 12 /* the most source lines without code that are shown in a row */
};

typedef VEC(struct line) line_vec;

struct lister {
	struct namer *namer;
	const struct listing_request *request;
	struct result *result;

	/* Of the function that is being listed: */
	const struct hit_function *function;
	struct dso *dso;
	uint64_t id;
	line_vec instructions;
	VEC(const struct source_file *) files;
	bool has_lines, pending;
};

/* Returns a copy that the result owns. */
const char *lister_copy(const struct lister *lister, const char *text);

void lister_add(const struct lister *lister, const struct line *line);

/* Adds the line that names the function. The pointer is valid until the next line is added. */
struct line *lister_add_heading(const struct lister *lister);

/* Adds a remark line and frees the text. NULL adds nothing. */
void lister_remark(const struct lister *lister, char *text);

/* A source file, which is asked for if that has not been done yet. Until then it is NULL. */
const struct source_file *lister_source_file(struct lister *lister, const char *path);

/* The text of a line of such a file, or NULL. */
const char *lister_source_line(struct lister *lister, const char *path, int number);

uint64_t lister_source_id(const struct lister *lister, const char *file, int number);

/* Adds the source lines between two others, unless they are many. */
void lister_fill_gap(struct lister *lister, const char *file, int after, int before);
