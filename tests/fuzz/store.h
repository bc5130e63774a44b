/* Targets for the reader of stores and snapshots, and for the queries on what it has loaded. */
#pragma once

#include "base/cursor.h"

/* A whole file. */
void fuzz_snapshot(struct cursor input);

/* The outline, the names and the cells of one part, which checksums would otherwise shield. */
void fuzz_store_parts(struct cursor input);
