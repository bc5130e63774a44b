#include "report/shorten.h"

#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"

#include <ctype.h>

enum {
	LEAST_REMARK = 8 /* columns */
};

void shorten_end(struct buffer *out, const char *text, int columns, const char *ellipsis)
{
	if (text_width(text) <= columns) {
		buffer_add(out, text);
	} else if (columns > 0) {
		buffer_append(out, text, text_fit(text, columns - 1));
		buffer_add(out, ellipsis);
	}
}

void shorten_start(struct buffer *out, const char *text, int columns, const char *ellipsis)
{
	int excess = text_width(text) - columns;

	if (excess > 0 && columns > 0) {
		const char *rest = text + text_fit(text, excess + 1);

		if (text_width(rest) >= columns) /* a wide character straddles the cut */
			rest += text_fit(rest, 2);
		buffer_printf(out, "%s%s", ellipsis, rest);
	} else if (columns > 0) {
		buffer_add(out, text);
	}
}

void shorten_task(struct buffer *out, const char *label, int columns, const char *ellipsis)
{
	const char *id = label, *end = NULL;

	while (!end && (id = strstr(id, " ("))) {
		size_t digits = strspn(id + 2, "0123456789");

		if (digits && id[2 + digits] == ')')
			end = id + 3 + digits;
		else
			id++;
	}
	auto_free char *name = end ? xstrndup(label, (size_t)(id - label)) : NULL;

	if (!end || text_width(name) + (end - id) < columns || end - id >= columns) {
		shorten_end(out, label, columns, ellipsis);
		return;
	}
	shorten_end(out, name, columns - (int)(end - id), ellipsis);
	buffer_append(out, id, (size_t)(end - id));
}

/* Drops the scopes of the types in angle brackets: "<Vec<T> as Extend<T>>::extend". */
static void drop_inner_scopes(struct buffer *out, const char *symbol)
{
	size_t word = 0; /* where the last one starts in `out` */
	int depth = 0;

	for (const char *at = symbol; *at;) {
		size_t length = MAX(sign_length(symbol, at), 1);

		if (depth && word < out->length && text_after(at, "::") && at[2] != '{' &&
		    at[2] != '<') {
			buffer_truncate(out, word);
			at += 2;
			continue;
		}
		if (length == 1)
			depth += (*at == '<') - (*at == '>' && depth);
		buffer_append(out, at, length);
		if (!isalnum((unsigned char)*at) && *at != '_')
			word = out->length;
		at += length;
	}
}

/* Go has its type arguments in square brackets, and the type of a method in round ones. */
static size_t unit_length(const char *symbol, const char *at)
{
	if (text_after(at, "()") || text_after(at, "[]"))
		return 2;
	if (at > symbol && text_after(at - 1, ".(*") && at[strcspn(at, "[)")] == ')')
		return strcspn(at, ")") + 1;
	return MAX(sign_length(symbol, at), 1);
}

static bool opens_brackets(const char *symbol, const char *at)
{
	return strchr("<(", *at) || (*at == '[' && at > symbol && at[-1] != ' ');
}

/* Replaces what lies deeper than `kept` pairs of brackets with the ellipsis. */
static void collapse(struct buffer *out, const char *symbol, int kept, const char *ellipsis)
{
	int depth = 0;

	for (const char *at = symbol; *at;) {
		size_t length = unit_length(symbol, at);

		if (strchr(">)]", *at) && depth)
			depth--;
		if (depth <= kept)
			buffer_append(out, at, length);
		if (length == 1 && opens_brackets(symbol, at) && ++depth == kept + 1)
			buffer_add(out, ellipsis);
		at += length;
	}
}

static bool is_rust_hash(const char *text)
{
	const char *digits = text_after(text, "::h");

	return digits && strspn(digits, "0123456789abcdef") == 16;
}

/* Returns where the function's own name starts, which is after its last scope. */
static const char *own_name(const char *symbol)
{
	const char *start = symbol;

	/* A JIT's names end with a source file. */
	if (strstr(symbol, " /") || strstr(symbol, ":/"))
		return symbol;
	if (strstr(symbol, "+0x"))
		return strstr(symbol, "+0x");
	for (const char *at = symbol; *at; at++) {
		bool is_suffix = text_after(at, ".cold") || text_after(at, ".part") ||
				 text_after(at, ".isra") || text_after(at, ".constprop") ||
				 text_after(at, "::{") ||
				 (text_after(at, ".func") && isdigit((unsigned char)at[5])) ||
				 text_after(at, " [") || is_rust_hash(at);

		if (is_suffix)
			break;
		if ((text_after(at, "::") && at[2] != '<') ||
		    (*at == '.' && isalpha((unsigned char)at[1])))
			start = at + (*at == ':' ? 2 : 1);
	}
	return start;
}

static void shorten_name(struct buffer *out, const char *symbol, int columns, const char *ellipsis)
{
	auto_buffer struct buffer plain = { 0 }, collapsed = { 0 };

	if (text_width(symbol) <= columns) {
		buffer_add(out, symbol);
		return;
	}

	drop_inner_scopes(&plain, symbol);
	buffer_add(&collapsed, buffer_text(&plain));
	for (int kept = 2; kept >= 0 && text_width(buffer_text(&collapsed)) > columns; kept--) {
		buffer_truncate(&collapsed, 0);
		collapse(&collapsed, buffer_text(&plain), kept, ellipsis);
	}
	const char *name = own_name(buffer_text(&collapsed));

	if (name != buffer_text(&collapsed) && text_width(name) < columns)
		shorten_start(out, buffer_text(&collapsed), columns, ellipsis);
	else
		shorten_end(out, name, columns, ellipsis);
}

/* What follows a name, as in "step [a.c]" and "a | b [shared]"; or else the name's end. */
static const char *find_remark(const char *symbol)
{
	const char *end = symbol + strlen(symbol), *bracket = strrchr(symbol, '[');

	return bracket && bracket > symbol && bracket[-1] == ' ' && text_ends_with(bracket, "]")
		       ? bracket - 1
		       : end;
}

/* Returns where the word that ends at `end` starts. What is in square brackets is a part of it. */
static const char *start_of_word(const char *name, const char *end)
{
	for (int depth = 0; end > name && (depth > 0 || !strchr(". ", end[-1])); end--)
		depth += (end[-1] == ']') - (end[-1] == '[');
	return end;
}

/*
 * A method loses its type and its package first, then its parameters, and then the end of its
 * class's name. .NET has "::" before a method's own name, and the others a dot.
 */
static void shorten_method(struct buffer *out, const char *name, int columns, const char *ellipsis)
{
	const char *colons = strstr(name, "::"),
		   *parameters = strchrnul(colons ? colons : name, '(');

	if (parameters == name || parameters[-1] == '.')
		parameters += strlen(parameters); /* as in "(anonymous)" */
	const char *method = colons ? colons + 2 : start_of_word(name, parameters);
	const char *class =
		method > name ? start_of_word(name, colons ? colons : method - 1) : name;

	if (text_width(name) <= columns || (class > name && text_width(class) < columns)) {
		shorten_start(out, name, columns, ellipsis);
		return;
	}
	auto_free char *scope = xstrndup(class, (size_t)(method - class));
	auto_free char *own = xstrndup(method, (size_t)(parameters - method));
	int room = columns - text_width(own) - (*parameters != '\0');

	if (room > 1)
		shorten_end(out, scope, room, ellipsis);
	shorten_end(out, method, columns - (room > 1 ? MIN(room, text_width(scope)) : 0), ellipsis);
}

void shorten_symbol(struct buffer *out, const char *symbol, int columns, const char *ellipsis)
{
	const char *remark = find_remark(symbol);

	if (text_width(remark) > columns / 2)
		remark += strlen(remark);
	auto_free char *name = xstrndup(symbol, (size_t)(remark - symbol));

	shorten_name(out, name, columns - text_width(remark), ellipsis);
	buffer_add(out, remark);
}

/* The name comes first, and what tells it from a namesake gets the room that is left. */
static void shorten_script(struct buffer *out, const struct facts *facts, int columns,
			   const char *ellipsis)
{
	auto_buffer struct buffer name = { 0 }, origin = { 0 };

	text_clean(&name, facts->script.name);
	text_clean(&origin, facts->symbol + strlen(facts->script.name));
	int for_origin = MIN(text_width(buffer_text(&origin)),
			     MAX(columns / 3, columns - text_width(name.bytes)));

	if (for_origin < LEAST_REMARK && for_origin < text_width(buffer_text(&origin)))
		for_origin = 0;
	shorten_method(out, name.bytes, columns - for_origin, ellipsis);
	shorten_end(out, buffer_text(&origin), for_origin, ellipsis);
}

void shorten_function(struct buffer *out, const struct facts *facts, int columns,
		      const char *ellipsis)
{
	auto_buffer struct buffer symbol = { 0 };

	if (facts_are_of_script(facts)) {
		shorten_script(out, facts, columns, ellipsis);
		return;
	}
	text_clean(&symbol, facts->symbol);
	if (facts->language == LANGUAGE_JAVA || facts->language == LANGUAGE_DOTNET)
		shorten_method(out, buffer_text(&symbol), columns, ellipsis);
	else
		shorten_symbol(out, buffer_text(&symbol), columns, ellipsis);
}
