#include "push/base64.h"

#include <resolv.h>
#include <string.h>

void base64_encode(struct buffer *out, const struct buffer *bytes)
{
	size_t size = (bytes->length + 2) / 3 * 4 + 1;
	auto_free char *text = xmalloc(size);

	b64_ntop((const unsigned char *)buffer_text(bytes), bytes->length, text, size);
	buffer_add(out, text);
}

void base64_decode(struct buffer *out, const char *text)
{
	size_t size = strlen(text);
	auto_free unsigned char *bytes = xmalloc(size + 1);
	int length = b64_pton(text, bytes, size + 1);

	if (length > 0)
		buffer_append(out, (const char *)bytes, (size_t)length);
}
