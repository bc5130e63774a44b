/*
 * A copy of a hot method's code and debug information. Nearly every sample in such a method is at a
 * new address, and with the copy that needs no job.
 */
#pragma once

#include "runtime/hotspot/blob.h"

/* In a job: copies the blob, unless it has a copy or is too large. The counter is confirmed. */
void blob_copy_take(struct jvm *jvm, struct blob *blob);
void blob_copy_drop(struct jvm *jvm, struct blob *blob);

/* As memory_read(), but from the blob's copy if that has the bytes. */
bool blob_read(struct jvm *jvm, const struct blob *blob, uint64_t address, void *bytes,
	       size_t size);

/* Decodes an instruction of the blob. The CPU must have a decoder. */
bool blob_decode(struct jvm *jvm, const struct blob *blob, uint64_t address, struct effect *effect);
