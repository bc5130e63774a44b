/*
 * Chooses the scope for an instruction that has no descriptor of its own.
 *
 * That of the next safepoint is the best guess. But the next one in memory may belong to any part
 * of the compiled method, as the compiler moves blocks about. So the instructions are followed to
 * the safepoint that the thread will really come to.
 */
#pragma once

#include "runtime/hotspot/blob.h"

/*
 * `descriptor` is the scope of the next descriptor in memory, which is returned if the code shows
 * no better one. The result is 0 if the method returns first.
 */
uint32_t next_scope(struct jvm *jvm, struct blob *blob, uint64_t address, uint32_t descriptor);
