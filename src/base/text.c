#include "base/text.h"

#include "base/number.h"

#include <ctype.h>
#include <langinfo.h>
#include <wchar.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t\r\n");
}

size_t utf8_decode(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return length;
}

void utf8_append(struct buffer *text, uint32_t character)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	char bytes[4];

	if (!character || character >> 11 == 0xd800 >> 11 || character > 0x10ffff)
		character = 0xfffd;
	size_t rest = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	for (size_t i = rest; i > 0; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(leads[rest] | character);
	buffer_append(text, bytes, rest + 1);
}

bool character_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x061c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static void clean(struct buffer *out, const char *text, bool for_terminal)
{
	const char *unwritten = text;

	while (*text) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);
		/* U+FFFE and U+FFFF are no characters, and XML has no way to write them. */
		bool safe = length && !character_is_control(character) && (character | 1) != 0xffff;

		if (safe && length > 1 && for_terminal)
			safe = locale_is_utf8() && wcwidth((wchar_t)character) >= 0;
		if (safe) {
			text += length;
			continue;
		}
		buffer_append(out, unwritten, (size_t)(text - unwritten));
		buffer_printf(out, "\\x%02x", (unsigned char)*text);
		unwritten = ++text;
	}
	buffer_add(out, unwritten);
}

void text_clean_utf8(struct buffer *out, const char *text)
{
	clean(out, text, false);
}

void text_clean(struct buffer *out, const char *text)
{
	clean(out, text, true);
}

/* Steps over one character and returns its columns. */
static int advance(const char **text)
{
	if ((unsigned char)**text < 0x80) {
		++*text;
		return 1;
	}
	uint32_t character;
	size_t length = utf8_decode(*text, &character);
	int width = length > 1 ? wcwidth((wchar_t)character) : 1;

	*text += length ? length : 1;
	return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

size_t text_fit(const char *text, int columns)
{
	const char *end = text;

	for (const char *next = text; *next && (columns -= advance(&next)) >= 0;)
		end = next;
	return (size_t)(end - text);
}

bool locale_is_utf8(void)
{
	return text_equal(nl_langinfo(CODESET), "UTF-8");
}

void text_pad(struct buffer *out, const char *text, int columns, bool to_the_right)
{
	int padding = columns > text_width(text) ? columns - text_width(text) : 0;

	buffer_printf(out, "%*s%s%*s", to_the_right ? padding : 0, "", text,
		      to_the_right ? 0 : padding, "");
}

bool text_matches(const char *name, const char *text)
{
	for (const char *letter = text; *letter; letter++)
		if (isupper((unsigned char)*letter))
			return strstr(name, text);
	return strcasestr(name, text);
}

int text_find_word(const char *word, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (strcasecmp(word, words[i]) == 0)
			return i;
	return -1;
}

void text_wrap(const char *line, int columns, const char *later_indent, string_vec *wrapped)
{
	for (const char *indent = "";; indent = later_indent) {
		size_t length = text_fit(line, MAX(2, columns - (int)strlen(indent)));
		const char *space = line[length] ? memrchr(line, ' ', length + 1) : NULL;

		if (space && space - line > (ptrdiff_t)length / 2)
			length = (size_t)(space - line);
		vec_push(wrapped, xasprintf("%s%.*s", indent, (int)length, line));
		line += length + (line[length] == ' ');
		if (!*line)
			return;
	}
}
