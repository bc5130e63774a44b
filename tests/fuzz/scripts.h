/* The fuzz targets for interpreters. */
#pragma once

#include "base/cursor.h"

/* The choice of a layout, and then the process's memory, with 32 bits for each word. */
void fuzz_script_walkers(struct cursor input);

/* A description of a function, which also serves as Python's source. */
void fuzz_script_formats(struct cursor input);
