/* Targets for what tells of waits and of CPU limits. */
#pragma once

#include "base/cursor.h"

/* A report of the tracer's, and its bytes as a function's name. */
void fuzz_waits(struct cursor input);

/* tests/fuzz/run makes the files that it reads links to "input", which the caller has stored. */
void read_cpu_limits(void);
