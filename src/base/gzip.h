/* Compression in gzip's format. */
#pragma once

#include "base/buffer.h"

/* Appends one gzip member. Several in a row unpack to their contents in a row. */
void gzip_append(struct buffer *out, const struct buffer *plain);
