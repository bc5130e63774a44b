/* Base64 with the standard alphabet, as JSON's bytes and HTTP's basic credentials have it. */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, const struct buffer *bytes);

/* Adds nothing if the text is not base64. */
void base64_decode(struct buffer *out, const char *text);
