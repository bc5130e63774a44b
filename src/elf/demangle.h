/* Demangles C++ and Rust names with libiberty, within limits that make untrusted names safe. */
#pragma once

#include "base/buffer.h"

/* Appends a C++ or Rust name as it was written, without parameters; any other name as it is. */
void demangle(struct buffer *out, const char *name);
