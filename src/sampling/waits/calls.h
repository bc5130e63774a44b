/* What each of this CPU's system calls tells of a wait inside it. */
#pragma once

#include "sampling/waits/protocol.h"

/* The table must be zeros. */
void classify_calls(uint8_t kinds[CALL_NUMBERS]);
