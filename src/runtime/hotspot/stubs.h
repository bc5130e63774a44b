/* The names of single stubs, of which one blob may hold hundreds. */
#pragma once

#include "runtime/hotspot/blob.h"

#define STUB_LIST_SYMBOL "_ZN12StubCodeDesc5_listE"

struct named_stub {
	uint64_t start, end;
	uint64_t name; /* its address */
};

/* The stub's own name or, if the JVM does not list it, its blob's. It reads memory. */
const struct script_function *stubs_name(struct jvm *jvm, const struct blob *blob,
					 uint64_t address);
