#include "runtime/hotspot/spelling.h"

#include "base/text.h"

/* Java writes a character beyond the first plane as two surrogates of three bytes each. */
static size_t add_character(struct buffer *out, const char *text, size_t length)
{
	const uint8_t *at = (const uint8_t *)text;

	if (length < 6 || at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed ||
	    at[4] >> 4 != 0xb) {
		buffer_append(out, text, 1);
		return 1;
	}
	unsigned plane = (at[1] & 0xf) + 1;
	const uint8_t joined[] = { (uint8_t)(0xf0 | plane >> 2),
				   (uint8_t)(0x80 | (plane & 3) << 4 | (at[2] & 0x3f) >> 2),
				   (uint8_t)(0x80 | (at[2] & 3) << 4 | (at[4] & 0xf)), at[5] };

	buffer_append(out, (const char *)joined, sizeof joined);
	return 6;
}

static void add_text(struct buffer *out, const char *text, size_t length)
{
	for (size_t at = 0; at < length;)
		at += add_character(out, text + at, length - at);
}

static void add_class(struct buffer *out, const char *name, size_t length)
{
	size_t start = out->length;

	add_text(out, name, length);
	for (size_t at = start; at < out->length; at++)
		if (out->bytes[at] == '/')
			out->bytes[at] = '.';
}

/* A hidden class's name ends in its address, which would differ from run to run. */
static size_t length_without_address(const char *class)
{
	const char *end = strrchr(class, '+');

	return end && text_after(end, "+0x") ? (size_t)(end - class) : strlen(class);
}

/* Returns what follows the type. */
static const char *add_type(struct buffer *out, const char *type, bool shortens)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const primitives[] = { "byte", "char",  "double", "float",  "int",
						  "long", "short", "void",   "boolean" };
	size_t dimensions = strspn(type, "[");

	type += dimensions;
	if (*type == 'L') {
		const char *end = strchrnul(++type, ';'), *simple = text_after(type, "java/lang/");

		if (shortens && simple && !memchr(simple, '/', (size_t)(end - simple)))
			type = simple;
		add_class(out, type, (size_t)(end - type));
		type = end;
	} else if (*type && strchr(letters, *type)) {
		buffer_add(out, primitives[strchr(letters, *type) - letters]);
	}
	while (dimensions--)
		buffer_add(out, "[]");
	return *type ? type + 1 : type;
}

static void add_parameters(struct buffer *out, const char *signature, bool shortens)
{
	buffer_add(out, "(");
	for (const char *first = signature + (*signature == '('), *at = first; *at && *at != ')';) {
		buffer_add(out, at == first ? "" : ", ");
		at = add_type(out, at, shortens);
	}
	buffer_add(out, ")");
}

void spell_method(struct buffer *out, const struct method_names *names,
		  enum method_spelling spelling)
{
	const char *result = strchr(names->signature, ')');

	if (spelling == SPELL_LIKE_A_MAP && result) {
		add_type(out, result + 1, false);
		buffer_add(out, " ");
	}
	add_class(out, names->class, length_without_address(names->class));
	buffer_add(out, ".");
	add_text(out, names->method, strlen(names->method));
	if (spelling != SPELL_PLAINLY)
		add_parameters(out, names->signature, spelling == SPELL_OVERLOAD);
}

void spell_source_path(struct buffer *out, const struct method_names *names)
{
	if (!*names->source)
		return;
	if (!strchr(names->source, '/'))
		add_text(out, names->class, (size_t)(text_base_name(names->class) - names->class));
	add_text(out, names->source, strlen(names->source));
}
