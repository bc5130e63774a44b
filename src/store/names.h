/*
 * A table of names: small entries that refer to earlier ones by id, and that exist only once.
 * sites.h says what they mean. An entry is its length, the ids that it refers to, and its own
 * bytes, so it can be copied to another table by someone who does not know its kind.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "store/coding.h"

enum {
	MAX_NAMES = 1 << 24
};

/* All zeros is an empty one. Id 0 is no entry. */
struct names {
	struct buffer bytes;
	VEC(uint32_t) starts;    /* by id: the offset plus one; 0 if the entry is missing */
	struct hash_index index; /* of those that were added, rather than decoded */
};

typedef VEC(uint32_t) id_vec;

void names_deinit(struct names *names);
size_t names_bytes(const struct names *names);

/* Every id is below this. */
static inline uint32_t names_limit(const struct names *names)
{
	return names->starts.count ? (uint32_t)names->starts.count : 1;
}

uint32_t names_add(struct names *names, const id_vec *references, const struct buffer *own);

/* NULL gives the id 0. */
uint32_t names_add_text(struct names *names, const char *text);

/* It is valid until the table grows. Both cursors are empty if the entry is missing. */
struct name_entry {
	size_t count;
	struct cursor references, own;
};

struct name_entry names_at(const struct names *names, uint32_t id);

/* Takes the entry's next reference; 0 after the last. */
uint32_t name_entry_next(struct name_entry *entry);

/* The bytes of the entries that it refers to, each as often as it does. */
size_t names_referred_bytes(const struct names *names, uint32_t id);

/* NULL if the entry is missing. */
const char *names_text(const struct names *names, uint32_t id);

/*
 * Adds an entry of another table, with all that it refers to. `copies` maps the ids that were
 * copied before. Returns 0 if any of it is missing.
 */
uint32_t names_copy(struct names *to, const struct names *from, uint32_t id, id_vec *copies);

/* Appends the entries from that id on, of a table that has only had entries added. */
void names_encode(const struct names *names, uint32_t first, struct buffer *out);

/* Takes in what names_encode() wrote, in any order. Entries that it has already stay. */
bool names_decode(struct names *names, const struct buffer *encoded);
