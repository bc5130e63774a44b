#include "push/secrets.h"

#include "base/parse.h"
#include "base/text.h"
#include "push/base64.h"

#include <ctype.h>

enum {
	TELLING_LENGTH = 4 /* of a part; shorter ones are in any text by chance */
};

void secrets_add(string_vec *secrets, const char *text)
{
	CLEANUP(string_vec_free) string_vec pieces = { 0 };

	split_list(text ? text : "", " \t:;,&=", &pieces);
	vec_foreach(piece, &pieces)
		string_vec_add_once(secrets, *piece);
}

void secrets_add_header(string_vec *secrets, const char *header)
{
	const char *value = strchr(header, ':') + 2;
	auto_buffer struct buffer decoded = { 0 };

	secrets_add(secrets, value);
	if (strncasecmp(value, "Basic ", 6) != 0)
		return;
	base64_decode(&decoded, value + 6 + strspn(value + 6, " "));
	secrets_add(secrets, buffer_text(&decoded));
}

/* Whether the word has the piece, other than within a longer run of letters and digits. */
static bool has_by_itself(const char *word, const char *piece)
{
	for (const char *at = word; (at = strcasestr(at, piece)); at++)
		if ((at == word || !isalnum((uint8_t)at[-1])) &&
		    !isalnum((uint8_t)at[strlen(piece)]))
			return true;
	return false;
}

static bool resembles(const char *word, const char *secret)
{
	char part[TELLING_LENGTH + 1] = "";

	for (size_t at = 0, length = strlen(word); at + TELLING_LENGTH <= length; at++)
		if (strcasestr(secret, memcpy(part, word + at, TELLING_LENGTH)))
			return true;
	return has_by_itself(word, secret);
}

void secrets_hide(const string_vec *secrets, const char *text, struct buffer *out)
{
	CLEANUP(string_vec_free) string_vec words = { 0 };

	split_list(text, " \t\r\n", &words);
	vec_foreach(word, &words) {
		bool is_hidden = false;

		vec_foreach(secret, secrets)
			is_hidden = is_hidden || resembles(*word, *secret);
		buffer_printf(out, "%s%s", word == words.items ? "" : " ",
			      is_hidden ? "***" : *word);
	}
}
