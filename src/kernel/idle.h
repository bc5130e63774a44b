/* The kernel's functions in which a CPU waits for work. */
#pragma once

#include "arch/arch.h"

#include <string.h>

/* The name may go on as in "poll_idle.cold" or "poll_idle [#2]", or with a tab and its module. */
static inline bool kernel_function_is_idle(const char *name)
{
	size_t length = strcspn(name, ". \t");

	for (const char *const *idle = arch.idle_functions; *idle; idle++)
		if (strncmp(*idle, name, length) == 0 && !(*idle)[length])
			return true;
	return false;
}
