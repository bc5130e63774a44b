/*
 * What a query lacked. A query changes nothing and waits for nothing: it notes here what would
 * make its answer better, and the engine then starts the jobs for that.
 */
#pragma once

#include "dso/dso.h"

struct function_range {
	uint64_t offset, size;
};

/* Of one DSO. */
struct dso_needs {
	bool names;              /* some sampled code has none */
	bool variables;          /* their names are wanted */
	bool debug_file;         /* and so much of it that a server is worth asking */
	struct u64map positions; /* the offsets whose source lines are wanted */
	string_vec sources;      /* paths */
	VEC(struct function_range) functions;
};

/* All zeros is an empty one. */
struct needs {
	struct u64map by_dso; /* its id → struct dso_needs */
};

/* The DSO's entry, which is made if there is none. */
struct dso_needs *needs_of(struct needs *needs, const struct dso *dso);

void needs_deinit(struct needs *needs);
