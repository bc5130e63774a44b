/*
 * Takes a function's symbol apart. Compilers and optimisers add suffixes to the name that the
 * source gave it, as in parse.lto_priv.0.isra.0.cold, and heattop adds a tail such as @plt.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A name with several suffixes is of the kind that comes last here. */
enum symbol_part {
	PART_WHOLE,
	PART_CLONE,    /* a copy, which may have replaced the original */
	PART_FRAGMENT, /* cold code and the like, which never exists without its function */
};

struct symbol_name {
	size_t stem;      /* the length of what comes before the suffixes */
	const char *tail; /* what follows them */
	uint64_t tag;     /* a hash of the suffixes that make a static name unique, or 0 */
	enum symbol_part part;
	bool is_outlined; /* it is in the rest of a function, which its beginning calls */
};

struct symbol_name symbol_name_parse(const char *name);

/* The same for a name whose dots are the source's own, as in Go's main.resume. */
struct symbol_name symbol_name_whole(const char *name);

/* Whether it is a C++ or Rust name. */
static inline bool symbol_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Of a mangled name. */
bool symbol_is_rust(const char *name);

/* False if the mangling shows that the name means one function in the whole program. */
bool symbol_may_be_static(const char *name);

/*
 * Most names are only a list of identifiers. For those, this gives a hash that is equal if they
 * demangle alike, in a fraction of the time. It returns 0 for any other.
 */
uint64_t symbol_hash_simple_name(const char *name, size_t stem);
