/* A function's instructions, jumps and loops: the part of a listing that never changes. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "dso/dso.h"

#define MAX_ANNOTATED (MIB)

struct disassembled {
	uint64_t distance; /* from the function's start */
	uint64_t target;
	const char *text, *bytes;
	uint32_t jumps_to; /* the index of an instruction, plus one; 0 for one outside */
	uint8_t flow, loops;
	bool is_target;
};

/* What tells one function from all others. */
struct function_extent {
	uint64_t dso, start, size;
	uint64_t name; /* a hash, as a JIT puts one function where another was */
};

struct disassembly {
	struct function_extent extent;
	enum syntax syntax;
	VEC(struct disassembled) instructions;
	struct arena strings;
	bool used; /* for its cache */
};

/* Why a function of that DSO and size cannot be disassembled, for people; or NULL. Free it. */
char *disassembly_refusal(const struct dso *dso, uint64_t size);

/* `bytes` are the whole function's. */
struct disassembly *disassembly_create(const struct dso *dso, struct function_extent extent,
				       const uint8_t *bytes, enum syntax syntax);
void disassembly_destroy(struct disassembly *code);

/* The index of the instruction that holds a distance. */
size_t disassembly_find(const struct disassembly *code, uint64_t distance);
