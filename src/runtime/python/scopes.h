/*
 * Before 3.11, a code object has only its own name, and not those of the classes and functions
 * around it. They are worked out from the indentation of its source.
 */
#pragma once

/*
 * The qualified name of the function that begins on that line, with its decorators. It is NULL if
 * the source has no function of that name there. Free it.
 */
char *python_qualify(const char *source, unsigned line, const char *name);
