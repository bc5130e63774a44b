/* Foreign text in HTML and XML. */
#pragma once

#include "base/buffer.h"

/* Appends any bytes as character data. What cannot be shown is written as \xNN. */
void markup_add_text(struct buffer *out, const char *text);
