#pragma once

#include "base/cursor.h"

/* The input is a version, changes to a made-up JVM, and frames with their registers and stack. */
void fuzz_hotspot(struct cursor input);
