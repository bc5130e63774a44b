/* Decoders of V8's tables of source positions, and of where baseline code has each bytecode. */
#pragma once

#include "base/cursor.h"
#include "runtime/v8/layout.h"

enum {
	V8_NOT_INLINED = -1
};

struct v8_position {
	int32_t character; /* in the script of the innermost function; negative if unknown */
	int32_t inlining;  /* the index of the inlined call that it is in, or V8_NOT_INLINED */
};

struct v8_position v8_position_unpack(uint64_t bits);

/* From that offset in the code or bytecode on, up to the next entry's, this position holds. */
struct v8_position_reader {
	struct cursor in;
	int64_t offset;
	struct v8_position position;
	uint64_t bits;
};

static inline struct v8_position_reader v8_positions_in(struct cursor table)
{
	return (struct v8_position_reader){ table, .offset = -1 };
}

bool v8_next_position(struct v8_position_reader *reader);

/* The machine code of the bytecode at `offset` starts at `pc`. */
struct v8_baseline_reader {
	struct cursor table, bytecode;
	uint64_t pc, offset;
	uint32_t size; /* of that bytecode */
};

bool v8_next_bytecode(struct v8_baseline_reader *reader, const struct v8_layout *layout);
