/* The text of --help, from the table of options. */
#pragma once

#include "base/buffer.h"

void help_write(struct buffer *out);
