/* The folded format: one line for each stack, as flame graph tools read it. */
#pragma once

#include "report/contents.h"

void write_folded(const struct report *report, struct buffer *out);
