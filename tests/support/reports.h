/* Runs heattop and reads what it reports. */
#pragma once

#include "tests/support/support.h"

#include <jansson.h>

#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

bool may_sample(void);
bool may_sample_all(void);
bool may_unshare(void);

/* Whether we can become nobody and sample as that user, with ./heattop. */
bool prepare_for_nobody(void);

#define need_sampling() skip_unless(may_sample(), "this user may not sample")
#define need_x86_64()                                                     \
	skip_unless(may_sample() && matches(shell("uname -m"), "x86_64"), \
		    "it needs sampling on x86-64")
#define need_root() skip_unless(geteuid() == 0 && may_sample_all(), "it needs root")
#define need_nobody()                     \
	skip_unless(prepare_for_nobody(), \
		    "it needs root, and ordinary users to be allowed to sample")

/* The latest report stays valid until the next. */
json_t *parse_report(const char *text);

/* A second of cpu-clock by comm, dso and symbol, unless the arguments say otherwise. */
PRINTF_LIKE(1) json_t *report(const char *pattern, ...);
PRINTF_LIKE(1) const char *folded(const char *pattern, ...);

double number_in(const json_t *object, const char *member);
const char *notices_of(const json_t *report);

/*
 * The percentage of the weight in rows that match. A row is matched as its members, each written
 * as "name=value;", in the order of the report: "comm=a;.*symbol=b;".
 */
double share(const json_t *report, const char *pattern);

/* The percentage of the weight in folded stacks that match, each taken with a ; at its end. */
double stack_share(const char *folded_text, const char *pattern);

/* Builds tests/programs/tasks.c and starts it in that mode. */
pid_t start_tasks(const char *mode);

/* Serves directories in a network namespace. Returns a command that runs heattop as its client. */
const char *debuginfod_client(const char *directories);

/* The split that tests/programs/shares.c makes. */
void assert_shares(const json_t *report);
