#include "cli/mistakes.h"

#include "base/i18n.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/lookalikes.h"

#define DIGITS "0123456789"

enum {
	SHORTEST_NAME = 3 /* fewer letters after a dash are taken for short options */
};

/* The long options that a name may stand for. */
struct candidates {
	const char *exact, *completions[2];
	struct nearest nearest;
};

static struct candidates find_candidates(const char *name)
{
	struct candidates found = { .nearest = { name } };

	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++) {
		if (entry->name && text_equal(entry->name, name))
			found.exact = entry->name;
		if (!entry->name || !entry->help)
			continue;
		nearest_consider(&found.nearest, entry->name);
		if (text_after(entry->name, name))
			found.completions[found.completions[0] != NULL] = entry->name;
	}
	return found;
}

/* Returns "" if there is none. */
static const char *best_candidate(const struct candidates *found)
{
	if (found->exact)
		return found->exact;
	return found->completions[0] ? found->completions[0] : found->nearest.best;
}

/* Returns what is between a word's dashes and its "=". Free it. */
static char *name_in(const char *word)
{
	word += strspn(word, "-");
	return xstrndup(word, strcspn(word, "="));
}

static bool has_one_dash(const char *word)
{
	return word && word[0] == '-' && word[1] != '-';
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, DIGITS)];
}

bool refuse_option_name(const char *name, struct error *error)
{
	struct candidates found = find_candidates(name);

	if (lookalikes_are_in(name)) {
		error_set(error, true, _("unknown option --%s"), name);
		return lookalikes_blame(name, error);
	}
	if (found.completions[1])
		return fail_usage(error,
				  _("the option --%s is ambiguous; did you mean --%s or --%s?"),
				  name, found.completions[0], found.completions[1]);
	if (*best_candidate(&found))
		return fail_usage(error, _("unknown option --%s; did you mean --%s?"), name,
				  best_candidate(&found));
	return fail_usage(error, _("unknown option --%s; see heattop --help"), name);
}

static bool refuse_one_dash(const char *word, const char *name, struct error *error)
{
	return fail_usage(error, _("%.*s needs two dashes; write --%s"), (int)strcspn(word, "="),
			  word, name);
}

/* Whether the text is a value for --call-graph that begins with a method or an order. */
static bool is_call_graph(const char *text)
{
	static const char *const words[] = { "auto", "dwarf",   "fp",     "lbr",    "none", "graph",
					     "flat", "fractal", "caller", "callee", NULL };
	auto_free char *first = xstrndup(text, strcspn(text, ","));

	return text_find_word(first, words) >= 0;
}

static bool refuse_call_graph(const char *value, struct error *error)
{
	return fail_usage(error, _("-g takes no value; write --call-graph %s"), value);
}

/* Something in or after the word is wrong. Returns whether the cause is how it was joined. */
static bool explain_cluster(const char *word, struct error *error)
{
	if (!has_one_dash(word))
		return false;
	const char *after_g = word[1] == 'g' ? word + 2 + (word[2] == '=') : "";
	auto_free char *name = name_in(word);
	struct candidates found = find_candidates(name);

	if (is_call_graph(after_g))
		refuse_call_graph(after_g, error);
	else if (strlen(name) >= SHORTEST_NAME && *best_candidate(&found) && !strpbrk(name, DIGITS))
		refuse_one_dash(word, best_candidate(&found), error);
	else
		return false;
	return true;
}

bool check_dashes(const char *word, struct error *error)
{
	if (!has_one_dash(word))
		return true;
	auto_free char *name = name_in(word);
	struct candidates found = find_candidates(name);
	bool is_abbreviated = found.completions[0] && strchr(word, '=');

	return strlen(name) < SHORTEST_NAME || !(found.exact || is_abbreviated) ||
	       refuse_one_dash(word, best_candidate(&found), error);
}

static bool refuse_lookalike(const char *word, struct error *error)
{
	error_set(error, true, _("'%s' is no option"), word);
	return lookalikes_blame(word, error);
}

bool refuse_option(const char *word, int letter, struct error *error)
{
	auto_free char *name = name_in(word);

	if (lookalikes_are_in(word))
		return refuse_lookalike(word, error);
	if (explain_cluster(word, error))
		return false;
	if (letter == '=')
		return fail_usage(error, _("%.*s takes no value"), (int)strcspn(word, "="), word);
	if (letter > ' ' && letter <= '~')
		return fail_usage(error, _("unknown option -%c; see heattop --help"), letter);
	if (letter)
		return fail_usage(error, _("'%s' is no option"), word);
	return refuse_option_name(name, error);
}

/* Whether the word belongs to the value before it. If so, *joint is what to put between them. */
static bool continues_value(const char *word, const struct given *previous, const char **joint)
{
	auto_free char *joined = xasprintf("%s%s", previous->value, word);
	uint64_t amount;

	*joint = "";
	if (text_ends_with(previous->value, ",") || *word == ',')
		return true;
	if (previous->entry->id == OPTION_CALL_GRAPH && (is_number(word) || is_call_graph(word))) {
		*joint = ",";
		return true;
	}
	/* A unit, as in "5 m". */
	return !strpbrk(word, DIGITS) && *word &&
	       (parse_duration(joined, &amount) || parse_size(joined, &amount) ||
		parse_count(joined, &amount));
}

/* Returns whether the option before the word explains it. */
static bool explain_by_previous(const char *word, const struct given *previous, struct error *error)
{
	static const char *const answers[] = { "yes", "no", "true", "false", "on", "off", NULL };
	const char *joint;

	if (explain_cluster(previous->word, error))
		return true;
	if (previous->entry->id == 'g' && is_call_graph(word))
		refuse_call_graph(word, error);
	else if (!previous->entry->value && text_find_word(word, answers) >= 0)
		error_set(error, true, _("%.*s takes no value"), (int)strlen(previous->word),
			  previous->word);
	else if (previous->entry->value && continues_value(word, previous, &joint))
		error_set(error, true, _("the value of --%s must be one word, as in %s%s%s"),
			  previous->entry->name, previous->value, joint, word);
	else
		return false;
	return true;
}

bool refuse_operand(const char *word, const struct given *previous, struct error *error)
{
	auto_free char *name = name_in(word);
	const char *option = find_candidates(name).exact;

	if (lookalikes_are_in(word))
		return refuse_lookalike(word, error);
	if (previous && explain_by_previous(word, previous, error))
		return false;
	if (is_number(word))
		return fail_usage(error, _("to sample process %s, write: heattop -p %s"), word,
				  word);
	if (option)
		return fail_usage(error,
				  _("'%s' is no option; write --%s, or to run it heattop -- %s"),
				  word, option, word);
	if (text_ends_with(word, ".data") || text_ends_with(word, ".data.old"))
		return fail_usage(error, _("to replay %s, write: heattop -i %s"), word, word);
	return fail_usage(
		error,
		_("'%s' is no option; to run it write heattop -- %s, and to attach heattop -p %s"),
		word, word, word);
}

/* A name such as "-profile.txt" or "-[NSView draw]" does not count. */
static bool looks_like_option(const char *word)
{
	if (word[0] != '-' || !word[1])
		return false;
	if (word[1] == '-' || find_candidates(word + 1).exact)
		return true;
	for (const char *letter = word + 1; *letter; letter++) {
		const struct option_entry *entry = option_with_id(*letter);

		if (!entry || entry->value)
			return entry && !letter[1 + strspn(letter + 1, DIGITS ",.")];
	}
	return true;
}

bool check_value(const struct given *given, struct error *error)
{
	const char *word = given->word, *value = given->value;
	int id = given->entry->id;

	if (given->value_is_apart && looks_like_option(value))
		return fail_usage(error,
				  _("%s needs a value, but %s follows it; see heattop --help"),
				  word, value);
	if (!given->value_is_apart && has_one_dash(word) && *value == '=')
		return fail_usage(error, _("a short option takes no =; write -%c %s"), id,
				  value + 1);
	/* Any name would do for a new file, so nothing else finds these. */
	if ((id == 'o' || id == OPTION_RECORD || id == OPTION_LOG) && lookalikes_surround(value)) {
		error_set(error, true, _("'%s' is unlikely to be the name that you mean"), value);
		return lookalikes_blame(value, error);
	}
	return true;
}

bool refuse_value(const struct given *given, struct error *error)
{
	return !explain_cluster(given->word, error) && lookalikes_blame(given->value, error);
}
