/*
 * What the name of a function tells of a wait inside it. The kernel's functions and libc's calls
 * are looked up in a table. Any other name is split into words, so that it works for programs that
 * heattop has never heard of.
 */
#pragma once

#include "api/wait_reason.h"

#include <stdbool.h>
#include <stdint.h>

/* What a thread thinks that it does when it waits on a futex or in a poll. */
enum intent {
	INTENT_UNKNOWN,
	INTENT_LOCK,
	INTENT_SIGNAL, /* of a condition variable, a semaphore or a queue */
	INTENT_SLEEP,
};

struct name_traits {
	uint8_t reason; /* an enum wait_reason, or 0 */
	uint8_t intent;
	bool is_for_work;   /* a wait in it is, whatever its callers */
	bool is_mutex;      /* its intent is certain, whatever its callers say */
	bool is_generic;    /* it is part of how to wait, and says nothing of why */
	bool takes_work;    /* as a worker's loop does */
	bool is_background; /* so that even its sleeps are idle */
	bool is_interrupt;  /* it is the kernel's entry for one */
};

struct name_traits traits_of_kernel_name(const char *name);
struct name_traits traits_of_user_name(const char *name, bool is_in_libc);

/* A static program has libc in its own file, so the function's name counts too. */
bool is_in_libc(const char *dso, const char *name);
