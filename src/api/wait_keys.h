/* The descriptors of the sort keys that tell waits apart. key_descriptor() returns them. */
#pragma once

#include "api/key_descriptor.h"

extern const struct key_descriptor reason_key, caller_key, idle_key, resource_key, waker_key;

/* As the interface spells it, untranslated. */
const char *wait_reason_name(enum wait_reason reason);
