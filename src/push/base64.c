#include "push/base64.h"

#include "base/number.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, const struct buffer *bytes)
{
	for (size_t at = 0; at < bytes->length; at += 3) {
		size_t count = MIN(bytes->length - at, 3);
		char group[] = "====";
		uint32_t bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)(uint8_t)bytes->bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= count; i++)
			group[i] = alphabet[bits >> (18 - 6 * i) & 63];
		buffer_append(out, group, 4);
	}
}

void base64_decode(struct buffer *out, const char *text)
{
	uint32_t bits = 0, count = 0;

	for (const char *digit; *text && (digit = strchr(alphabet, *text)); text++) {
		bits = bits << 6 | (uint32_t)(digit - alphabet);
		count += 6;
		if (count >= 8) {
			count -= 8;
			buffer_append(out, &(char){ (char)(bits >> count) }, 1);
		}
	}
}
