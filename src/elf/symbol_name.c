#include "elf/symbol_name.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

enum {
	RUST_HASH_LENGTH = 17 /* an h and 16 digits */
};

static const struct suffix {
	const char *pattern;
	enum symbol_part part; /* PART_WHOLE for a tag */
	bool needs_number; /* without one, it is a method of a language that writes Type.clone */
	bool is_outlined;
} suffixes[] = {
	{ "cold", PART_FRAGMENT },
	{ "isra", PART_CLONE },
	{ "constprop", PART_CLONE },
	{ "part", PART_CLONE, .needs_number = true, .is_outlined = true },
	{ "localalias", PART_CLONE },
	{ "clone", PART_CLONE, .needs_number = true },
	{ "specialized", PART_CLONE, .needs_number = true },
	{ "argprom", PART_CLONE },
	{ "argelim", PART_CLONE },
	/* Link-time optimisation, and clang's -funique-internal-linkage-names. */
	{ "lto_priv", PART_WHOLE },
	{ "llvm", PART_WHOLE, .needs_number = true },
	{ "__uniq", PART_WHOLE },
	/* BOLT and Propeller. */
	{ "warm", PART_FRAGMENT },
	{ "org", PART_FRAGMENT },
	{ "__part", PART_FRAGMENT },
	{ "eh", PART_FRAGMENT },
	/* A coroutine's body. */
	{ "actor", PART_FRAGMENT },
	{ "resume", PART_FRAGMENT },
	/* The versions of a function for several CPUs. */
	{ "default", PART_FRAGMENT },
	{ "arch_*", PART_FRAGMENT },
	{ "avx*", PART_FRAGMENT },
	{ "sse[2-4]*", PART_FRAGMENT },
	{ "ssse3", PART_FRAGMENT },
	{ "bmi*", PART_FRAGMENT },
	{ "fma", PART_FRAGMENT },
	{ "popcnt", PART_FRAGMENT },
	{ "_M[a-z]*", PART_FRAGMENT },
};

/* The last suffix is a dot and a word, then any dots and numbers. Returns where it starts. */
static const struct suffix *last_suffix(const char *name, size_t length, size_t *start)
{
	const char *end = name + length, *dot;
	char word[32] = "";

	while ((dot = memrchr(name, '.', (size_t)(end - name))) && isdigit((unsigned char)dot[1]))
		end = dot;
	if (!dot || dot == name || (size_t)(end - dot) > sizeof word)
		return NULL;
	memcpy(word, dot + 1, (size_t)(end - dot - 1));
	*start = (size_t)(dot - name);
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (*word == *suffixes[i].pattern && fnmatch(suffixes[i].pattern, word, 0) == 0)
			return suffixes[i].needs_number && end == name + length ? NULL
										: &suffixes[i];
	return NULL;
}

struct symbol_name symbol_name_whole(const char *name)
{
	size_t length = strcspn(name, "@\t");

	return (struct symbol_name){ length, name + length };
}

struct symbol_name symbol_name_parse(const char *name)
{
	struct symbol_name parsed = symbol_name_whole(name);
	size_t start;

	for (const struct suffix *suffix; (suffix = last_suffix(name, parsed.stem, &start));
	     parsed.stem = start) {
		if (suffix->part == PART_WHOLE)
			parsed.tag =
				hash_mix(parsed.tag, hash_bytes(name + start, parsed.stem - start));
		parsed.part = MAX(parsed.part, suffix->part);
		parsed.is_outlined |= suffix->is_outlined;
	}
	return parsed;
}

/* Rust's older names look like C++ ones that end with a hash. */
bool symbol_is_rust(const char *name)
{
	for (const char *hash = name; (hash = strstr(hash, "17h")); hash++)
		if (strspn(hash + 3, "0123456789abcdef") == RUST_HASH_LENGTH - 1 &&
		    hash[2 + RUST_HASH_LENGTH] == 'E')
			return true;
	return name[1] == 'R';
}

/* Takes a length and that many letters. The L before a static's name means nothing here. */
static bool take_identifier(const char **at, const char *end, const char **text, size_t *length)
{
	const char *next = *at + (*at < end && **at == 'L');

	for (*length = 0; next < end && isdigit((unsigned char)*next) && *length < INT16_MAX;
	     next++)
		*length = *length * 10 + (size_t)(*next - '0');
	if (!*length || *length > (size_t)(end - next))
		return false;
	*text = next;
	*at = next + *length;
	return true;
}

static const char *skip_qualifiers(const char *nested_name)
{
	return nested_name + 1 + strspn(nested_name + 1, "rVKRO");
}

/* Whether the name that starts here has an L before one of its identifiers. */
static bool names_a_static(const char *at, const char *end)
{
	const char *text;
	size_t length;

	if (*at == 'N')
		at = skip_qualifiers(at);
	if (text_after(at, "St"))
		at += 2;
	while (*at != 'L')
		if (!take_identifier(&at, end, &text, &length))
			return false;
	return isdigit((unsigned char)at[1]);
}

bool symbol_may_be_static(const char *name)
{
	if (!symbol_is_mangled(name))
		return true;
	/* An anonymous namespace, or one of clang's unnamed types. */
	bool has_mark = strstr(name, "_GLOBAL__N") || strstr(name, "$_");
	const char *end = name + strlen(name);

	/* A Z starts the symbol's own name, and that of each function that has a local type in it.
	 */
	for (const char *at = name; !has_mark && (at = strchr(at + 1, 'Z'));)
		has_mark = names_a_static(at + 1, end);
	return has_mark && !symbol_is_rust(name);
}

uint64_t symbol_hash_simple_name(const char *name, size_t stem)
{
	const char *end = name + stem, *at = name + 2, *text;
	uint64_t hash = 0;
	size_t length;

	if (!symbol_is_mangled(name))
		return hash_mix(hash, hash_bytes(name, stem));
	if (name[1] != 'Z')
		return 0;
	/* Template arguments or an ABI tag may follow a name that has no scope. */
	if (*at != 'N')
		return take_identifier(&at, end, &text, &length) && *at != 'I' && *at != 'B'
			       ? hash_mix(hash, hash_bytes(text, length))
			       : 0;
	at = skip_qualifiers(at);
	while (take_identifier(&at, end, &text, &length))
		if (length != RUST_HASH_LENGTH || *text != 'h' || at + 1 != end)
			hash = hash_mix(hash, hash_bytes(text, length));
	/* A constructor or a destructor, of any variant. */
	if ((*at == 'C' || *at == 'D') && isdigit((unsigned char)at[1]) && at[2] == 'E')
		return hash_mix(hash, (uint64_t)*at);
	return *at == 'E' ? hash : 0;
}
