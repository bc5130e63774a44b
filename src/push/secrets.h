/*
 * Keeps secrets out of what is logged of a server's answer. A server or a proxy may repeat a header
 * or the URL, perhaps escaped, decoded or cut short, so any word that resembles one is hidden.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* NULL adds nothing. */
void secrets_add(string_vec *secrets, const char *text);

/* Adds the value of a "Name: value", and what it encodes if it is basic credentials. */
void secrets_add_header(string_vec *secrets, const char *header);

/* Appends the text on one line, with *** for each word that shares a part with a secret. */
void secrets_hide(const string_vec *secrets, const char *text, struct buffer *out);
