#include "push/base64.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* The C library has no base64, except in glibc's libresolv. */
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, const struct buffer *bytes)
{
	for (size_t at = 0; at < bytes->length; at += 3) {
		size_t count = MIN(bytes->length - at, 3);
		uint32_t bits = 0;
		char group[] = "====";

		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)(uint8_t)bytes->bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= count; i++)
			group[i] = digits[bits >> (18 - 6 * i) & 63];
		buffer_append(out, group, 4);
	}
}

void base64_decode(struct buffer *out, const char *text)
{
	size_t length = strspn(text, digits);
	uint32_t bits = 0;
	int held = 0;

	if (text[length + strspn(text + length, "= \t")])
		return;
	for (size_t i = 0; i < length; i++) {
		bits = bits << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
		held += 6;
		if (held >= 8) {
			held -= 8;
			buffer_append(out, &(char){ (char)(bits >> held) }, 1);
		}
	}
}
