/* Runs heattop and reads what it reports. */
#pragma once

#include "tests/support/needs.h"

#include <jansson.h>

/* The latest report stays valid until the next. */
json_t *parse_report(const char *text);

/* A second of cpu-clock by comm, dso and symbol, unless the arguments say otherwise. */
PRINTF_LIKE(1) json_t *report(const char *pattern, ...);
PRINTF_LIKE(1) const char *folded(const char *pattern, ...);

double number_in(const json_t *object, const char *member);
double sum_of_rows(const json_t *report, const char *member);
double cpu_seconds_in(const json_t *report);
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
