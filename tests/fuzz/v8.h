#pragma once

#include "base/cursor.h"

/* The input is changes to a made-up V8, and frames with their registers and stack. */
void fuzz_v8(struct cursor input);
