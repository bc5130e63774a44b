/* What heattop and its BPF program hand each other. It is compiled for both. */
#pragma once

#include "record/relay.h"

#include <stdbool.h>
#include <stddef.h>

/* A fork keeps these and an exec changes them, so a forked worker is known from its start. */
struct program_key {
	uint64_t code_start, code_end, stack_start;
};

enum {
	SETTINGS_WORDS = 32
};

/* How the frames of one running interpreter are read. */
struct walk_settings {
	uint64_t language;            /* an enum code_language */
	uint64_t own[SETTINGS_WORDS]; /* for that language's walker */
};

enum walked_flags {
	WALKED_ENDS_RUN = 1,  /* the interpreter's loop was called for this frame */
	WALKED_IN_C = 2,      /* the function is written in C */
	WALKED_UNREADABLE = 4 /* `function` is an address that could not be read, or 0 */
};

/* A frame of a script. A run is all the frames that one call of the interpreter's loop executes. */
struct walked_frame {
	uint64_t function; /* the id of its description */
	/*
	 * At the end of a run, a place in the loop's frame on the native stack; for a function in
	 * C, its code. It is 0 if unknown.
	 */
	uint64_t address;
	uint32_t position; /* of its instruction, in the function's own terms; or NO_POSITION */
	uint32_t flags;
};

#define NO_POSITION UINT32_MAX

enum walk_end {
	WALK_WHOLE,
	WALK_TOO_DEEP,
	WALK_CUT,    /* the outermost frame has a caller that it does not lead to */
	WALK_BROKEN, /* the interpreter was in the middle of changing its frames, so none is given
		      */
};

enum {
	MOST_WALKED_FRAMES = 1024
};

/* Only `count` of its frames are sent, the innermost first. */
struct walked_stack {
	uint32_t count;
	uint16_t end, language;
	uint64_t base; /* of the script's stack, if that may lie in the outermost native frame; or 0
			*/
	struct walked_frame frames[MOST_WALKED_FRAMES];
};

struct walked_sample {
	struct relay_header header;
	struct walked_stack stack;
};

enum description_part {
	PART_NAME,
	PART_FILE,
	PART_CLASS,
	PART_LABEL,
	PART_LINES,
	PART_LINE_INDEX,
	PARTS
};

enum {
	LONGEST_TEXT = 1024,
	LONGEST_TABLE = 16 * 1024,
	DESCRIPTION_BYTES = 4 * LONGEST_TEXT + 2 * LONGEST_TABLE + LONGEST_TEXT,
};

/*
 * A function's names and its table of lines, as they were in the process while the function was on
 * a sampled stack. Only `size` of its bytes are sent.
 */
struct description {
	uint64_t id;
	uint32_t first_line;
	uint16_t flags; /* the language's own */
	uint16_t size;
	uint64_t language;
	struct {
		uint16_t start, size;
		uint32_t width; /* of a character, in bytes */
	} parts[PARTS];
	union {
		uint8_t bytes[DESCRIPTION_BYTES];
		uint64_t words[DESCRIPTION_BYTES / 8];
	};
};

/* The program remembers what it has described in a table of ids, two for each hash. */
enum {
	DESCRIBED_PAIRS = 32 * 1024
};

struct described_table {
	uint64_t ids[DESCRIBED_PAIRS][2];
};
