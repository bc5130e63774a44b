/* Decodes the table of lines of a code object. Its form changed in 3.10 and in 3.11. */
#pragma once

#include "runtime/interpreter/interpreter.h"

/* A description's flags are its version, as 311. */
void python_read_lines(const struct description *description, line_vec *lines);
