/*
 * Which function of the source a symbol stands for, where its name alone would mislead:
 *
 * - A cold part or a compiler's clone has a symbol of its own, but is its function.
 * - Overloads, Rust's instances and closures, and statics of several files have one name.
 * - Code that the linker has folded is that of several functions.
 *
 * All of it follows from the whole table, so a function has the same name whatever was sampled.
 */
#pragma once

#include "base/arena.h"
#include "elf/symtab.h"

struct function_identity {
	uint64_t start;   /* of the symbol */
	const char *name; /* of the function, mangled; NULL if it is the symbol's own */
	const char *unit; /* the source file, if that tells it from a namesake; else NULL */
	uint32_t number;  /* from 1, if it takes that as well; else 0 */
	bool is_overloaded;
	bool is_outlined; /* the symbol is the rest of a function, which its beginning calls */
};

/* Those of one symbol. Most symbols have none, and folded code has several. */
struct identity_list {
	const struct function_identity *items;
	size_t count;
};

/* All zeros is an empty one. */
struct identities {
	VEC(struct function_identity) all; /* by their starts */
	struct arena strings;
};

/* A symbol as the file has it. A table keeps only one for each address. */
struct raw_symbol {
	struct symbol symbol;
	uint32_t unit; /* an offset in `units`; 0 if it is global or its file is unknown */
	bool is_global, is_weak;
};

struct raw_symbols {
	VEC(struct raw_symbol) all;
	struct buffer units; /* the names of source files, after an empty one */
	bool linker_can_fold;
};

void raw_symbols_deinit(struct raw_symbols *raw);

/* The table is finished, and was made from those symbols. */
void identities_find(struct identities *identities, const struct symtab *table,
		     const struct raw_symbols *raw);

/* The same for a table of which nothing else is known, such as the kernel's. */
void identities_find_by_name(struct identities *identities, const struct symtab *table);

struct identity_list identities_at(const struct identities *identities, uint64_t start);

/* Adds copies, which must start after all that it has. */
void identities_append(struct identities *identities, struct identity_list list);

size_t identities_bytes(const struct identities *identities);
void identities_deinit(struct identities *identities);
