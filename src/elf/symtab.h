/* A table of named address ranges, for looking up an address. All zeros is an empty one. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <stdint.h>

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t name : 30; /* an offset in the table's names */
	uint32_t standing : 2;
};

/* Ranks the names of one address, so that the best known is shown. */
enum symbol_standing {
	STANDING_OBSOLETE, /* an old version, or a bare label */
	STANDING_LOCAL,
	STANDING_EXPORTED,
};

struct symtab {
	VEC(struct symbol) symbols;
	struct buffer names;
};

/* Takes `length` bytes of the name. Past 512 MiB of names, it drops them and fails. */
bool symtab_add(struct symtab *table, uint64_t start, uint64_t size, const char *name,
		size_t length, enum symbol_standing standing);

/* Sorts the table for searching, and keeps the best-known name for each address. */
void symtab_finish(struct symtab *table);

/* The innermost symbol that holds the address, or NULL. */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);

/* The lowest start above `address`, or UINT64_MAX. */
uint64_t symtab_next_start(const struct symtab *table, uint64_t address);

static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return table->names.bytes + symbol->name;
}

static inline size_t symtab_bytes(const struct symtab *table)
{
	return table->symbols.capacity * sizeof(struct symbol) + table->names.capacity;
}

void symtab_deinit(struct symtab *table);
