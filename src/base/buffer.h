/* A string that grows. All zeros is an empty one. */
#pragma once

#include "base/mem.h"

#include <stdint.h>

struct buffer {
	char *bytes; /* NULL, or terminated */
	size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
/* As cursor_uleb128() reads it. */
void buffer_add_uleb128(struct buffer *buffer, uint64_t value);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_deinit(struct buffer *buffer);

/* Empties the buffer and gives its text to the caller. */
char *buffer_take(struct buffer *buffer);

static inline const char *buffer_text(const struct buffer *buffer)
{
	return buffer->bytes ? buffer->bytes : "";
}

#define auto_buffer CLEANUP(buffer_deinit)
