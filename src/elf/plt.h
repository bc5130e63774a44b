/* Names the stubs of the procedure linkage table (PLT), which have no symbols of their own. */
#pragma once

#include "elf/elf_file.h"
#include "elf/symtab.h"

#define PLT_SUFFIX "@plt"

/*
 * Follows each stub to its GOT slot and the slot to its relocation, which is right in any linker's
 * layout. An ifunc's stub takes the name that its resolver has in `functions`.
 */
void plt_add_stubs(const struct elf_file *file, const struct symtab *functions,
		   struct symtab *stubs);
