#include "api/facts.h"

#include "base/text.h"

/* Whether the text is " [", the end of the path from one of its components on, and "]". */
static bool spells_origin(const char *text, const char *origin)
{
	const char *inside = text_after(text, " [");

	if (!inside || !text_ends_with(inside, "]") || strlen(inside) - 1 > strlen(origin))
		return false;
	size_t length = strlen(inside) - 1;
	const char *end = origin + strlen(origin) - length;

	return memcmp(end, inside, length) == 0 && (end == origin || end[-1] == '/');
}

/* An overload is selected by its name without the parameters too. */
static bool script_has_name(struct script_identity script, const char *name)
{
	const char *origin = text_after(name, script.name),
		   *parameters = text_after(script.name, name);

	return (origin && (!*origin || spells_origin(origin, script.origin))) ||
	       (parameters && *name && *parameters == '(');
}

bool facts_have_symbol(const struct facts *facts, const char *name)
{
	size_t length = strlen(name);

	if (facts_are_of_script(facts))
		return script_has_name(facts->script, name);
	for (const char *other = facts->other_symbols, *end; other && (end = strchr(other, '\n'));
	     other = end + 1)
		if ((size_t)(end - other) == length && memcmp(other, name, length) == 0)
			return true;
	return text_equal(facts->symbol, name);
}
