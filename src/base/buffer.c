#include "base/buffer.h"

#include "base/number.h"
#include "base/vec.h"

#include <stdarg.h>

static char *extend(struct buffer *buffer, size_t length)
{
	buffer->length += length;
	buffer->bytes = vec_grown(buffer->bytes, &buffer->capacity, buffer->length + 1, 1);
	buffer->bytes[buffer->length] = '\0';
	return buffer->bytes + buffer->length - length;
}

void buffer_append(struct buffer *buffer, const char *bytes, size_t length)
{
	memcpy(extend(buffer, length), bytes, length);
}

void buffer_add(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_add_uleb128(struct buffer *buffer, uint64_t value)
{
	char *byte = extend(buffer, highest_bit(value) / 7 + 1);

	do
		*byte++ = (char)((value & 0x7f) | (value > 0x7f) << 7);
	while (value >>= 7);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	char usual[128];

	va_start(arguments, format);
	int length = vsnprintf(usual, sizeof usual, format, arguments);
	va_end(arguments);
	if (length <= 0)
		return;
	if ((size_t)length < sizeof usual) {
		buffer_append(buffer, usual, (size_t)length);
		return;
	}
	va_start(arguments, format);
	vsnprintf(extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
	va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	if (length < buffer->length) {
		buffer->length = length;
		buffer->bytes[length] = '\0';
	}
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->bytes ? buffer->bytes : xstrdup("");

	*buffer = (struct buffer){ 0 };
	return text;
}
