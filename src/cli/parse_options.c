#include "cli/parse_options.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/config.h"
#include "cli/mistakes.h"
#include "cli/option_table.h"
#include "cli/precedence.h"
#include "cli/store_options.h"
#include "cli/values.h"
#include "sampling/events/event_list.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

#define LEAST_INTERVAL (50 * MILLISECOND)

/* One option that is being applied. */
struct setting {
	int id;
	char name[32];
	const char *value;
	struct error *error;
};

static bool read_count(const struct setting *setting, uint64_t least, uint64_t most,
		       uint64_t *count)
{
	return (parse_count(setting->value, count) && *count >= least && *count <= most) ||
	       fail_usage(setting->error,
			  _("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'"),
			  setting->name, least, most, setting->value);
}

static bool read_size(const struct setting *setting, uint64_t least, uint64_t most, size_t *size)
{
	uint64_t count;

	if (!read_count(setting, least, most, &count))
		return false;
	*size = count;
	return true;
}

static bool read_time(const struct setting *setting, uint64_t least, uint64_t *time)
{
	if (!parse_duration(setting->value, time))
		return fail_usage(setting->error,
				  _("%s takes a time such as 2, 0.5, 90s or 5m, not '%s'"),
				  setting->name, setting->value);
	return (*time >= least && *time <= YEAR) ||
	       fail_usage(setting->error, _("%s must be at least %g s and at most a year"),
			  setting->name, to_seconds(least));
}

/* A time of day is only kept here, as its meaning depends on the recording. */
static bool read_range_end(const struct setting *setting, uint64_t least, uint64_t *time,
			   const char **moment)
{
	*moment = moment_is_well_formed(setting->value) ? setting->value : NULL;
	if (*moment)
		return true;
	if (parse_duration(setting->value, &(uint64_t){ 0 }))
		return read_time(setting, least, time);
	return fail_usage(
		setting->error,
		_("%s takes a time of the run such as 2 or 5m, or one such as 03:12, '2026-03-01 03:12' or '10m ago', not '%s'"),
		setting->name, setting->value);
}

static bool read_history(const struct setting *setting, size_t *budget)
{
	uint64_t bytes;

	if (!parse_size(setting->value, &bytes) || bytes < 256 * KIB ||
	    bytes > UINT64_C(32768) * MIB)
		return fail_usage(
			setting->error,
			_("--history takes a size from 256K to 32G, such as 64M, not '%s'"),
			setting->value);
	*budget = bytes;
	return true;
}

static bool read_keep_size(const struct setting *setting, uint64_t *bytes)
{
	return (parse_size(setting->value, bytes) && *bytes >= LEAST_KEEP_SIZE) ||
	       fail_usage(setting->error,
			  _("--keep-size takes a size of at least 512K, such as 1G, not '%s'"),
			  setting->value);
}

/* As seconds, "--keep 14" would delete two weeks of history. */
static bool read_keep(const struct setting *setting, uint64_t *time)
{
	if (parse_decimal(setting->value, &(double){ 0 }))
		return fail_usage(setting->error, _("--keep needs a unit, as in 14d or 12h"));
	return read_time(setting, 10 * SECOND, time);
}

static bool read_group(const struct setting *setting, struct store_settings *store)
{
	const struct group *group = getgrnam(setting->value);
	uint64_t id = group ? group->gr_gid : 0;

	if (!group && (!parse_unsigned(setting->value, &id) || id >= (gid_t)-1))
		return fail_usage(setting->error, _("there is no group '%s'"), setting->value);
	store->has_group = true;
	store->group = (gid_t)id;
	return true;
}

static bool read_percent(const struct setting *setting, double *share)
{
	auto_free char *number = xstrndup(setting->value, strcspn(setting->value, "%"));

	return (parse_decimal(number, share) && *share <= 100) ||
	       fail_usage(setting->error, _("%s takes a share from 0 to 100, not '%s'"),
			  setting->name, setting->value);
}

static bool read_log_level(const struct setting *setting, enum log_level *level)
{
	int found = text_find_word(setting->value, log_level_names);

	if (found >= 0)
		*level = (enum log_level)found;
	return found >= 0 || fail_usage(setting->error,
					_("--log-level is error, warning, info or debug, not '%s'"),
					setting->value);
}

static bool read_frame_mode(const struct setting *setting, enum frame_mode *mode)
{
	int found = text_find_word(setting->value, frame_mode_names);

	if (found >= 0)
		*mode = (enum frame_mode)found;
	return found >= 0 ||
	       fail_usage(setting->error, _("--frames is mixed, all or native, not '%s'"),
			  setting->value);
}

static bool read_debug_directories(const struct setting *setting, string_vec *directories)
{
	char *directory = parse_directory(setting->value, setting->error);

	if (directory)
		vec_push(directories, directory);
	return directory;
}

static bool read_file_name(const struct setting *setting, const char **name)
{
	struct stat status;

	*name = setting->value;
	if (stat(*name, &status) == 0 && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if (access(*name, R_OK) == 0)
		return true;
	return fail(setting->error, _("cannot read %s: %s"), *name, strerror(errno));
}

static bool read_directory(const struct setting *setting, char **directory)
{
	free(*directory);
	return (*directory = parse_directory(setting->value, setting->error));
}

static bool apply_value(struct options *options, const struct setting *setting)
{
	struct engine_settings *engine = &options->engine;
	struct sampling_settings *sampling = &engine->sampling;
	struct query *query = &options->query;
	const char *value = setting->value;
	struct error *error = setting->error;

	switch (setting->id) {
	case 'p':
	case 't':
		return parse_targets(engine->host, value,
				     setting->id == 'p' ? SCOPE_PROCESSES : SCOPE_THREADS,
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
		       read_count(setting, 1, INT_MAX, &sampling->frequency);
	case 'c':
		return read_count(setting, 1, UINT64_C(1) << 48, &sampling->period);
	case 'm':
		return parse_ring_size(value, &sampling->ring_size, error);
	case OPTION_CALL_GRAPH:
		return parse_call_graph(value, options, error);
	case OPTION_FRAMES:
		options->frames_given = true;
		return read_frame_mode(setting, &query->frames);
	case OPTION_MAX_STACK:
		return read_size(setting, 1, MAX_STACK_DEPTH, &engine->max_depth);
	case 's':
		return sort_keys_parse(value, &query->keys, error);
	case OPTION_COMMS:
		return parse_name_list(value, &options->comms, options, error);
	case OPTION_DSOS:
		return parse_name_list(value, &options->dsos, options, error);
	case OPTION_SYMBOLS:
		return parse_name_list(value, &options->symbols, options, error);
	case OPTION_PERCENT_LIMIT:
		return read_percent(setting, &query->least_percent);
	case OPTION_PERCENTAGE:
		query->relative = strcasecmp(value, "relative") == 0;
		return query->relative || strcasecmp(value, "absolute") == 0 ||
		       fail_usage(error, _("--percentage is absolute or relative, not '%s'"),
				  value);
	case 'E':
		return read_size(setting, 0, INT_MAX, &query->most_rows);
	case 'd':
		return read_time(setting, LEAST_INTERVAL, &options->delay);
	case OPTION_WINDOW:
		return read_time(setting, LEAST_INTERVAL, &options->window);
	case OPTION_HISTORY:
		return read_history(setting, &engine->history.budget);
	case OPTION_DURATION:
		return read_time(setting, MILLISECOND, &engine->duration);
	case OPTION_EVERY:
		return read_time(setting, LEAST_INTERVAL, &options->every);
	case OPTION_FROM:
		return read_range_end(setting, 0, &query->window.from,
				      &options->window_moments.from);
	case OPTION_TO:
		return read_range_end(setting, MILLISECOND, &query->window.to,
				      &options->window_moments.to);
	case OPTION_BASELINE_FROM:
		query->baseline.to = query->baseline.to ? query->baseline.to : FOREVER;
		return read_range_end(setting, 0, &query->baseline.from,
				      &options->baseline_moments.from);
	case OPTION_BASELINE_TO:
		query->baseline.to = FOREVER;
		return read_range_end(setting, MILLISECOND, &query->baseline.to,
				      &options->baseline_moments.to);
	case OPTION_FORMAT:
		options->format_given = true;
		return format_parse(value, &options->format, error);
	case 'o':
		options->output = value;
		return *value || fail_usage(error, _("the file name after -o is empty"));
	case OPTION_LOG:
		options->log = value;
		return *value || fail_usage(error, _("the file name after --log is empty"));
	case OPTION_LOG_LEVEL:
		options->log_level_given = true;
		return read_log_level(setting, &options->log_level);
	case OPTION_DEBUG_DIR:
		return read_debug_directories(setting, &engine->symbols.debug_directories);
	case OPTION_SYMFS:
		return read_directory(setting, &engine->symbols.symfs);
	case OPTION_GUESTMOUNT:
		return read_directory(setting, &engine->symbols.guests.mount);
	case OPTION_GUESTKALLSYMS:
		return read_file_name(setting, &engine->symbols.guests.kallsyms);
	case OPTION_GUESTMODULES:
		return read_file_name(setting, &engine->symbols.guests.modules);
	case 'f':
		return read_count(setting, 0, INT64_MAX, &query->least_samples);
	case 'r':
		return read_size(setting, 1, 99, &options->priority);
	case 'w':
		return parse_widths(value, &options->columns, error);
	case OPTION_FIELDS:
		return parse_fields(value, options, error);
	case OPTION_FIRST_EVENT:
		return read_size(setting, 0, MAX_EVENTS - 1, &options->first_event);
	case OPTION_IGNORE_CALLEES:
		return parse_last_frames(value, options, error);
	case OPTION_RECORD:
		engine->record = value;
		return (*value && strcmp(value, "-") != 0) ||
		       fail_usage(error, _("--record takes the name of a file"));
	case 'i':
		engine->input = value;
		return *value || fail_usage(error, _("the file name after -i is empty"));
	case OPTION_BASELINE:
		query->against_reference = true;
		return read_file_name(setting, &engine->baseline);
	case OPTION_STORE:
		options->store.path = value;
		return *value || fail_usage(error, _("the directory after --store is empty"));
	case OPTION_STORE_GROUP:
		return read_group(setting, &options->store);
	case OPTION_KEEP:
		return read_keep(setting, &options->store.keep);
	case OPTION_KEEP_SIZE:
		return read_keep_size(setting, &options->store.keep_size);
	case OPTION_PUSH:
		options->push.url = value;
		return true;
	case OPTION_LABEL:
		vec_push(&options->push.labels, xstrdup(value));
		return true;
	case OPTION_PUSH_HEADERS:
		return read_file_name(setting, &options->push.headers_path);
	case OPTION_ANNOTATE:
		query->listing.mode = LISTING_MIXED;
		query->listing.symbol = value;
		return *value || fail_usage(error, _("the name after --annotate is empty"));
	case 'M':
		query->listing.syntax = strcasecmp(value, "intel") == 0 ? SYNTAX_INTEL : SYNTAX_ATT;
		return query->listing.syntax == SYNTAX_INTEL || strcasecmp(value, "att") == 0 ||
		       fail_usage(error, _("-M is att or intel, not '%s'"), value);
	case OPTION_PREFIX:
		return read_directory(setting, &engine->symbols.source_prefix);
	case OPTION_PREFIX_STRIP:
		return read_size(setting, 0, PATH_MAX, &engine->symbols.stripped_levels);
	case 'k':
		return read_file_name(setting, &engine->symbols.vmlinux);
	case OPTION_KALLSYMS:
		return read_file_name(setting, &engine->symbols.kallsyms);
	default:
		abort(); /* an option in the table has no case here */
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
		{ OPTION_TREE, &scope->tree },
		{ OPTION_OFF_CPU, &options->off_cpu },
		{ 'g', &options->call_graph },
		{ 'K', &query->filter.hide_kernel },
		{ 'U', &query->filter.hide_user },
		{ OPTION_IDLE, &query->filter.show_idle },
		{ OPTION_HIDE_IDLE, &query->filter.hide_idle_waits },
		{ OPTION_LONGEST, &query->by_longest },
		{ OPTION_LANES, &options->lanes },
		{ OPTION_STALLS, &options->stalls },
		{ 'n', &options->columns.samples },
		{ 'v', &options->columns.offsets },
		{ OPTION_TOTAL_PERIOD, &options->columns.period },
		{ OPTION_ASM_RAW, &options->columns.bytes },
		{ OPTION_NO_SOURCE, &options->no_source },
		{ OPTION_IGNORE_VMLINUX, &options->engine.symbols.ignore_vmlinux },
		{ 'z', &options->zero },
		{ OPTION_STDIO, &options->stdio },
		{ OPTION_DAEMON, &options->daemon },
		{ OPTION_PAST, &options->past },
		{ OPTION_DATA, &options->engine.sampling.data },
		{ OPTION_GUEST, &options->engine.sampling.guests },
		{ OPTION_NO_RUNTIMES, &options->engine.symbols.no_runtimes },
		{ OPTION_JVM_ATTACH, &options->engine.symbols.jvm_attach },
		{ OPTION_DOTNET_ATTACH, &options->engine.symbols.dotnet_attach },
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

static bool apply(struct options *options, const struct given *given, struct error *error)
{
	struct setting setting = { given->entry->id, .value = given->value, .error = error };

	snprintf(setting.name, sizeof setting.name, "--%s",
		 given->entry->name ? given->entry->name : "");
	if (!given->entry->value)
		apply_flag(options, setting.id);
	return !given->entry->value || apply_value(options, &setting) || refuse_value(given, error);
}

static void free_givens(struct givens *givens)
{
	vec_free(&givens->typed);
	vec_free(&givens->configured);
}

static bool apply_config(struct options *options, const char *path, struct givens *givens,
			 struct error *error)
{
	const given_vec *typed = &givens->typed;

	if (!path || given_find(typed, OPTION_NO_CONFIG) || given_find(typed, 'h') ||
	    given_find(typed, 'V'))
		return true;
	if (!config_read(path, &givens->configured, &options->strings, error))
		return false;
	if (givens->configured.count)
		vec_push(&options->files_read, xstrdup(path));
	vec_foreach(line, &givens->configured)
		if (!config_line_is_overridden(line, givens) && !apply(options, line, error))
			return config_blame(path, line->line, error);
	return true;
}

bool options_parse(struct options *options, const struct host *host, const char *config, int count,
		   char **arguments, struct error *error)
{
	CLEANUP(free_givens) struct givens givens = { 0 };

	options_init(options, host);
	if (!command_line_read(count, arguments, &givens.typed, &options->command, error))
		return false;
	givens.has_command = options->command;
	if (!store_options_check_typed(&givens.typed, error) ||
	    !apply_config(options, config, &givens, error))
		return false;
	vec_foreach(given, &givens.typed)
		if (!apply(options, given, error))
			return false;
	return true;
}
