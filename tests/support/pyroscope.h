/* For tests against the mock in tests/programs/pyroscope.py, which describes its files. */
#pragma once

#include "tests/support/support.h"

#if defined HAVE_CURL && defined HAVE_ZSTD
#define need_pushing() \
	skip_unless(has_program("python3") && has_program("go"), "it needs python3 and go")
#else
#define need_pushing() skip_unless(false, "heattop is built without libcurl or the store")
#endif

/* Starts it with those answers and arguments, and returns its address and port. */
const char *pyroscope_start(const char *answers, const char *arguments);

/* Replaces the answers while it runs. */
void pyroscope_answer(const char *answers);

/* The status of each request so far, as in "503 200". */
const char *pyroscope_statuses(void);

/* What `go tool pprof` prints for the sum of all accepted profiles. */
const char *pyroscope_pprof(const char *options);
