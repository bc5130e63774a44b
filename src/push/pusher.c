#include "push/pusher.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "engine/engine.h"
#include "os/isolation.h"
#include "os/mutex.h"
#include "os/signals.h"
#include "push/bookmark.h"
#include "push/endpoint.h"
#include "push/intervals.h"
#include "push/labels.h"
#include "push/limits.h"
#include "push/sender.h"
#include "report/report.h"

#define HISTORY_BUDGET (8 * MIB)
#define LAST_ATTEMPT (500 * MILLISECOND)
#define LONGEST_STOP (650 * MILLISECOND)
#define LONGEST_DELAY (10 * SECOND)

struct pusher {
	char *store;
	uint64_t every;
	uint64_t started; /* a wall time */
	struct sender *sender;
	struct engine_settings settings;
	struct engine *engine; /* NULL while the store cannot be read */
	struct engine_status status;

	/* In the engine's time: */
	struct span interval; /* all before it is settled; it is empty until it is begun */
	uint64_t first_end;   /* of the store, when the recorder started */
	size_t settled;       /* of the interval's profiles */

	struct bookmark saved;
	int bookmark_problem; /* an errno, of the last write */
	bool has_bookmark;

	pthread_t thread;
	pthread_mutex_t mutex; /* over these: */
	pthread_cond_t changed;
	bool has_news, has_ended;
	uint64_t deadline; /* 0 until it is stopped */
};

bool push_settings_check(const struct push_settings *settings, struct error *error)
{
	auto_endpoint struct endpoint endpoint = { 0 };
	auto_labels label_vec labels = { 0 };

	if (!settings->url)
		return true;
	if (settings->every > MAX_PUSH_INTERVAL)
		return fail_usage(
			error,
			_("with --push, --every can be 30m at most, as the server takes nothing older than an hour"));
	return endpoint_parse(&endpoint, settings->url, error) &&
	       labels_parse(&labels, &settings->labels, error);
}

static uint64_t wall_at(const struct pusher *pusher, uint64_t time)
{
	return wall_clock_at(&pusher->status.clock, time);
}

static void write_bookmark(void *argument)
{
	struct pusher *pusher = argument;

	pusher->bookmark_problem = bookmark_write(pusher->store, &pusher->saved);
}

static void save_place(struct pusher *pusher)
{
	struct bookmark place = { wall_at(pusher, pusher->interval.from),
				  span_length(pusher->interval), pusher->settled };
	int problem_before = pusher->bookmark_problem;

	pusher->saved = place;
	run_isolated(write_bookmark, pusher);
	if (pusher->bookmark_problem && !problem_before)
		log_warning("cannot write %s/pushed, so a restart may repeat or miss profiles: %s",
			    pusher->store, strerror(pusher->bookmark_problem));
	pusher->has_bookmark = !pusher->bookmark_problem;
}

static void move_to(struct pusher *pusher, uint64_t time)
{
	pusher->interval = (struct span){ time, time };
	pusher->settled = 0;
}

static void find_place(struct pusher *pusher, bool is_late)
{
	const struct engine_status *status = &pusher->status;
	struct bookmark bookmark;

	pusher->first_end = status->now;
	pusher->has_bookmark = status->now && bookmark_read(pusher->store, &bookmark);
	if (!pusher->has_bookmark) {
		move_to(pusher,
			is_late ? interval_find(&status->clock, status->now, pusher->started)
				: status->now);
		return;
	}
	uint64_t from = interval_find(&status->clock, status->now, bookmark.time);
	/* The first interval of a store begins before its first slice. */
	uint64_t passed = wall_at(pusher, from) - bookmark.time;

	move_to(pusher, from);
	if (passed < bookmark.length && bookmark.length - passed <= status->now - from) {
		pusher->interval.to += bookmark.length - passed;
		pusher->settled = bookmark.settled;
	}
}

/* It is late if something may have been recorded since the start. */
static bool open_store(struct pusher *pusher, bool is_late, struct error *error)
{
	if (!(pusher->engine = engine_start(&pusher->settings, error)))
		return false;
	engine_status(pusher->engine, &pusher->status);
	find_place(pusher, is_late);
	return true;
}

static void add_profiles(struct pusher *pusher, enum measure measure, unsigned event,
			 profile_vec *profiles)
{
	struct query query = { .window = pusher->interval,
			       .measure = measure,
			       .event = event,
			       .keys = { { KEY_MACHINE }, 1 },
			       .inlines = true };

	report_fit_query(FORMAT_PPROF, &query);
	auto_result struct result *result = engine_query(pusher->engine, &query);

	profiles_add(profiles, &query, result,
		     wall_at(pusher, MAX(result->window.span.from, pusher->interval.from)));
}

/* Returns false if the sender was stopped first. */
static bool push_interval(struct pusher *pusher)
{
	auto_profiles profile_vec profiles = { 0 };

	for (unsigned event = 0; event < pusher->status.event_count; event++)
		add_profiles(pusher, MEASURE_SAMPLES, event, &profiles);
	if (pusher->status.watching_waits)
		add_profiles(pusher, MEASURE_WAITS, 0, &profiles);
	for (; pusher->settled < profiles.count; pusher->settled++) {
		/* Also before the first, so that a restart cuts the same interval. */
		save_place(pusher);
		if (!sender_deliver(pusher->sender, &profiles.items[pusher->settled]))
			return false;
	}
	move_to(pusher, pusher->interval.to);
	if (profiles.count)
		save_place(pusher);
	return true;
}

/* Passes over what the server would refuse for its age, without reading it. */
static void skip_old(struct pusher *pusher)
{
	uint64_t oldest = subtract_or_zero(host_wall_time(pusher->settings.host), MAX_PUSHED_AGE);
	uint64_t from = pusher->interval.from;

	if (from >= pusher->status.now || wall_at(pusher, from) >= oldest)
		return;
	/* Nothing was recorded between the last run and this one. */
	if (from != pusher->first_end)
		sender_note_skip(pusher->sender, wall_at(pusher, from));
	move_to(pusher, interval_skip_to(&pusher->status.clock, from, pusher->status.now,
					 roundup(oldest, pusher->every)));
	save_place(pusher);
}

static bool is_out_of_time(struct pusher *pusher)
{
	HOLD(held, &pusher->mutex);

	return pusher->deadline && clock_now() >= pusher->deadline;
}

/* Reading the store after each commit would cost more than all the rest. */
static bool may_be_due(const struct pusher *pusher)
{
	uint64_t from = pusher->interval.from, start = wall_at(pusher, from);
	uint64_t wall = host_wall_time(pusher->settings.host);

	return wall < start || span_length(pusher->interval) ||
	       span_length(interval_at(&pusher->status.clock, from, from + (wall - start),
				       pusher->every, false));
}

/* Returns false if it was stopped before it had pushed all that is due. */
static bool catch_up(struct pusher *pusher, bool is_last)
{
	if (!pusher->engine && !open_store(pusher, true, &(struct error){ 0 }))
		return true;
	if (!pusher->has_bookmark)
		save_place(pusher);
	if (!is_last && !may_be_due(pusher))
		return true;
	engine_cut(pusher->engine);
	engine_status(pusher->engine, &pusher->status);
	/* The intervals of a whole fleet end at the same moment. */
	sender_delay(pusher->sender, MIN(pusher->every / 6, LONGEST_DELAY));
	for (;;) {
		skip_old(pusher);
		if (!span_length(pusher->interval))
			pusher->interval = interval_at(&pusher->status.clock, pusher->interval.from,
						       pusher->status.now, pusher->every, is_last);
		if (!span_length(pusher->interval))
			return true;
		if (is_out_of_time(pusher) || !push_interval(pusher))
			return false;
	}
}

/* Returns whether it has been stopped. */
static bool await_news(struct pusher *pusher)
{
	HOLD(held, &pusher->mutex);

	while (!pusher->has_news && !pusher->deadline)
		pthread_cond_wait(&pusher->changed, &pusher->mutex);
	pusher->has_news = false;
	return pusher->deadline;
}

static void release(struct pusher *pusher)
{
	sender_destroy(pusher->sender);
	if (pusher->engine)
		engine_destroy(pusher->engine);
	free(pusher->store);
}

static void *run(void *argument)
{
	struct pusher *pusher = argument;
	bool keeps_up = true;
	UNTRANSLATED_IF(true); /* as the log is */

	for (bool is_last = false; !is_last;) {
		is_last = await_news(pusher);
		keeps_up = keeps_up && catch_up(pusher, is_last);
	}
	if (!keeps_up)
		log_warning("some profiles are left in the store, to be pushed at the next start");
	release(pusher);
	HOLD(held, &pusher->mutex);

	pusher->has_ended = true;
	pthread_cond_broadcast(&pusher->changed);
	return NULL;
}

struct pusher *pusher_start(const struct push_settings *settings, const struct host *host,
			    const char *store_path, struct error *error)
{
	struct pusher *pusher = xmalloc(sizeof *pusher);
	char *store = xstrdup(store_path);

	*pusher = (struct pusher){
		store,
		settings->every,
		host_wall_time(host),
		sender_create(settings, host, error),
		{ host, .sampling.stacks = STACKS_AUTO,
		  .history = { .budget = HISTORY_BUDGET, .tick = SECOND }, .input = store,
		  .follows_store = true, .untranslated = true },
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	condition_init(&pusher->changed);
	/* The recorder goes on after a damaged file, and the store opens again with its next one.
	 */
	if (pusher->sender && !open_store(pusher, false, error))
		log_warning("nothing is pushed until the store can be read: %s", error->message);
	if (pusher->sender &&
	    (thread_start(&pusher->thread, "heattop-pusher", run, pusher) ||
	     fail(error, _("no thread is left for --push; raise the limit with ulimit -u"))))
		return pusher;
	release(pusher);
	free(pusher);
	return NULL;
}

void pusher_wake(struct pusher *pusher)
{
	if (!pusher)
		return;
	HOLD(held, &pusher->mutex);

	pusher->has_news = true;
	pthread_cond_broadcast(&pusher->changed);
}

/* The thread frees the sender once it sees the deadline, so that is set under the same lock. */
static bool end_thread(struct pusher *pusher)
{
	uint64_t now = clock_now();
	HOLD(held, &pusher->mutex);

	pusher->deadline = now + LAST_ATTEMPT;
	sender_stop(pusher->sender, pusher->deadline);
	pthread_cond_broadcast(&pusher->changed);
	while (!pusher->has_ended &&
	       condition_wait_until(&pusher->changed, &pusher->mutex, now + LONGEST_STOP))
		continue;
	return pusher->has_ended;
}

void pusher_stop(struct pusher *pusher)
{
	if (!pusher)
		return;
	if (!end_thread(pusher)) {
		log_warning(
			"the last attempt to push is given up; the next start goes on from there");
		pthread_detach(pusher->thread);
		return;
	}
	pthread_join(pusher->thread, NULL);
	free(pusher);
}
