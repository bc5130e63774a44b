/* The walker of Ruby's frames (interpreter/script_walk.h). */
#pragma once

#include "runtime/ruby/objects.h"

/* The form of the index to a table of lines (lines.c). */
enum {
	RUBY_INDEX_WORDS = 6,
	RUBY_COUNTS_IN_WORD = 9,
	RUBY_INDEX_BLOCK = 80, /* bytes */
	RUBY_POSITIONS_IN_BLOCK = 512,
};

/* A frame's position is the index of the word before its program counter. */
WALK_ENTRY int ruby_walk(struct script_walk *walk);
