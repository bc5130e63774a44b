/*
 * Web pages and word processors replace dashes, quotes and spaces with characters that look alike,
 * but mean nothing to a shell or to heattop. Editors add carriage returns that cannot be seen.
 * These functions find such characters in an argument.
 */
#pragma once

#include "base/error.h"

bool lookalikes_are_in(const char *word);

/* Whether the word begins with a typographic quote, or ends with a carriage return. */
bool lookalikes_surround(const char *word);

/* If the word has such a character, this adds that to the error's message. Returns false. */
bool lookalikes_blame(const char *word, struct error *error);
