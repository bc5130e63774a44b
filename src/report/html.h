/* The HTML format: page.html, with the call tree embedded in it as JSON. */
#pragma once

#include "report/contents.h"

void write_html(const struct report *report, struct buffer *out);
