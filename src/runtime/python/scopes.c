#include "runtime/python/scopes.h"

#include "base/text.h"
#include "base/vec.h"

#include <ctype.h>

enum {
	TAB_WIDTH = 8
};

/* A statement, with all the lines that brackets, strings and backslashes join to it. */
struct statement {
	const char *text; /* after its indentation */
	unsigned indentation, last_line;
};

struct scanner {
	const char *at;
	unsigned line;
};

struct scope {
	unsigned indentation;
	size_t outer_length; /* of the qualified name without it */
};

static char take(struct scanner *scanner)
{
	char taken = *scanner->at;

	scanner->at += taken != '\0';
	scanner->line += taken == '\n';
	return taken;
}

/* Its first quote has been taken. */
static void skip_string(struct scanner *scanner, char quote)
{
	const char pair[] = { quote, quote, '\0' };
	bool is_long = text_after(scanner->at, pair);

	scanner->at += is_long ? 2 : 0;
	for (char taken; (taken = take(scanner));) {
		if (taken == '\\')
			take(scanner);
		if (taken == quote && (!is_long || text_after(scanner->at, pair)))
			break;
	}
	scanner->at += is_long && *scanner->at ? 2 : 0;
}

/* Blank lines and comments count as statements too. Returns false at the end. */
static bool next_statement(struct scanner *scanner, struct statement *statement)
{
	*statement = (struct statement){ 0 };
	for (; *scanner->at && strchr(" \t\f", *scanner->at); scanner->at++)
		statement->indentation += *scanner->at == '\t'
						  ? TAB_WIDTH - statement->indentation % TAB_WIDTH
						  : *scanner->at == ' ';
	statement->text = scanner->at;
	for (int depth = 0;;) {
		statement->last_line = scanner->line;
		char taken = take(scanner);

		if (!taken || (taken == '\n' && depth <= 0))
			return *statement->text;
		if (taken == '#')
			scanner->at += strcspn(scanner->at, "\n");
		else if (taken == '\\')
			take(scanner);
		else if (taken == '"' || taken == '\'')
			skip_string(scanner, taken);
		else
			depth += (strchr("([{", taken) != NULL) - (strchr(")]}", taken) != NULL);
	}
}

/* What follows the keyword and its spaces; or NULL. */
static const char *after_keyword(const char *text, const char *keyword)
{
	const char *rest = text_after(text, keyword);

	return rest && isblank((unsigned char)*rest) ? rest + strspn(rest, " \t") : NULL;
}

static const char *defined_function(const char *text)
{
	const char *rest = after_keyword(text, "async");

	return after_keyword(rest ? rest : text, "def");
}

/* A name in angle brackets is that of a lambda or a comprehension, which is part of a statement. */
char *python_qualify(const char *source, unsigned line, const char *name)
{
	struct scanner scanner = { source, 1 };
	auto_buffer struct buffer prefix = { 0 };
	VEC(struct scope) scopes = { 0 };
	bool is_found = false;

	for (struct statement statement; next_statement(&scanner, &statement);) {
		if (strchr("#\n", *statement.text))
			continue;
		while (scopes.count && vec_last(&scopes).indentation >= statement.indentation)
			buffer_truncate(&prefix, scopes.items[--scopes.count].outer_length);
		const char *function = defined_function(statement.text);
		const char *defined = function ? function : after_keyword(statement.text, "class");
		size_t length = defined ? strcspn(defined, " \t\\(:\n") : 0;

		if (statement.last_line >= line && (*name == '<' || *statement.text != '@')) {
			/* In a definition's first line, it may be inside that scope or outside. */
			is_found = *name == '<' ? !defined
						: defined && length == strlen(name) &&
							  text_after(defined, name);
			break;
		}
		if (!defined)
			continue;
		vec_push(&scopes, { statement.indentation, prefix.length });
		buffer_append(&prefix, defined, length);
		buffer_add(&prefix, function ? ".<locals>." : ".");
	}
	vec_free(&scopes);
	return is_found ? xasprintf("%s%s", buffer_text(&prefix), name) : NULL;
}
