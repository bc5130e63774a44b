/*
 * Where a report's figures come from: the host, the time, and the zooms and filters that chose its
 * samples. Every format gives these, so that a report can be read without the run that made it.
 * The text here has foreign names as they are, and each format cleans it in its own way.
 */
#pragma once

#include "report/contents.h"

/* One zoom or filter. A sample must meet every condition, and any one of a condition's values. */
struct condition {
	const char *name;  /* a sort key's, or "search", "only" or "hide" */
	const char *title; /* translated */
	string_vec values;
};

typedef VEC(struct condition) condition_vec;

/* Those that bear on the report's own query. */
condition_vec report_conditions(const struct report *report);
void conditions_free(condition_vec *conditions);

/* Whether it has a zoom or a filter. What it says about idle time does not count. */
bool filter_is_narrowing(const struct filter *filter);

/* The start of the window in local time. Returns false for a recording that has no clock. */
bool report_start(const struct report *report, struct tm *start);

/* "2026-03-01 14:02:31 CET (+0100)" */
void describe_time(struct buffer *out, const struct report *report);

/* The host that was sampled, which for a recording or a store need not be this one. */
const char *describe_host(const struct report *report);

/* "heattop  nginx (812)   cpu-clock 997 Hz   2026-03-01 14:02:31 CET (+0100)   host web1" */
void describe_run(struct buffer *out, const struct report *report);

/* "Filter: Thread redis (7); search Lock", or nothing if every sample counts. */
void describe_filter(struct buffer *out, const struct report *report);

/* "Matched anywhere in the stack: 0.94 cores, 94.0% of all, 937 samples", or nothing likewise. */
void describe_matched(struct buffer *out, const struct report *report);

/* Appends those two, unless they are empty. */
void list_filter_lines(string_vec *lines, const struct report *report);

/* Appends the run and those two, in English if the format is for machines. */
void list_provenance(string_vec *lines, const struct report *report);
