#include "push/request.h"

#include "base/hash.h"
#include "push/base64.h"

#include <inttypes.h>

/* A label's value is printable UTF-8, so only these two need an escape. */
static void add_string(struct buffer *out, const char *text)
{
	buffer_add(out, "\"");
	for (; *text; text++)
		buffer_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	buffer_add(out, "\"");
}

/* As a UUID of version 8, whose other bits are for its maker to choose. */
static void add_id(struct buffer *out, uint64_t high, uint64_t low)
{
	buffer_printf(out, "%08" PRIx64 "-%04" PRIx64 "-8%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
		      high >> 32, high >> 16 & 0xffff, high & 0xfff, 0x8000 | low >> 50,
		      low & ((UINT64_C(1) << 48) - 1));
}

void request_write(struct buffer *out, const struct push_profile *profile, const label_vec *users)
{
	auto_labels label_vec labels = { 0 };
	uint64_t hash = profile->time;

	labels_of_profile(&labels, users, profile->kind, profile->service);
	buffer_add(out, "{\"series\":[{\"labels\":[");
	vec_foreach(label, &labels) {
		buffer_printf(out,
			      "%s{\"name\":\"%s\",\"value\":", label == labels.items ? "" : ",",
			      label->name);
		add_string(out, label->value);
		buffer_add(out, "}");
		hash = hash_mix(hash_mix(hash, hash_string(label->name)),
				hash_string(label->value));
	}
	buffer_add(out, "],\"samples\":[{\"ID\":\"");
	add_id(out, hash, hash_bytes(profile->gzip.bytes, profile->gzip.length));
	buffer_add(out, "\",\"rawProfile\":\"");
	base64_encode(out, &profile->gzip);
	buffer_add(out, "\"}]}]}");
}
