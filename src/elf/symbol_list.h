/* An ELF symbol table with its strings, valid until the file is closed. */
#pragma once

#include "elf/elf_file.h"

struct symbol_list {
	Elf_Data *symbols;
	Elf_Data *versions; /* may be NULL */
	struct cursor strings;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM; the latter is found without section headers too. */
bool symbol_list_open(struct symbol_list *list, const struct elf_file *file, uint32_t type);

/* Returns the symbol's name, or NULL past the end. */
const char *symbol_list_get(const struct symbol_list *list, int index, GElf_Sym *symbol);
