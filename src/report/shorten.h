/* Fits text into a number of columns, marking what is left out with an ellipsis. */
#pragma once

#include "api/facts.h"
#include "base/buffer.h"

/* Appends clean text, with its end cut off if it is wider than `columns`. */
void shorten_end(struct buffer *out, const char *text, int columns, const char *ellipsis);
void shorten_start(struct buffer *out, const char *text, int columns, const char *ellipsis);

/* Shortens a label such as "nginx (4121), 2 threads". Its end goes first, and the id stays. */
void shorten_task(struct buffer *out, const char *label, int columns, const char *ellipsis);

/* Shortens a function's name by dropping its arguments first, and then its scopes. */
void shorten_symbol(struct buffer *out, const char *symbol, int columns, const char *ellipsis);

/* The same for a function's symbol, which it cleans. Of a script's, the class and the method stay.
 */
void shorten_function(struct buffer *out, const struct facts *facts, int columns,
		      const char *ellipsis);
