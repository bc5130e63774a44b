/* The file behind --log. A worker copies the lines to it, so that its disk holds up nothing. */
#pragma once

#include "base/error.h"
#include "base/log.h"

/* Appends to the file, which only its owner may read if it is new. */
bool log_file_open(const char *path, enum log_level level, struct error *error);

/* Waits for the last lines to be written, for half a second at most. It may be unopened. */
void log_file_close(void);
