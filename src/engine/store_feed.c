#include "engine/store_feed.h"

#include "base/i18n.h"
#include "base/number.h"
#include "store/reader.h"

enum {
	QUICK_CELLS = 8192, /* as many as a quick query draws from a live run */
};

struct store_feed {
	struct feed base;
	struct run_state *run;
	struct store_reader *reader;
	struct block_selection selection;
	uint64_t next_look;
};

static struct store_feed *as_store(const struct feed *feed)
{
	return (struct store_feed *)feed;
}

static void describe(struct store_feed *feed)
{
	const struct catalog *catalog = store_reader_catalog(feed->reader);
	struct run_state *run = feed->run;
	struct engine_status *status = &run->status;

	catalog_describe(catalog, status);
	/* One of nothing but waits is shown as --off-cpu would show it. */
	status->stacks = catalog->blocks.count ? status->stacks && (feed->selection.stacks ||
								    !catalog->event_count)
					       : feed->selection.stacks;
	/* Until a recorder's first slice comes, this holds the place of its event. */
	if (!catalog->blocks.count && !catalog->event_count) {
		status->events[status->event_count++] =
			(struct event_info){ .in_nanoseconds = true };
		wall_clock_observe(&status->clock, 0, host_wall_time(run->settings->host));
	}
	memcpy(run->model.events, status->events, sizeof status->events);
	if (run->model.is_stored)
		run->model.profile.open.span = (struct span){ catalog->end, catalog->end };
}

static void look_again(struct feed *base)
{
	struct store_feed *feed = as_store(base);
	uint64_t every = feed->run->settings->news_every;

	if (store_reader_refresh(feed->reader)) {
		describe(feed);
		feed->run->has_news = true;
	}
	feed->next_look = every ? clock_now() + MAX(every, SECOND) : FOREVER;
}

static void stop(struct feed *base, uint64_t time)
{
	struct run_state *run = as_store(base)->run;

	run->status.ended = run->has_news = true;
}

static int descriptor(const struct feed *base)
{
	return -1;
}

static uint64_t next_pump(const struct feed *base)
{
	return as_store(base)->next_look;
}

/* Whether anything but idle time is left out, so that the outlines do not have the timeline. */
static bool selects(const struct store_feed *feed, const struct query *query)
{
	const struct filter *filter = &query->filter;

	return query_is_of_waits(query) || filter_groups(filter) || filter->text ||
	       filter->kernel_only || filter->hide_kernel || filter->hide_user ||
	       filter->show_idle || block_selection_is_narrow(&feed->selection);
}

static struct span rounded(const struct store_feed *feed, const struct query *query,
			   struct span span)
{
	return query->may_widen ? catalog_widen(store_reader_catalog(feed->reader), span) : span;
}

static struct load_request request_for(const struct store_feed *feed, const struct query *query)
{
	size_t most_cells = feed->run->settings->history.budget / BYTES_OF_LOADED_CELL;
	bool is_rough = query->quick && !selects(feed, query) && !query->listing.mode &&
			query->shape != SHAPE_NEIGHBOURS && !query->lane_columns;

	return (struct load_request){
		{ rounded(feed, query, query->window), rounded(feed, query, query->baseline) },
		is_rough ? MIN(most_cells, QUICK_CELLS) : most_cells,
		is_rough,
		query->quick,
		query_is_of_waits(query) || query->snapshot ? -1 : (int)query->event
	};
}

/* The profile borrows the conditions until unload(). */
static void load(struct store_feed *feed, const struct load_request *request,
		 struct loaded_slices *loaded)
{
	store_reader_load(feed->reader, request, loaded);
	feed->run->model.profile.conditions = loaded->conditions;
}

static void unload(struct store_feed *feed, struct loaded_slices *loaded)
{
	feed->run->model.profile.conditions = (struct conditions){ 0 };
	loaded_slices_deinit(loaded);
}

static void append(string_vec *to, const string_vec *texts)
{
	vec_foreach(text, texts)
		string_vec_add_once(to, *text);
}

/* A measured point may stand for several of the timeline's, which then get the same height. */
static void spread(const struct result *measured, struct result *result)
{
	const struct timeline_point *source = measured->timeline.items;
	size_t left = measured->timeline.count;

	vec_foreach(point, &result->timeline) {
		for (; left && source->span.to <= point->span.from; left--)
			source++;
		double part = left ? (double)span_overlap(point->span, source->span) /
					      (double)span_length(source->span)
				   : 0;

		point->amount = (struct amount){ 0 };
		if (part <= 0)
			continue;
		point->amount.samples = (uint64_t)(part * (double)source->amount.samples + 0.5);
		point->amount.weight = (uint64_t)(part * (double)source->amount.weight);
	}
}

static void measure_timeline(struct store_feed *feed, const struct query *query,
			     struct result *result)
{
	struct load_request request = request_for(feed, query);
	auto_result struct result *measured = xcalloc(1, sizeof *measured);
	struct loaded_slices loaded;

	request.spans[0] = query->timeline_span;
	request.spans[1] = (struct span){ 0 };
	load(feed, &request, &loaded);
	querier_fill_timeline(&feed->run->model.querier, query, &loaded.snapshot, measured);
	unload(feed, &loaded);
	spread(measured, result);
}

static struct result *answer(struct feed *base, const struct query *query)
{
	struct store_feed *feed = as_store(base);
	struct load_request request = request_for(feed, query);
	struct query of_rows = *query;
	struct loaded_slices loaded;

	of_rows.timeline = false;
	of_rows.window = request.spans[0];
	of_rows.baseline = request.spans[1];
	store_reader_begin(feed->reader);
	load(feed, &request, &loaded);
	struct result *result = model_answer(&feed->run->model, &of_rows, &loaded.snapshot);

	vec_foreach(problem, &loaded.problems)
		result_add_headline(result, xstrdup(*problem));
	if (!span_equal(of_rows.window, query->window))
		vec_push(
			&result->notices,
			xstrdup(_(
				"Nothing finer is kept of that time, so this shows whole slices.")));
	append(&result->notices, &loaded.notices);
	unload(feed, &loaded);
	if (query->timeline)
		catalog_fill_timeline(store_reader_catalog(feed->reader), query, result);
	if (query->timeline && selects(feed, query))
		measure_timeline(feed, query, result);
	store_reader_end(feed->reader);
	return result;
}

static struct excerpt *take_excerpt(struct feed *base, const struct query *query)
{
	struct store_feed *feed = as_store(base);
	struct load_request request = request_for(feed, query);
	struct loaded_slices loaded;

	store_reader_begin(feed->reader);
	load(feed, &request, &loaded);
	struct excerpt *excerpt = model_excerpt_of(&feed->run->model, &feed->run->status,
						   &loaded.snapshot, request.spans[0]);

	append(&excerpt->notices, &loaded.problems);
	append(&excerpt->notices, &loaded.notices);
	unload(feed, &loaded);
	store_reader_end(feed->reader);
	return excerpt;
}

static void keep_open(struct feed *base)
{
}

static void destroy(struct feed *base)
{
	store_reader_close(as_store(base)->reader);
}

static bool has_what_is_asked(const struct store_feed *feed, struct error *error)
{
	const struct engine_settings *settings = feed->run->settings;
	bool is_followed = settings->follows_store && !store_reader_is_of_snapshot(feed->reader);

	if (!store_reader_catalog(feed->reader)->blocks.count)
		return is_followed ||
		       fail(error,
			    _("nothing has been recorded in %s; heattop --daemon does that, as does the service heattop"),
			    settings->input);
	return !settings->sampling.waits || feed->run->status.watching_waits ||
	       fail(error, _("%s has no waits; record with --off-cpu"), settings->input);
}

struct feed *store_feed_open(struct run_state *run, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct store_feed feed = {
		{ descriptor, next_pump, look_again, stop, look_again, .close = keep_open,
		  .answer = answer, .take_excerpt = take_excerpt, .destroy = destroy },
		run,
		.selection = { &settings->sampling.scope, run->status.stacks },
	};

	feed.reader = store_reader_open(settings->input, &run->model.profile, &run->model.dsos,
					feed.selection, error);
	if (!feed.reader)
		return NULL;
	describe(&feed);
	if (has_what_is_asked(&feed, error))
		return xcopy(&feed, sizeof feed);
	destroy(&feed.base);
	return NULL;
}

void store_feed_start(struct feed *base)
{
	struct store_feed *feed = as_store(base);
	struct run_state *run = feed->run;
	struct engine_status *status = &run->status;

	run->model.is_stored = run->model.is_complete = true;
	run->model.profile.next_cut = FOREVER;
	status->recording = run->settings->input;
	status->is_stored = true;
	status->progress = -1;
	status->scope = SCOPE_ALL;
	status->ended = !run->settings->follows_store || store_reader_is_of_snapshot(feed->reader);
	run->has_news = true;
	feed->next_look = run->settings->news_every ? clock_now() + SECOND : FOREVER;
	describe(feed);
}
