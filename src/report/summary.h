/*
 * The summary is one page for a ticket: a heading, a section each for the running and the waiting,
 * and the notices. The heading and the notices take the lines that they need, up to a limit, and
 * the sections' tables (summary_table.h) share the rest.
 */
#pragma once

#include "report/contents.h"

void write_summary(const struct report *report, struct buffer *out);
