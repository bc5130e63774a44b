/* The names of functions and source files, as DWARF's entries give them. */
#pragma once

#include "debuginfo/dwarf_parents.h"
#include "debuginfo/source_position.h"

/* Joins a unit's directory and one of its files. The caller frees the result. NULL for NULL. */
char *dwarf_source_path(Dwarf_Die *unit, const char *file);

/* `die` is a DW_TAG_inlined_subroutine of that unit. */
struct inlined_call dwarf_describe_call(struct dwarf_parents *parents, Dwarf_Die *unit,
					Dwarf_Die *die);

/* The signature, or else the name, of the function that a call site calls; or NULL. Free it. */
char *dwarf_callee(struct dwarf_parents *parents, Dwarf_Die *call_site);
