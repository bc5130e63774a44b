/* String helpers, UTF-8, and making untrusted text safe to show. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Some editors put this at the start of a UTF-8 file. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns the length of the byte order mark that the text starts with, or 0. */
static inline size_t text_mark_length(const char *text)
{
	return text_after(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

bool text_ends_with(const char *text, const char *suffix);
const char *text_base_name(const char *path);

/* Whether `name` holds `text`, which in lower case matches either case. */
bool text_matches(const char *name, const char *text);

/* Returns the word's index in a list that ends with NULL, ignoring case; or -1. */
int text_find_word(const char *word, const char *const *words);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Decodes one UTF-8 character and returns its length, or 0 for an invalid sequence. */
size_t utf8_decode(const char *text, uint32_t *character);

/* Appends a character as UTF-8. A zero, a surrogate or what is no character becomes U+FFFD. */
void utf8_append(struct buffer *text, uint32_t character);

/* Whether a character could drive a terminal, break a line or reorder the text around it. */
bool character_is_control(uint32_t character);

/* Appends `text` as valid UTF-8 in any locale, with control and invalid bytes written as \xNN. */
void text_clean_utf8(struct buffer *out, const char *text);

/* The same for a terminal: what the locale cannot print is written as \xNN too. */
void text_clean(struct buffer *out, const char *text);

/* The columns that clean text takes. */
int text_width(const char *text);

/* How many bytes of clean text fit in `columns`. */
size_t text_fit(const char *text, int columns);

bool locale_is_utf8(void);

/* Appends clean text and spaces, to at least that many columns. */
void text_pad(struct buffer *out, const char *text, int columns, bool to_the_right);

/* Breaks a line of clean text at spaces where that is possible, and otherwise within a word. */
void text_wrap(const char *line, int columns, const char *later_indent, string_vec *wrapped);
