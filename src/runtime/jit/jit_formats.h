/*
 * The two files in which JITs announce their code. Each parser reads the whole entries in a piece
 * of one, and returns how many bytes it is done with, so that a half-written entry is read again.
 */
#pragma once

#include "runtime/jit/jit_code.h"
#include "runtime/jit/map_writers.h"

/* The lines of a perf map that another program may have written. All zeros is none. */
struct jit_doubt {
	uint64_t before;             /* those that end before this offset */
	struct address_range except; /* but not those of these addresses */
};

struct jit_piece {
	char *bytes; /* a parser may change them */
	size_t size;
	uint64_t offset;        /* in the file */
	uint64_t after, by;     /* when it was written */
	uint64_t end_after;     /* a closer bound for its last byte, or 0 */
	struct jit_doubt doubt; /* such lines are passed over */
	bool only_fills_gaps;   /* so are a jitdump file's functions where one is known already */
};

/* perf-PID.map: lines of "START SIZE name". */
size_t jit_parse_map(struct jit_code *code, const struct jit_piece *piece);

/* jit-PID.dump. It may be done with more bytes than the piece has, to skip a function's code. */
size_t jit_parse_dump(struct jit_code *code, const struct jit_piece *piece);
