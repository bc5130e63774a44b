/* Finds the descriptor of each sort key. */
#pragma once

#include "api/key_descriptor.h"

__attribute__((const, returns_nonnull)) const struct key_descriptor *
key_descriptor(enum sort_key key);
