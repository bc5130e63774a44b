/* The kernel as an ELF file: its build's vmlinux. */
#pragma once

#include "debuginfo/symbol_options.h"
#include "elf/elf_symbols.h"
#include "kernel/kallsyms.h"
#include "os/host.h"

struct vmlinux {
	char *path;    /* NULL if none was found */
	bool refused;  /* the one that the options name is of another build */
	uint64_t bias; /* from its addresses to the kernel's */
	struct elf_layout layout;
	bool has_dwarf;
};

/*
 * Finds the one with that build id, which needs the anchor's address. `symbols`, unless it is
 * NULL, gets the functions at the kernel's addresses.
 */
struct vmlinux vmlinux_find(const struct symbol_options *options, const char *release,
			    const struct build_id *id, const struct anchor *anchor,
			    struct symtab *symbols);
