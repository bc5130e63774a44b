/* Base64 with the standard alphabet, as JSON's bytes and HTTP's basic credentials have it. */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, const struct buffer *bytes);

/* Decodes up to the first character that is not of the alphabet. */
void base64_decode(struct buffer *out, const char *text);
