#include "cli/store_options.h"

#include "base/i18n.h"
#include "cli/ranges.h"
#include "push/pusher.h"
#include "store/part.h"
#include "store/snapshot.h"

#include <sys/stat.h>

#define PUSH_EVERY MINUTE

static bool check_needs_recorder(const given_vec *typed, struct error *error)
{
	static const int ids[] = { OPTION_STORE_GROUP, OPTION_KEEP, OPTION_KEEP_SIZE, OPTION_LABEL,
				   OPTION_PUSH_HEADERS };

	for (size_t i = 0; i < COUNT_OF(ids); i++)
		if (given_find(typed, ids[i]))
			return fail_usage(error,
					  _("--%s is for the recorder, so it needs --daemon"),
					  option_with_id(ids[i])->name);
	return !given_find(typed, OPTION_STORE) || given_find(typed, OPTION_PAST) ||
	       fail_usage(error,
			  _("--store needs --past to open that store, or --daemon to record"));
}

bool store_options_check_typed(const given_vec *typed, struct error *error)
{
	const struct given *input = given_find(typed, 'i');

	if (given_find(typed, OPTION_DAEMON) || given_find(typed, 'h'))
		return true;
	/* A name would be looked up among the processes of today. */
	vec_foreach(given, typed)
		if ((given->entry->id == 'p' || given->entry->id == 't') &&
		    given->value[strspn(given->value, "0123456789, ")] &&
		    (given_find(typed, OPTION_PAST) || (input && path_is_stored(input->value))))
			return fail_usage(
				error,
				_("in a store, -p and -t take numbers; choose by name with --comms"));
	return check_needs_recorder(typed, error);
}

void store_options_find_input(struct options *options)
{
	const char **input = &options->engine.input;

	if (options->past && !*input)
		*input = options->store.path;
	options->input_is_stored = *input && (options->past || path_is_stored(*input));
}

static bool check_recorder(const struct options *options, struct error *error)
{
	const struct engine_settings *engine = &options->engine;

	if (engine->input)
		return fail_usage(error, _("--daemon records; leave out -i and --past"));
	if (options->output || options->format_given || options->query.listing.mode ||
	    engine->baseline || options_have_range(options))
		return fail_usage(
			error,
			_("--daemon writes no report; make one from the store with --past, or with -i"));
	if (options->every && !options->push.url)
		return fail_usage(error, _("with --daemon, --every is for --push"));
	return options->every % SECOND == 0 ||
	       fail_usage(error, _("with --push, --every takes whole seconds"));
}

static void set_recorders_defaults(struct options *options)
{
	if (!options->log && !options->log_level_given)
		options->log_level = LOG_WARNING;
	options->push.every = options->every ? options->every : PUSH_EVERY;
	options->every = 0;
	options->engine.is_recorder = options->engine.sampling.runs_all_day = true;
}

static bool check_past(const struct options *options, struct error *error)
{
	const char *path = options->store.path;

	if (options->engine.input != path)
		return fail_usage(error,
				  _("-i and --past both say what to open; give only one of them"));
	return access(path, F_OK) == 0 ||
	       fail(error,
		    _("there is no store at %s; start the recorder with sudo systemctl enable --now heattop"),
		    path);
}

static bool is_regular_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool store_options_resolve(struct options *options, struct error *error)
{
	bool has_lists = options->comms.count || options->dsos.count || options->symbols.count;

	if ((options->daemon || options->format == FORMAT_HEAT) && !parts_are_supported(error))
		return false;
	if (options->push.url && !options->daemon)
		return fail_usage(error,
				  _("--push sends what the recorder stores, so it needs --daemon"));
	if (has_lists && (options->daemon || options->format == FORMAT_HEAT))
		return fail_usage(
			error,
			_("a store or a snapshot has all that is sampled; give --comms, --dsos and --symbols when you open it"));
	if (options->daemon ? !check_recorder(options, error)
			    : options->past && !check_past(options, error))
		return false;
	if (options->daemon)
		set_recorders_defaults(options);
	options->engine.follows_store = options->activity == ACTIVITY_SCREEN &&
					options->input_is_stored &&
					!is_regular_file(options->engine.input);
	return push_settings_check(&options->push, error);
}
