/*
 * Explains mistyped arguments. getopt reads "-duration 1" as "-d uration" and a stray "1", so its
 * own view of a mistake would mislead. These functions look at the words as they were typed.
 * Those named refuse_ set the error and return false.
 */
#pragma once

#include "cli/given.h"

/* Says that there is no such long option, and which may be meant. */
bool refuse_option_name(const char *name, struct error *error);

/* For a word that getopt does not know; `letter` is the one that it stopped at, or 0. */
bool refuse_option(const char *word, int letter, struct error *error);

/* For a word that belongs to no option. `previous` is the option just before it, or NULL. */
bool refuse_operand(const char *word, const struct given *previous, struct error *error);

/* Fails for a word such as "-output", which getopt would accept as "-o utput". */
bool check_dashes(const char *word, struct error *error);

/* Fails if the value is the next option, or has characters that cannot be meant. */
bool check_value(const struct given *given, struct error *error);

/* The option's value was refused. This puts a better cause in the error, if there is one. */
bool refuse_value(const struct given *given, struct error *error);
