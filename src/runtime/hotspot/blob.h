/* A blob of the code cache: a compiled method (an nmethod), or some stubs or adapters. */
#pragma once

#include "runtime/hotspot/jvm.h"

enum blob_kind {
	BLOB_METHOD,
	BLOB_NATIVE_METHOD, /* it calls a method that is written in C, or links a method handle */
	BLOB_ADAPTERS,      /* between compiled code and the interpreter */
	BLOB_INTERPRETER,
	BLOB_DISPATCH,    /* stubs that choose a method and jump to it */
	BLOB_DEOPTIMISER, /* it rewrites the frames outside of it */
	BLOB_STUBS,
};

/* The places are addresses in the JVM. */
struct blob {
	struct lifetime lifetime;
	uint64_t start, size;
	uint32_t compile_id; /* never used twice; 0 unless it is a method's */
	enum blob_kind kind;
	bool replaces_another; /* that was seen at some of its addresses */
	const struct script_function *name;
	uint64_t code, code_end;
	uint64_t frame_complete; /* where the frame has been built; or 0 */
	uint32_t frame_size;     /* in bytes, with the return address; or 0 */

	/* Of a method: */
	uint64_t method;
	enum tier tier;
	uint64_t call_stubs; /* that lead its calls to interpreted methods; they follow its own code
			      */
	uint64_t handlers;   /* for exceptions and deoptimisation, which end the code */
	uint64_t deopt_returns[2];
	uint32_t original_pc_offset; /* in a frame that returns to one of those */
	uint64_t pcs, pcs_end, scopes, metadata;
	uint64_t scopes_end, metadata_end; /* 0 for a table that is inside the blob */

	/* These are freed with the blob. */
	struct u64map sites, next_scopes;
	struct blob_copy *copy; /* or NULL */
	uint8_t *whole_at; /* a bit for each byte of code at which its frame is known to be whole */
};

static inline bool blob_is_method(const struct blob *blob)
{
	return blob->kind <= BLOB_NATIVE_METHOD;
}

static inline bool blob_has_call_stub_at(const struct blob *blob, uint64_t address)
{
	return address >= blob->call_stubs && address < blob->handlers;
}
