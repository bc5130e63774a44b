/* An error that ends an operation: what failed and what to do about it, in words for the user. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>

struct error {
	char message[1024];
	bool usage; /* the command line is at fault */
};

PRINTF_LIKE(3) void error_set(struct error *error, bool usage, const char *format, ...);

/* For `return fail(error, ...)` in a function that returns bool. */
#define fail(error, ...) (error_set(error, false, __VA_ARGS__), false)
#define fail_usage(error, ...) (error_set(error, true, __VA_ARGS__), false)
