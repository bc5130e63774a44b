#pragma once

#include "base/buffer.h"

/* Appends clean text, with its end cut off if it is wider than `columns`. */
void shorten_end(struct buffer *out, const char *text, int columns, const char *ellipsis);
void shorten_start(struct buffer *out, const char *text, int columns, const char *ellipsis);

/* The same for a function. Its arguments and then its scopes go before its own name does. */
void shorten_symbol(struct buffer *out, const char *symbol, int columns, const char *ellipsis);
