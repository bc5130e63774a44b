/* The text format: a table for people, with call graphs drawn as perf draws them. */
#pragma once

#include "report/contents.h"

void write_text(const struct report *report, struct buffer *out);
