#include "cli/command_line.h"

#include "base/buffer.h"
#include "base/i18n.h"
#include "base/nearest.h"
#include "base/text.h"

#include <getopt.h>
#include <limits.h>

enum {
	OPERAND = 1, /* getopt's code for an argument that is no option */
	FIRST_PERF_OPTION = 1000,
};

static struct option *describe_to_getopt(struct buffer *letters)
{
	struct option *names = xcalloc(option_count + perf_option_count + 1, sizeof *names),
		      *name = names;

	buffer_add(letters, "-:"); /* operands in order, and errors left to us */
	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++) {
		if (entry->name)
			*name++ = (struct option){ entry->name,
						   entry->value ? required_argument : no_argument,
						   NULL, entry->id };
		if (entry->id && entry->id <= UCHAR_MAX)
			buffer_printf(letters, "%c%s", entry->id, entry->value ? ":" : "");
	}
	for (size_t i = 0; i < perf_option_count; i++)
		*name++ = (struct option){ perf_options[i].name, perf_options[i].takes_value, NULL,
					   FIRST_PERF_OPTION + (int)i };
	return names;
}

static const struct perf_option *find_perf_option(int id)
{
	for (size_t i = 0; id && i < perf_option_count; i++)
		if (id == FIRST_PERF_OPTION + (int)i || id == perf_options[i].letter)
			return &perf_options[i];
	return NULL;
}

bool refuse_option_name(const char *name, struct error *error)
{
	struct nearest nearest = { name };
	const char *completions[2] = { 0 };

	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++) {
		if (!entry->name || !entry->help)
			continue;
		nearest_consider(&nearest, entry->name);
		if (text_after(entry->name, name))
			completions[completions[0] != NULL] = entry->name;
	}
	if (completions[1])
		return fail_usage(error,
				  _("the option --%s is ambiguous; did you mean --%s or --%s?"),
				  name, completions[0], completions[1]);
	if (completions[0] || *nearest.best)
		return fail_usage(error, _("unknown option --%s; did you mean --%s?"), name,
				  completions[0] ? completions[0] : nearest.best);
	return fail_usage(error, _("unknown option --%s; see heattop --help"), name);
}

static bool refuse(int id, const char *word, struct error *error)
{
	if (id == ':' && optopt == 'i')
		return fail_usage(
			error,
			_("-i takes a recording to replay; for perf top's -i, write --no-inherit"));
	if (id == ':')
		return fail_usage(error, _("%s needs a value; see heattop --help"), word);
	if (id == OPERAND && !word[strspn(word, "0123456789")])
		return fail_usage(error, _("to sample process %s, write: heattop -p %s"), word,
				  word);
	if (id == OPERAND)
		return fail_usage(
			error,
			_("'%s' is no option; to run it write heattop -- %s, and to attach heattop -p %s"),
			word, word, word);
	if (option_with_id(optopt) || find_perf_option(optopt))
		return fail_usage(error, _("%.*s takes no value"), (int)strcspn(word, "="), word);
	if (optopt)
		return fail_usage(error, _("unknown option -%c; see heattop --help"), optopt);
	auto_free char *name = xstrndup(word + 2, strcspn(word + 2, "="));

	return refuse_option_name(name, error);
}

/* The shell splits "-p 1, 2" and "-p $(pidof x)" into several words, which are one list. */
static bool continues_list(int previous, const char *word)
{
	return (previous == 'p' || previous == 't' || previous == 'C') &&
	       !word[strspn(word, "0123456789,")];
}

bool command_line_read(int count, char **arguments, given_vec *options, char ***command,
		       struct error *error)
{
	auto_buffer struct buffer letters = { 0 };
	auto_free struct option *names = describe_to_getopt(&letters);

	optind = 0;
	for (int id, previous = 0;
	     (id = getopt_long(count, arguments, letters.bytes, names, NULL)) != -1;
	     previous = id) {
		const struct perf_option *perfs =
			find_perf_option(id == '?' || id == ':' ? optopt : id);

		if (id == OPERAND && continues_list(previous, optarg))
			id = previous;
		if (perfs && perfs->alternative)
			return fail_usage(error, _("perf's --%s is not supported: %s"), perfs->name,
					  _(perfs->alternative));
		if (id == 'i' && optarg[0] == '-' && optarg[1]) {
			id = ':';
			optopt = 'i';
		}
		if (option_with_id(id))
			vec_push(options, { option_with_id(id), optarg });
		else if (id < FIRST_PERF_OPTION)
			return refuse(id, arguments[optind - 1], error);
	}
	*command = optind < count ? arguments + optind : NULL;
	return true;
}
