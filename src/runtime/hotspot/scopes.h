/*
 * A compiled method's debug information. It has a descriptor for some addresses: each call that
 * can stop for a collection, each poll for one and, with -XX:+DebugNonSafepoints, the end of each
 * stretch of code that comes from one bytecode. A descriptor leads to a chain of scopes, which are
 * the methods that run there, from the innermost inlined one outwards.
 */
#pragma once

#include "runtime/hotspot/blob.h"

struct pc_descriptor {
	uint64_t address; /* 0 if there is none */
	uint32_t scope;   /* likewise */
};

/* The first descriptor at or after the address. */
struct pc_descriptor scopes_find_descriptor(struct jvm *jvm, const struct blob *blob,
					    uint64_t address);

struct scope {
	uint32_t outer; /* 0 for the compiled method's own */
	uint64_t method;
	uint32_t index;  /* of the bytecode */
	bool has_values; /* so it is a safepoint's; but not every safepoint has any */
};

struct scope scopes_read(struct jvm *jvm, const struct blob *blob, uint32_t scope);
