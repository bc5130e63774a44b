/* Finds and reads the blob at an address, and caches it. */
#pragma once

#include "runtime/hotspot/blob.h"

/* Fails if the JVM has not started up yet. */
bool blobs_find_heaps(struct jvm *jvm);

/*
 * The blob that has the address, or NULL. Its lifetime tells whether it was there at that time.
 * It is valid until the next call.
 */
struct blob *blobs_find(struct jvm *jvm, uint64_t address, uint64_t time);

void blobs_forget(struct jvm *jvm);
