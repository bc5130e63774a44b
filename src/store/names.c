#include "store/names.h"

#include "base/number.h"

enum {
	DEEPEST_ENTRY = 4, /* a site, its function, that one's module, and a text */
	MAX_BYTES = 1 << 30,
};

void names_deinit(struct names *names)
{
	buffer_deinit(&names->bytes);
	vec_free(&names->starts);
	hash_index_deinit(&names->index);
}

size_t names_bytes(const struct names *names)
{
	return names->bytes.length + names->starts.count * sizeof(uint32_t) +
	       (size_t)names->index.count * 2 * sizeof(struct hash_slot);
}

static struct cursor body_at(const struct names *names, uint32_t id)
{
	uint32_t start = id < names->starts.count ? names->starts.items[id] : 0;

	if (!start)
		return (struct cursor){ 0 };
	struct cursor in =
		cursor_from(cursor_over(names->bytes.bytes, names->bytes.length), start - 1);
	size_t length = take_number(&in);

	return cursor_over(in.at, length);
}

static void set_body(struct names *names, uint32_t id, const void *body, size_t length)
{
	vec_extend(&names->starts, (size_t)id + 1);
	names->starts.items[id] = (uint32_t)names->bytes.length + 1;
	put_number(&names->bytes, length);
	buffer_append(&names->bytes, body, length);
}

static uint32_t add(struct names *names, const id_vec *references, const void *own, size_t size)
{
	auto_buffer struct buffer body = { 0 };
	uint32_t id;

	put_number(&body, references->count);
	vec_foreach(reference, references)
		put_number(&body, *reference);
	buffer_append(&body, own, size);
	struct hash_probe probe = { .hash = (uint32_t)hash_bytes(body.bytes, body.length) };

	while ((id = hash_index_next(&names->index, &probe))) {
		struct cursor known = body_at(names, id);

		if (known.at && known.left == body.length &&
		    memcmp(known.at, body.bytes, body.length) == 0)
			return id;
	}
	id = names_limit(names);
	if (id >= MAX_NAMES || names->bytes.length >= MAX_BYTES)
		return 0;
	set_body(names, id, body.bytes, body.length);
	hash_index_add(&names->index, probe.hash, id);
	return id;
}

uint32_t names_add(struct names *names, const id_vec *references, const struct buffer *own)
{
	return add(names, references, buffer_text(own), own->length);
}

uint32_t names_add_text(struct names *names, const char *text)
{
	return text ? add(names, &(id_vec){ 0 }, text, strlen(text) + 1) : 0;
}

struct name_entry names_at(const struct names *names, uint32_t id)
{
	struct cursor in = body_at(names, id);
	size_t count = take_count(&in);
	struct cursor references = in;

	for (size_t i = 0; i < count; i++)
		take_below(&in, id);
	return in.failed ? (struct name_entry){ 0 } : (struct name_entry){ count, references, in };
}

uint32_t name_entry_next(struct name_entry *entry)
{
	if (!entry->count)
		return 0;
	entry->count--;
	return (uint32_t)take_number(&entry->references);
}

size_t names_referred_bytes(const struct names *names, uint32_t id)
{
	size_t bytes = 0;

	for (struct name_entry entry = names_at(names, id); entry.count;)
		bytes += 1 + body_at(names, name_entry_next(&entry)).left;
	return bytes;
}

const char *names_text(const struct names *names, uint32_t id)
{
	struct cursor own = names_at(names, id).own;
	const char *text = cursor_string(&own);

	return own.failed ? NULL : text;
}

static void id_vec_free(id_vec *ids)
{
	vec_free(ids);
}

/* Marks an entry that cannot be copied, so that it is tried only once. */
#define NO_COPY UINT32_MAX

static uint32_t copy(struct names *to, const struct names *from, uint32_t id, uint32_t *copies,
		     unsigned depth)
{
	if (copies[id])
		return copies[id];
	CLEANUP(id_vec_free) id_vec references = { 0 };
	struct name_entry entry = names_at(from, id);

	if (!entry.own.at || depth > DEEPEST_ENTRY)
		return NO_COPY;
	while (entry.count) {
		uint32_t reference = name_entry_next(&entry);

		vec_push(&references, reference ? copy(to, from, reference, copies, depth + 1) : 0);
		if (vec_last(&references) == NO_COPY)
			return copies[id] = NO_COPY;
	}
	uint32_t added = add(to, &references, entry.own.at, entry.own.left);

	return copies[id] = added ? added : NO_COPY;
}

uint32_t names_copy(struct names *to, const struct names *from, uint32_t id, id_vec *copies)
{
	vec_extend(copies, names_limit(from));
	uint32_t copied = id < names_limit(from) ? copy(to, from, id, copies->items, 1) : NO_COPY;

	return copied == NO_COPY ? 0 : copied;
}

void names_encode(const struct names *names, uint32_t first, struct buffer *out)
{
	first = MAX(first, 1);
	if (first >= names_limit(names))
		return;
	size_t start = names->starts.items[first] - 1;

	put_number(out, first);
	buffer_append(out, names->bytes.bytes + start, names->bytes.length - start);
}

bool names_decode(struct names *names, const struct buffer *encoded)
{
	struct cursor in = cursor_over(encoded->bytes, encoded->length);

	if (!in.left)
		return true;
	for (uint64_t id = take_number(&in); in.left; id++) {
		size_t length = take_number(&in);
		const void *body = cursor_take(&in, length);

		if (!body || !id || id >= MAX_NAMES || names->bytes.length >= MAX_BYTES)
			return false;
		if (id >= names->starts.count || !names->starts.items[id])
			set_body(names, (uint32_t)id, body, length);
	}
	return !in.failed;
}
