/* The functions of an ELF file, by ELF address. */
#pragma once

#include "elf/elf_file.h"
#include "elf/identities.h"

enum symbol_source {
	SYMBOLS_NONE,
	SYMBOLS_DYNAMIC,
	SYMBOLS_MINI_DEBUG,
	SYMBOLS_FULL,
	SYMBOLS_DEBUG_FILE,
};

struct elf_symbols {
	struct symtab named;
	struct symtab guessed; /* PLT stubs, and functions that only the unwind table knows */
	struct identities identities; /* of the named ones */
	enum symbol_source source;
};

/* `debug` is the file's debug file, or NULL. */
void elf_symbols_read(struct elf_symbols *symbols, const struct elf_file *file,
		      const struct elf_file *debug);

/* The same file's data objects. */
void elf_variables_read(struct symtab *table, const struct elf_file *file,
			const struct elf_file *debug);

/* Gives a nameless function the name of a symbol that only jumps to it, as the vDSO's do. */
void elf_symbols_follow_jumps(struct elf_symbols *symbols, const struct elf_file *file);

/* The function that holds the address, or NULL. Its name is "" if only its extent is known. */
const struct symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address,
				      const char **name);
/*
 * Which of these names the file exports or, if none, defines, as a bit for each. The list ends with
 * NULL.
 */
uint32_t elf_symbols_defined(const struct elf_file *file, const char *const *names);
/* The same for only those that it exports, which is quick. */
uint32_t elf_symbols_exported(const struct elf_file *file, const char *const *names);

/* Adds the symbols of any type whose names start with one of these, which end with NULL. */
void elf_symbols_list(const struct elf_file *file, const char *const *prefixes,
		      struct symtab *table);

static inline size_t elf_symbols_bytes(const struct elf_symbols *symbols)
{
	return symtab_bytes(&symbols->named) + symtab_bytes(&symbols->guessed) +
	       identities_bytes(&symbols->identities);
}

void elf_symbols_deinit(struct elf_symbols *symbols);
