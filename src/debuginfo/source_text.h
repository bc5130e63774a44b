/* A source file's lines, whatever their encoding and endings. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <stdint.h>

#define MAX_SOURCE_SIZE (64 * MIB)

/* All zeros is an empty one. */
struct source_text {
	char *bytes;
	VEC(uint32_t) line_starts;
};

/* Returns an errno. */
int source_text_read(struct source_text *text, int fd);
void source_text_deinit(struct source_text *text);

/* All of it, with a line feed after each line. Free it. */
char *source_text_join(const struct source_text *text);

/* Appends a line, counted from 1, in UTF-8 and without tabs. False if there is no such line. */
bool source_text_line(const struct source_text *text, int number, struct buffer *out);
