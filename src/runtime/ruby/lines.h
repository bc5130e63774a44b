/* Decodes the table of lines of one of Ruby's instruction sequences. */
#pragma once

#include "runtime/interpreter/interpreter.h"

void ruby_read_lines(const struct description *description, line_vec *lines);
