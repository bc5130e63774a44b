#include "cli/lookalikes.h"

#include "base/i18n.h"
#include "base/text.h"

#define DASH N_("a typographic dash")
#define QUOTE N_("a typographic quote")
#define SPACE N_("a special space")
#define INVISIBLE N_("an invisible character")

/* Returns what the character is, untranslated, or NULL if it deceives nobody. */
static const char *describe(uint32_t character)
{
	static const struct {
		uint32_t first, last;
		const char *name;
	} ranges[] = {
		{ 0x2010, 0x2015, DASH },      { 0x2212, 0x2212, DASH },
		{ 0xff0d, 0xff0d, DASH },      { 0x2018, 0x201f, QUOTE },
		{ 0x00ab, 0x00ab, QUOTE },     { 0x00bb, 0x00bb, QUOTE },
		{ 0x00a0, 0x00a0, SPACE },     { 0x2000, 0x200a, SPACE },
		{ 0x202f, 0x202f, SPACE },     { 0x3000, 0x3000, SPACE },
		{ 0x00ad, 0x00ad, INVISIBLE }, { 0x200b, 0x200f, INVISIBLE },
		{ 0x2060, 0x2060, INVISIBLE }, { 0xfeff, 0xfeff, INVISIBLE },
	};

	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		if (character >= ranges[i].first && character <= ranges[i].last)
			return ranges[i].name;
	return NULL;
}

/* Returns the first character that has a description, or 0. */
static uint32_t find_first(const char *word)
{
	uint32_t character;

	for (size_t length; *word; word += length ? length : 1)
		if ((length = utf8_decode(word, &character)) && describe(character))
			return character;
	return 0;
}

bool lookalikes_are_in(const char *word)
{
	return find_first(word) || text_ends_with(word, "\r");
}

bool lookalikes_surround(const char *word)
{
	uint32_t first;
	const char *name = utf8_decode(word, &first) ? describe(first) : NULL;

	return (name && text_equal(name, QUOTE)) || text_ends_with(word, "\r");
}

bool lookalikes_blame(const char *word, struct error *error)
{
	auto_free char *cause = xstrdup(error->message);
	uint32_t character = find_first(word);

	if (text_ends_with(word, "\r"))
		error_set(
			error, error->usage,
			_("%s (it ends in a carriage return; if the script has CRLF line ends, convert it with dos2unix)"),
			cause);
	else if (character)
		error_set(error, error->usage, _("%s (it holds %s, U+%04X, so type it anew)"),
			  cause, _(describe(character)), character);
	return false;
}
