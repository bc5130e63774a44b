/* The names of functions and source files, as DWARF's entries give them. */
#pragma once

#include "debuginfo/source_position.h"

#include <elfutils/libdw.h>

/* Joins a unit's directory and one of its files. The caller frees the result. NULL for NULL. */
char *dwarf_source_path(Dwarf_Die *unit, const char *file);

/* `die` is a DW_TAG_inlined_subroutine of that unit. */
struct inlined_call dwarf_describe_call(Dwarf_Die *unit, Dwarf_Die *die);
