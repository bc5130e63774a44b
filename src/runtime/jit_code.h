/* All the functions that a JIT has announced, including those whose address it has since reused. */
#pragma once

#include "base/strpool.h"
#include "base/u64map.h"

#define MAX_JIT_FUNCTION (256 * MIB)

struct jit_function {
	uint64_t start;
	uint32_t size, name;
	/* It was announced after the one time and no later than the other. */
	uint64_t after, by;
	uint64_t dumped_at; /* where its code is in the jitdump file, or 0 */
};

struct jit_link {
	uint32_t function, older;
};

/* All zeros is an empty one. Functions are numbered from 1. */
struct jit_code {
	VEC(struct jit_function) functions;
	VEC(struct jit_link) links;
	struct u64map newest_link; /* by block of addresses */
	struct strpool names;
};

#define JIT_AMBIGUOUS UINT32_MAX

/* Returns false once the table is full. */
bool jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t after, uint64_t by);

/*
 * The function that was at the address at that time, or else the first one announced there later.
 * 0 if there is none; JIT_AMBIGUOUS if the address changed hands at about that time.
 */
uint32_t jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time);

static inline const struct jit_function *jit_code_function(const struct jit_code *code,
							   uint32_t number)
{
	return &code->functions.items[number - 1];
}

void jit_code_deinit(struct jit_code *code);
