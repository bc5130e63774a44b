/* Demangles C++ and Rust names with libiberty, within limits that make untrusted names safe. */
#pragma once

#include "base/buffer.h"

/* Appends a C++ or Rust name as it was written, without parameters; any other name as it is. */
void demangle(struct buffer *out, const char *name);

/* The same with what tells namesakes apart: C++'s parameters and qualifiers, or Rust's hashes. */
void demangle_fully(struct buffer *out, const char *name);
