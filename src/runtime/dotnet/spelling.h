/*
 * Spells methods as .NET's perf map does, so that the precompiled code of a method and the JIT's
 * are one function:
 *
 *	instance void [System.Collections]
 *System.Collections.Generic.Stack`1[System.Int32]::Push(!0)
 *
 * The signature is in the notation of IL, and the owner in that of reflection.
 */
#pragma once

#include "runtime/dotnet/metadata.h"

/* These give NULL if the metadata is damaged or not understood. Free the name. */

/* A method that is not generic, by its row. */
char *name_of_method(const struct metadata *metadata, uint32_t row);

/* An instantiation of one of its own methods, by its signature in a ReadyToRun image. */
char *name_of_instance(const struct metadata *metadata, struct cursor signature);

/* Steps over such a signature. */
void skip_instance(struct cursor *signature);
