/*
 * Picks the few callers that explain a row's time, out of the tree of all of its callers.
 *
 * It first follows the stacks outwards, always to the nearest function that a good part of them
 * share. Of that chain it keeps what tells most and fits on a line: the program's own nearest
 * functions, the direct caller, and the entries to libraries. It then counts the stacks that have
 * those callers in that order. So a path is on every stack that it counts, and no stack is counted
 * for two paths.
 */
#pragma once

#include "api/result.h"

enum {
	MAX_CALLER_PATHS = 3
};

struct caller_path {
	uint64_t weight;
	char *text; /* "← deflate ← … ← gzip_filter", safe for a terminal */
};

typedef VEC(struct caller_path) caller_path_vec;

/*
 * `row` is one of the result's, from a list with CHAINS_OF_CALLERS and without totals. The paths of
 * a wait begin outside its telling caller. The heaviest path comes first.
 */
caller_path_vec find_caller_paths(const struct result *result, const struct row *row, int columns);
void caller_paths_free(caller_path_vec *paths);

/* One column wide, and in the locale's character set. */
const char *locale_ellipsis(void);
