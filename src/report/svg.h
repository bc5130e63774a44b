/* A flame graph as an image that stands alone. It has no script, and refers to nothing outside. */
#pragma once

#include "report/contents.h"

void write_svg(const struct report *report, struct buffer *out);
