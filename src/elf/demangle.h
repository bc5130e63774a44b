#pragma once

#include "base/buffer.h"

/* Appends a C++ or Rust name as it was written, without parameters; any other name as it is. */
void demangle(struct buffer *out, const char *name);
