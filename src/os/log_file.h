/* The file behind --log. A worker writes it, so that a slow disk delays nothing else. */
#pragma once

#include "base/error.h"
#include "base/log.h"

/* Appends to the file, which only its owner may read if it is new. NULL is stderr. */
bool log_file_open(const char *path, enum log_level level, struct error *error);

bool log_file_is_stderr(void);

/* Waits up to half a second for the last lines to be written. The log need not be open. */
void log_file_close(void);
