/* The JSON format: one object on one line. docs/reports.md specifies its members. */
#pragma once

#include "report/contents.h"

void write_json(const struct report *report, struct buffer *out);
