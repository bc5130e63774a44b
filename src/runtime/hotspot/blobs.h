/* The blobs of the code cache: compiled methods (nmethods), stubs and adapters. */
#pragma once

#include "runtime/hotspot/jvm.h"

enum blob_kind {
	BLOB_METHOD,
	BLOB_NATIVE_METHOD, /* it calls a method that is written in C, or links a method handle */
	BLOB_ADAPTERS,      /* between compiled code and the interpreter */
	BLOB_DISPATCH,      /* stubs that choose a method and jump to it */
	BLOB_DEOPTIMISER,   /* it rewrites the frames outside of it */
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
	uint64_t handlers; /* for exceptions and deoptimisation, which end the code */
	uint64_t deopt_returns[2];
	uint32_t original_pc_offset; /* in a frame that returns to one of those */
	uint64_t pcs, pcs_end, scopes, metadata;

	struct u64map sites; /* of sites.c; each is freed with the blob */
};

static inline bool blob_is_method(const struct blob *blob)
{
	return blob->kind <= BLOB_NATIVE_METHOD;
}

/* Fails if the JVM has not started up yet. */
bool blobs_find_heaps(struct jvm *jvm);

/*
 * The blob that has the address, or NULL. Its lifetime tells whether it was there at that time.
 * It is valid until the next call.
 */
struct blob *blobs_find(struct jvm *jvm, uint64_t address, uint64_t time);

/* The blob that was last seen at the address, or NULL. */
struct blob *blobs_recall(const struct jvm *jvm, uint64_t address);

void blobs_forget(struct jvm *jvm);
