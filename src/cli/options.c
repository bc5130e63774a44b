#include "cli/options.h"

#include "base/i18n.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/option_table.h"
#include "cli/values.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

enum {
	OPERAND = 1, /* getopt's code for an argument that is no option */
};

#define LEAST_INTERVAL (50 * MILLISECOND)
#define LONGEST_TIME (366 * (24 * HOUR))

/* One option as it was given. */
struct given {
	int id;
	char name[32];
	const char *value;
	struct error *error;
};

static bool read_count(const struct given *given, uint64_t least, uint64_t most, uint64_t *count)
{
	return (parse_count(given->value, count) && *count >= least && *count <= most) ||
	       fail_usage(given->error,
			  _("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'"),
			  given->name, least, most, given->value);
}

static bool read_size(const struct given *given, uint64_t least, uint64_t most, size_t *size)
{
	uint64_t count;

	if (!read_count(given, least, most, &count))
		return false;
	*size = count;
	return true;
}

static bool read_time(const struct given *given, uint64_t least, uint64_t *time)
{
	if (!parse_duration(given->value, time))
		return fail_usage(given->error,
				  _("%s takes a time such as 2, 0.5, 90s or 5m, not '%s'"),
				  given->name, given->value);
	return (*time >= least && *time <= LONGEST_TIME) ||
	       fail_usage(given->error, _("%s must be at least %g s and at most a year"),
			  given->name, to_seconds(least));
}

static bool read_history(const struct given *given, size_t *budget)
{
	uint64_t bytes;

	if (!parse_size(given->value, &bytes) || bytes < 256 * KIB || bytes > UINT64_C(32768) * MIB)
		return fail_usage(
			given->error,
			_("--history takes a size from 256K to 32G, such as 64M, not '%s'"),
			given->value);
	*budget = bytes;
	return true;
}

static bool read_percent(const struct given *given, double *share)
{
	auto_free char *number = xstrndup(given->value, strcspn(given->value, "%"));

	return (parse_decimal(number, share) && *share <= 100) ||
	       fail_usage(given->error, _("%s takes a share from 0 to 100, not '%s'"), given->name,
			  given->value);
}

static bool read_debug_directories(const struct given *given, string_vec *directories)
{
	char *directory = parse_directory(given->value, given->error);

	if (directory)
		vec_push(directories, directory);
	return directory;
}

static bool read_file_name(const struct given *given, const char **name)
{
	struct stat status;

	*name = given->value;
	if (stat(*name, &status) == 0 && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if (access(*name, R_OK) == 0)
		return true;
	return fail(given->error, _("cannot read %s: %s"), *name, strerror(errno));
}

static bool read_directory(const struct given *given, char **directory)
{
	free(*directory);
	return (*directory = parse_directory(given->value, given->error));
}

static bool apply_value(struct options *options, const struct given *given)
{
	struct engine_settings *engine = &options->engine;
	struct sampling_settings *sampling = &engine->sampling;
	struct query *query = &options->query;
	const char *value = given->value;
	struct error *error = given->error;

	switch (given->id) {
	case 'p':
	case 't':
		return parse_targets(engine->host, value,
				     given->id == 'p' ? SCOPE_PROCESSES : SCOPE_THREADS,
				     &sampling->scope, error);
	case 'u':
		return parse_user(value, &sampling->scope, error);
	case 'C':
		return parse_ranges(value, MAX_CPUS, &sampling->scope.cpus) ||
		       fail_usage(error, _("bad CPU list '%s'; write it as in 0,2-3"), value);
	case 'G':
		sampling->scope.cgroup = value;
		return *value || fail_usage(error, _("the cgroup after -G is empty"));
	case 'e':
		return event_list_parse(engine->host, value, &sampling->events, error);
	case 'F':
		sampling->frequency = FREQUENCY_MAX;
		return strcasecmp(value, "max") == 0 ||
		       read_count(given, 1, INT_MAX, &sampling->frequency);
	case 'c':
		return read_count(given, 1, UINT64_C(1) << 48, &sampling->period);
	case 'm':
		return parse_ring_size(value, &sampling->ring_size, error);
	case OPTION_CALL_GRAPH:
		return parse_call_graph(value, options, error);
	case OPTION_MAX_STACK:
		return read_size(given, 1, MAX_STACK_DEPTH, &engine->max_depth);
	case 's':
		return sort_keys_parse(value, &query->keys, error);
	case OPTION_COMMS:
		return parse_name_list(value, &options->comms, error);
	case OPTION_DSOS:
		return parse_name_list(value, &options->dsos, error);
	case OPTION_SYMBOLS:
		return parse_name_list(value, &options->symbols, error);
	case OPTION_PERCENT_LIMIT:
		return read_percent(given, &query->least_percent);
	case OPTION_PERCENTAGE:
		query->relative = strcasecmp(value, "relative") == 0;
		return query->relative || strcasecmp(value, "absolute") == 0 ||
		       fail_usage(error, _("--percentage is absolute or relative, not '%s'"),
				  value);
	case 'E':
		return read_size(given, 0, INT_MAX, &query->most_rows);
	case 'd':
		return read_time(given, LEAST_INTERVAL, &options->delay);
	case OPTION_WINDOW:
		return read_time(given, LEAST_INTERVAL, &options->window);
	case OPTION_HISTORY:
		return read_history(given, &engine->history.budget);
	case OPTION_DURATION:
		return read_time(given, MILLISECOND, &engine->duration);
	case OPTION_EVERY:
		return read_time(given, LEAST_INTERVAL, &options->every);
	case OPTION_FROM:
		return read_time(given, 0, &query->window.from);
	case OPTION_TO:
		return read_time(given, MILLISECOND, &query->window.to);
	case OPTION_BASELINE_FROM:
		query->baseline.to = query->baseline.to ? query->baseline.to : FOREVER;
		return read_time(given, 0, &query->baseline.from);
	case OPTION_BASELINE_TO:
		return read_time(given, MILLISECOND, &query->baseline.to);
	case OPTION_FORMAT:
		options->format_given = true;
		return format_parse(value, &options->format, error);
	case 'o':
		options->output = value;
		return *value || fail_usage(error, _("the file name after -o is empty"));
	case OPTION_DEBUG_DIR:
		return read_debug_directories(given, &engine->symbols.debug_directories);
	case OPTION_SYMFS:
		return read_directory(given, &engine->symbols.symfs);
	case OPTION_GUESTMOUNT:
		return read_directory(given, &engine->symbols.guests.mount);
	case OPTION_GUESTKALLSYMS:
		return read_file_name(given, &engine->symbols.guests.kallsyms);
	case OPTION_GUESTMODULES:
		return read_file_name(given, &engine->symbols.guests.modules);
	case OPTION_RECORD:
		engine->record = value;
		return (*value && strcmp(value, "-") != 0) ||
		       fail_usage(error, _("--record takes the name of a file"));
	case 'i':
		engine->input = value;
		return *value || fail_usage(error, _("the file name after -i is empty"));
	case OPTION_BASELINE:
		query->against_reference = true;
		return read_file_name(given, &engine->baseline);
	case OPTION_ANNOTATE:
		query->listing.mode = LISTING_MIXED;
		query->listing.symbol = value;
		return *value || fail_usage(error, _("the name after --annotate is empty"));
	case 'M':
		query->listing.syntax = strcasecmp(value, "intel") == 0 ? SYNTAX_INTEL : SYNTAX_ATT;
		return query->listing.syntax == SYNTAX_INTEL || strcasecmp(value, "att") == 0 ||
		       fail_usage(error, _("-M is att or intel, not '%s'"), value);
	case OPTION_PREFIX:
		return read_directory(given, &engine->symbols.source_prefix);
	case OPTION_PREFIX_STRIP:
		return read_size(given, 0, PATH_MAX, &engine->symbols.stripped_levels);
	case 'k':
		return read_file_name(given, &engine->symbols.vmlinux);
	default:
		return read_file_name(given, &engine->symbols.kallsyms);
	}
}

static void apply_flag(struct options *options, int id)
{
	struct scope *scope = &options->engine.sampling.scope;
	struct query *query = &options->query;
	const struct {
		int id;
		bool *flag;
	} flags[] = {
		{ OPTION_NO_INHERIT, &scope->no_inherit },
		{ OPTION_OFF_CPU, &options->off_cpu },
		{ 'g', &options->call_graph },
		{ 'K', &query->filter.hide_kernel },
		{ 'U', &query->filter.hide_user },
		{ OPTION_IDLE, &query->filter.show_idle },
		{ 'n', &options->show_samples },
		{ 'v', &options->verbose },
		{ 'z', &options->zero },
		{ OPTION_STDIO, &options->stdio },
		{ OPTION_DATA, &options->engine.sampling.data },
		{ OPTION_GUEST, &options->engine.sampling.guests },
		{ OPTION_JVM_ATTACH, &options->engine.symbols.jvm_attach },
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		*flags[i].flag |= flags[i].id == id;
	if (id == 'a' && scope->kind == SCOPE_DEFAULT)
		scope->kind = SCOPE_ALL;
	else if (id == OPTION_CHILDREN || id == OPTION_NO_CHILDREN)
		options->children = id == OPTION_CHILDREN ? CHOICE_YES : CHOICE_NO;
	else if (id == OPTION_INLINE || id == OPTION_NO_INLINE)
		query->inlines = id == OPTION_INLINE;
	else if (id == 'H')
		query->shape = SHAPE_HIERARCHY;
	else if (id == OPTION_CHECK || id == OPTION_LIST_EVENTS)
		options->activity = id == OPTION_CHECK ? ACTIVITY_CHECK : ACTIVITY_LIST_EVENTS;
	else if (id == 'h' || id == 'V')
		options->activity = id == 'h' ? ACTIVITY_HELP : ACTIVITY_VERSION;
}

static const struct option_entry *find_entry(int id)
{
	for (size_t i = 0; id && i < option_count; i++)
		if (option_table[i].id == id)
			return &option_table[i];
	return NULL;
}

static struct option *describe_to_getopt(struct buffer *letters)
{
	struct option *names = xcalloc(option_count + 1, sizeof *names), *name = names;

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
	return names;
}

static bool refuse(int id, const char *word, struct error *error)
{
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
	if (find_entry(optopt))
		return fail_usage(error, _("--%s takes no value"), find_entry(optopt)->name);
	if (optopt)
		return fail_usage(error, _("unknown option -%c; see heattop --help"), optopt);
	return fail_usage(error, _("unknown or ambiguous option %s; see heattop --help"), word);
}

/* As the shell splits -p 1, 2 and -p $(pidof x). */
static bool continues_list(int previous, const char *word)
{
	return (previous == 'p' || previous == 't' || previous == 'C') &&
	       !word[strspn(word, "0123456789,")];
}

bool options_parse(struct options *options, const struct host *host, int count, char **arguments,
		   struct error *error)
{
	auto_buffer struct buffer letters = { 0 };
	auto_free struct option *names = describe_to_getopt(&letters);

	*options = (struct options){
		.engine = { .host = host,
			    .history.budget = 64 * MIB,
			    .max_depth = DEFAULT_STACK_DEPTH },
		.query = { .window.to = FOREVER, .inlines = true, .least_chain_percent = 0.5 },
		.delay = SECOND,
	};
	optind = 0;
	for (int id, previous = 0;
	     (id = getopt_long(count, arguments, letters.bytes, names, NULL)) != -1;
	     previous = id) {
		if (id == OPERAND && continues_list(previous, optarg))
			id = previous;
		const struct option_entry *entry = find_entry(id);
		struct given given = { .id = id, .value = optarg, .error = error };

		if (!entry)
			return refuse(id, arguments[optind - 1], error);
		snprintf(given.name, sizeof given.name, "--%s", entry->name ? entry->name : "");
		if (!entry->value)
			apply_flag(options, id);
		else if (!apply_value(options, &given))
			return false;
	}
	options->command = optind < count ? arguments + optind : NULL;
	return true;
}

void options_deinit(struct options *options)
{
	struct engine_settings *engine = &options->engine;

	vec_free(&engine->sampling.scope.ids);
	vec_free(&engine->sampling.scope.cpus);
	vec_free(&engine->sampling.events);
	string_vec_free(&engine->symbols.debug_directories);
	free(engine->symbols.symfs);
	free(engine->symbols.source_prefix);
	free(engine->symbols.guests.mount);
	string_vec_free(&options->comms);
	string_vec_free(&options->dsos);
	string_vec_free(&options->symbols);
}
