#include "cli/resolve_options.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/path_checks.h"
#include "cli/ranges.h"
#include "cli/store_options.h"
#include "store/writer.h"

/* The screen's times are multiples of this, so that its slices stay few. */
#define TIME_GRAIN (50 * MILLISECOND)

#define LIVE_WINDOW (10 * SECOND)
#define STORE_WINDOW MINUTE
#define LIVE_INTERVALS (2 * MINUTE)

enum {
	REPORTED_LANE_COLUMNS = 100
};

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	return b ? greatest_common_divisor(b, a % b) : a;
}

static enum activity choose_activity(const struct options *options, bool on_terminal)
{
	if (options->daemon)
		return ACTIVITY_DAEMON;
	/* The screen can move on from a range in a store, as it has all other times too. */
	if (options->format_given || options->output || options->every ||
	    (options_have_range(options) && !options->input_is_stored))
		return ACTIVITY_REPORT;
	if (on_terminal && !options->stdio)
		return ACTIVITY_SCREEN;
	return options->engine.duration || options->engine.input ? ACTIVITY_REPORT
								 : ACTIVITY_FRAMES;
}

static bool check_agreement(const struct options *options, struct error *error)
{
	const struct sampling_settings *sampling = &options->engine.sampling;

	if (sampling->frequency && sampling->period)
		return fail_usage(
			error, _("-F and -c both say how often to sample; give only one of them"));
	if (options->query.filter.hide_kernel && options->query.filter.hide_user)
		return fail_usage(error,
				  _("-K and -U together hide everything; give only one of them"));
	if (options->off_cpu && sampling->scope.cpus.count)
		return fail_usage(
			error,
			_("--off-cpu cannot be limited with -C, as a thread may wake on any CPU"));
	if (options->off_cpu && sampling->events.count && options->activity != ACTIVITY_SCREEN &&
	    options->activity != ACTIVITY_DAEMON && options->format != FORMAT_SUMMARY)
		return fail_usage(
			error,
			_("a report is of waits or of events; give only one of --off-cpu and -e"));
	if (options->every && options_have_range(options))
		return fail_usage(
			error,
			_("--every reports on every interval; leave out --from, --to and the baseline"));
	if (options->query.listing.mode && !format_has_rows(options->format))
		return fail_usage(error, _("--annotate needs the text or json format"));
	if ((options->lanes || options->stalls) && !format_has_rows(options->format))
		return fail_usage(error, _("--lanes and --stalls need the text or json format"));
	if (options->engine.symbols.stripped_levels && !options->engine.symbols.source_prefix)
		return fail_usage(error, _("--prefix-strip needs --prefix"));
	if ((options->query.baseline.to || options->engine.baseline) &&
	    !format_can_compare(options->format))
		return fail_usage(
			error,
			_("that format cannot hold a comparison; use text, summary or json"));
	if (options->every && !format_is_appendable(options->format) &&
	    !(options->output && strchr(options->output, '%')))
		return fail_usage(
			error,
			_("in that format each interval needs a file of its own; give -o a pattern, such as %s"),
			options->format == FORMAT_HEAT ? "heattop-%s.heat" : "heattop-%s.pb.gz");
	if ((options->format == FORMAT_PPROF || options->format == FORMAT_HEAT) &&
	    !options->output && isatty(STDOUT_FILENO))
		return fail_usage(error, _("the %s format is not text; name a file with -o"),
				  options->format == FORMAT_HEAT ? "heat" : "pprof");
	return true;
}

static bool check_recordings(const struct options *options, struct error *error)
{
	const struct engine_settings *engine = &options->engine;
	const struct sampling_settings *sampling = &engine->sampling;

	if (!paths_check_conflicts(options, error))
		return false;
	if (engine->baseline && options->query.baseline.to)
		return fail_usage(
			error,
			_("--baseline and a baseline range both say what to compare with; give only one of them"));
	if (engine->input &&
	    (options->command || engine->record || sampling->events.count || sampling->frequency ||
	     sampling->period || sampling->scope.cgroup || sampling->scope.kind == SCOPE_USER))
		return fail_usage(
			error,
			_("-i replays what was sampled; leave out -e, -F, -c, -u, -G, --record and the command"));
	return true;
}

static bool check_tree(const struct options *options, struct error *error)
{
	const struct scope *scope = &options->engine.sampling.scope;

	if (!scope->tree)
		return true;
	if (options->engine.input)
		return fail_usage(error,
				  _("--tree is for a live run with -p; leave it out, or -i"));
	if (scope->kind != SCOPE_PROCESSES)
		return fail_usage(
			error,
			_("--tree takes in the descendants of the processes that -p names; give -p, or leave it out"));
	if (scope->no_inherit)
		return fail_usage(
			error,
			_("--tree takes in descendants and --no-inherit leaves them out; give only one of them"));
	return true;
}

/* With --format, the name may be any. */
static bool check_report_name(const struct options *options, struct error *error)
{
	return !options->output || options->format_given ||
	       format_check_name(options->output, error);
}

static void resolve_history(struct options *options)
{
	struct profile_settings *history = &options->engine.history;
	const struct query *query = &options->query;

	if (options->activity == ACTIVITY_DAEMON) {
		history->tick = options->push.url
					? greatest_common_divisor(options->push.every, STORE_TICK)
					: STORE_TICK;
		history->fine_for = FOREVER;
		options->engine.news_every = history->tick;
		return;
	}
	if (options->activity == ACTIVITY_REPORT) {
		*history = (struct profile_settings){
			.budget = history->budget,
			.tick = options->every ? options->every : FOREVER,
			.fine_for = FOREVER,
			.marks = { query->window.from, query->window.to, query->baseline.from,
				   query->baseline.to },
		};
		/* A snapshot has a timeline, unless it is of an interval that a replay stops after.
		 */
		if (options->format == FORMAT_HEAT && !(options->every && options->engine.input)) {
			history->tick = greatest_common_divisor(options->every, SECOND);
			history->fine_for = options->every ? FOREVER : 5 * MINUTE;
		}
		options->engine.news_every = options->every;
		options->engine.paced = options->every;
		return;
	}
	if (!options->window)
		options->window = !options->engine.input          ? LIVE_WINDOW
				  : options->engine.follows_store ? STORE_WINDOW
								  : YEAR;
	options->delay = (options->delay + TIME_GRAIN / 2) / TIME_GRAIN * TIME_GRAIN;
	options->window = options->zero
				  ? options->delay
				  : (options->window + TIME_GRAIN / 2) / TIME_GRAIN * TIME_GRAIN;
	history->tick = greatest_common_divisor(
		greatest_common_divisor(options->delay, options->window), SECOND);
	history->fine_for =
		MIN(options->window + options->delay, history->tick == SECOND ? HOUR : 5 * MINUTE) +
		SECOND;
	options->engine.news_every = options->delay;
}

static void resolve_stacks(struct options *options)
{
	struct sampling_settings *sampling = &options->engine.sampling;
	struct query *query = &options->query;
	bool on_screen = options->activity == ACTIVITY_SCREEN;

	if (!options->frames_given &&
	    (on_screen || options->format == FORMAT_HTML || options->format == FORMAT_SVG ||
	     options->format == FORMAT_SUMMARY))
		query->frames = MODE_MIXED;
	if (!options->stacks_given &&
	    (on_screen || options->daemon || options->call_graph || options->off_cpu ||
	     options->stalls || options->children == CHOICE_YES || query->frames == MODE_MIXED ||
	     !format_has_rows(options->format) || query->last_frames))
		sampling->stacks = STACKS_AUTO;
	if (sampling->stacks == STACKS_NONE)
		return;
	query->totals = options->children != CHOICE_NO;
	if (query->totals && (options->call_graph || options->children == CHOICE_YES))
		query->order = ORDER_BY_TOTAL;
	if (on_screen || !(options->call_graph || options->stacks_given || options->off_cpu))
		return;
	query->chains = query->order == ORDER_BY_TOTAL ? CHAINS_OF_CALLEES : CHAINS_OF_CALLERS;
	if (options->chain_order)
		query->chains = options->chain_order;
}

static void resolve_filter(struct options *options)
{
	struct filter *filter = &options->query.filter;

	vec_foreach(dso, &options->dsos)
		memmove(*dso, text_base_name(*dso), strlen(text_base_name(*dso)) + 1);
	vec_foreach(comm, &options->comms)
		(*comm)[MIN(strlen(*comm), COMM_SIZE - 1)] = '\0'; /* as the kernel cuts it */
	filter->hide_idle_waits |=
		options->format == FORMAT_SUMMARY && options->activity == ACTIVITY_REPORT;
	filter->allowed[KEY_COMM] = &options->comms;
	filter->allowed[KEY_DSO] = &options->dsos;
	filter->allowed[KEY_SYMBOL] = &options->symbols;
}

static void resolve_columns(struct options *options)
{
	struct query *query = &options->query;

	for (size_t i = 0; i < query->keys.count; i++)
		sort_keys_add(&options->field_keys, query->keys.keys[i]);
	query->keys = options->field_keys;
	if (query->listing.mode && options->no_source)
		query->listing.mode = LISTING_INSTRUCTIONS;
}

/* Single intervals are kept only if something can ask for them. */
static void resolve_intervals(struct options *options)
{
	struct query *query = &options->query;
	bool on_screen = options->activity == ACTIVITY_SCREEN;

	query->stretches =
		!on_screen && (query->by_longest || columns_have_longest(&options->columns));
	query->lane_columns = options->lanes ? REPORTED_LANE_COLUMNS : 0;
	if (options->stalls && !on_screen)
		query->stalls = STALLS_OF_BOTH;
	if (options->input_is_stored || options->daemon)
		return;
	if (on_screen || options->format == FORMAT_JSON || query_reads_intervals(query))
		options->engine.history.intervals_for =
			options->activity == ACTIVITY_REPORT || options->engine.input
				? FOREVER
				: MAX(LIVE_INTERVALS, options->window + options->delay);
}

static void resolve_machines_and_data(struct options *options)
{
	struct sampling_settings *sampling = &options->engine.sampling;
	const struct guest_files *guests = &options->engine.symbols.guests;
	struct sort_keys *keys = &options->query.keys;

	sampling->guests |= guests->mount || guests->kallsyms || guests->modules;
	sampling->data |= sort_keys_tell_data(keys);
	options->engine.symbols.variables = sampling->data || options->off_cpu;
	if (sampling->data && !keys->count && !options->off_cpu)
		*keys = (struct sort_keys){
			{ KEY_DSO_DADDR, KEY_SYMBOL_DADDR, KEY_DSO, KEY_SYMBOL }, 4
		};
}

bool options_resolve(struct options *options, bool on_terminal, struct error *error)
{
	if (!activity_is_a_run(options->activity))
		return true;
	store_options_find_input(options);
	options->activity = choose_activity(options, on_terminal);
	if (options->output && !options->format_given)
		options->format = format_for_file(options->output);
	if (options->output && text_equal(options->output, "-"))
		options->output = NULL;
	if (!store_options_resolve(options, error) || !check_agreement(options, error) ||
	    !check_recordings(options, error) || !check_tree(options, error) ||
	    !check_report_name(options, error) || !ranges_resolve(options, error))
		return false;
	resolve_history(options);
	resolve_stacks(options);
	resolve_filter(options);
	resolve_columns(options);
	resolve_intervals(options);
	options->engine.untranslated =
		options->activity != ACTIVITY_SCREEN && format_is_for_machines(options->format);
	resolve_machines_and_data(options);
	options->engine.counts_command_lines = sort_keys_have(&options->query.keys, KEY_CMDLINE);
	options->engine.command_lines =
		options->activity == ACTIVITY_SCREEN || options->activity == ACTIVITY_DAEMON ||
		options->format == FORMAT_HEAT || options->engine.counts_command_lines;
	if (options->off_cpu)
		options->query.measure = MEASURE_WAITS;
	options->engine.record_waits = options->off_cpu;
	options->engine.sampling.waits = options->off_cpu && options->activity != ACTIVITY_SCREEN;
	/* Lanes and a summary show the running too, and a store or a snapshot serves every view. */
	options->engine.sampling.waits_only = options->engine.sampling.waits && !options->lanes &&
					      !options->daemon && options->format != FORMAT_HEAT &&
					      options->format != FORMAT_SUMMARY;
	return true;
}

void options_fit_run(struct options *options, const struct engine_status *status)
{
	struct query *query = &options->query;

	if (!options->off_cpu && options->first_event < status->event_count)
		query->event = (unsigned)options->first_event;

	if (!status->event_count && !options->off_cpu) {
		options->off_cpu = true;
		query->measure = MEASURE_WAITS;
		resolve_stacks(options);
	}
	if (!status->stacks) {
		query->totals = false;
		query->chains = CHAINS_NONE;
		query->order = ORDER_BY_SELF;
	}
}
