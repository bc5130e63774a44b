#include "cli/store_options.h"

#include "base/i18n.h"
#include "cli/ranges.h"
#include "push/pusher.h"
#include "store/part.h"
#include "store/snapshot.h"

#include <sys/stat.h>

#define PUSH_EVERY MINUTE

void store_options_find_input(struct options *options)
{
	const char **input = &options->engine.input;
	struct stat status;

	if (options->past && !*input)
		*input = options->store.path;
	options->input_is_stored = *input && (options->past || path_is_stored(*input));
	options->input_is_snapshot =
		options->input_is_stored && stat(*input, &status) == 0 && S_ISREG(status.st_mode);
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
					options->input_is_stored && !options->input_is_snapshot;
	return push_settings_check(&options->push, error);
}
