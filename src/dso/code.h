/* The bytes of a DSO's code: a few at a time for the unwinder, and whole functions to annotate. */
#pragma once

#include "dso/dso.h"

enum {
	CODE_CACHE_SLOTS = 128
};

/* Blocks that workers have read. All zeros is an empty one. */
struct code_cache {
	struct code_block {
		uint64_t dso, offset;
		uint64_t batch; /* in which it was read */
		uint8_t *bytes;
		size_t size;
		bool is_all; /* nothing more can be read there */
	} blocks[CODE_CACHE_SLOTS];
};

/* It waits for a worker, unless the bytes are at hand. */
bool code_cache_read(struct code_cache *cache, struct code code, void *bytes, size_t size);
void code_cache_deinit(struct code_cache *cache);

/* A function's bytes, or why there are none. Both are NULL while they have yet to be read. */
struct function_bytes {
	const uint8_t *bytes;
	const char *complaint;
};

struct function_bytes dso_function_bytes(const struct dso *dso, uint64_t offset, uint64_t size);

/* Starts reading them, unless that has worked, is under way, or has failed only just now. */
void dso_load_function(struct dso *dso, uint64_t offset, uint64_t size);
