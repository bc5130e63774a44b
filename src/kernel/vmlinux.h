/* Finds the kernel's ELF file, vmlinux, and relates its addresses to the running kernel's. */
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
 * Finds the vmlinux with that build id. The anchor's address must be known. `symbols`, unless it is
 * NULL, gets the functions at the kernel's addresses.
 */
struct vmlinux vmlinux_find(const struct symbol_options *options, const char *release,
			    const struct build_id *id, const struct anchor *anchor,
			    struct symtab *symbols);
