/* The table of a summary's section: the hottest functions or the main waits, with their callers. */
#pragma once

#include "report/contents.h"

enum {
	SUMMARY_LINES = 40,
	SUMMARY_COLUMNS = 100,
};

/* Appends at most that many lines, which are safe for a terminal, or none if there are no rows. */
void list_summary_table(string_vec *lines, const struct report *report, size_t most_lines);
