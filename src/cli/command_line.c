#include "cli/command_line.h"

#include "base/buffer.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/mistakes.h"

#include <getopt.h>
#include <limits.h>

enum {
	OPERAND = 1, /* getopt's code for an argument that is no option */
	FIRST_PERF_OPTION = 1000,
};

/* Abbreviations that were unique before later options began the same way. */
static const struct option abbreviations[] = {
	{ "da", no_argument, NULL, OPTION_DATA },
	{ "k", required_argument, NULL, OPTION_KALLSYMS },
	{ "la", no_argument, NULL, OPTION_LANES },
};

static struct option *describe_to_getopt(struct buffer *letters)
{
	struct option *names = xcalloc(option_count + perf_option_count + COUNT_OF(abbreviations) +
					       1,
				       sizeof *names),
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
	memcpy(name, abbreviations, sizeof abbreviations);
	return names;
}

static const struct perf_option *find_perf_option(int id)
{
	for (size_t i = 0; id && i < perf_option_count; i++)
		if (id == FIRST_PERF_OPTION + (int)i || id == perf_options[i].letter)
			return &perf_options[i];
	return NULL;
}

static bool refuse_perfs_i(struct error *error)
{
	return fail_usage(
		error, _("-i takes a recording to replay; for perf top's -i, write --no-inherit"));
}

/* For getopt's two errors: ':' for a missing value, and '?'. */
static bool refuse(int id, const char *word, struct error *error)
{
	bool is_known = option_with_id(optopt) || find_perf_option(optopt);

	if (id == ':' && optopt == 'i')
		return refuse_perfs_i(error);
	if (id == ':')
		return fail_usage(error, _("%s needs a value; see heattop --help"), word);
	return refuse_option(word, is_known ? '=' : optopt, error);
}

/* The shell splits "-p 1, 2" and "-p $(pidof x)" into several words, which are one list. */
static bool continues_list(const struct given *previous, const char *word)
{
	int id = previous ? previous->entry->id : 0;

	return (id == 'p' || id == 't' || id == 'C') && !word[strspn(word, "0123456789,")];
}

/* Takes what getopt has found. `previous` is the option just before it, or NULL. */
static bool take(int id, struct given given, const struct given *previous, given_vec *options,
		 struct error *error)
{
	const struct perf_option *perfs = find_perf_option(id == '?' || id == ':' ? optopt : id);
	const char *word = given.word;

	if (perfs && perfs->alternative)
		return fail_usage(error, _("perf's --%s is not supported: %s"), perfs->name,
				  _(perfs->alternative));
	if (id == '?' || id == ':')
		return refuse(id, word, error);
	if (id == 'i' && optarg[0] == '-' && optarg[1])
		return refuse_perfs_i(error);
	if (id == OPERAND && !continues_list(previous, word))
		return refuse_operand(word, previous, error);
	if (id == OPERAND)
		given.entry = previous->entry;
	if (given.entry)
		vec_push(options, given);
	return !given.entry || !given.entry->value || check_value(&given, error);
}

bool command_line_read(int count, char **arguments, given_vec *options, char ***command,
		       struct error *error)
{
	auto_buffer struct buffer letters = { 0 };
	auto_free struct option *names = describe_to_getopt(&letters);
	const struct given *previous = NULL;

	for (optind = 0;;) {
		const char *word = arguments[MIN(optind ? optind : 1, count)];
		int id = getopt_long(count, arguments, letters.bytes, names, NULL);

		if (id == -1)
			break;
		struct given given = { option_with_id(id), optarg, .word = word,
				       .value_is_apart = optarg == arguments[optind - 1] };

		if (!check_dashes(word, error) || !take(id, given, previous, options, error))
			return false;
		previous = id < FIRST_PERF_OPTION ? &vec_last(options) : NULL;
	}
	*command = optind < count ? arguments + optind : NULL;
	return true;
}
