/*
 * What other threads ask of the engine. A simple request is left in its mailbox, a query takes
 * turns with the model on the caller's thread, and a call waits until the engine's thread has run
 * it.
 */
#include "engine/engine.h"

#include "base/i18n.h"
#include "base/number.h"
#include "engine/collect.h"
#include "engine/engine_state.h"
#include "engine/excerpts.h"
#include "engine/processes.h"
#include "os/write_problem.h"
#include "store/part.h"
#include "store/snapshot.h"

int engine_fd(const struct engine *engine)
{
	return engine->news;
}

void engine_status(struct engine *engine, struct engine_status *status)
{
	eventfd_read(engine->news, &(eventfd_t){ 0 });
	HOLD(mail, &engine->mutex);

	*status = engine->status;
}

void engine_confirm_start(struct engine *engine)
{
	POST(engine);

	engine->mailbox.start_confirmed = true;
}

void engine_stop(struct engine *engine)
{
	POST(engine);

	if (!engine->mailbox.stop_at)
		engine->mailbox.stop_at = clock_now();
}

/* The engine need not wake for it, as it reads its mail before it changes any slice. */
void engine_hold(struct engine *engine, const struct span spans[MAX_HELD])
{
	HOLD(mail, &engine->mutex);

	memcpy(engine->mailbox.held, spans, sizeof engine->mailbox.held);
}

void engine_forget(struct engine *engine, uint64_t before)
{
	POST(engine);

	engine->mailbox.forget_before = before;
}

void engine_allow_jvm_attach(struct engine *engine)
{
	POST(engine);

	engine->mailbox.may_ask_runtimes = true;
}

bool engine_finish_recording(struct engine *engine, uint64_t limit, struct error *error)
{
	const char *path = engine->run.settings->record;
	uint64_t deadline = clock_now() + limit;

	if (!path)
		return true;
	engine_stop(engine);
	HOLD(mail, &engine->mutex);

	if (!engine->mailbox.start_confirmed)
		return true;
	/* In short waits, so that a watchdog sees this thread run. */
	while (engine->status.is_recording && clock_now() < deadline)
		condition_wait_until(&engine->changed, &engine->mutex,
				     MIN(deadline, clock_now() + 100 * MILLISECOND));
	engine->gave_up_on_recording = engine->status.is_recording;
	if (engine->recording_problem)
		return fail(error, _("the recording %s ends early: %s"), path,
			    write_problem_text(engine->recording_problem));
	return !engine->status.is_recording ||
	       fail(error, _("the recording %s ends early: %s"), path,
		    _("its disk does not answer, or is too slow"));
}

/*
 * The engine's thread must hear of new jobs, to watch them, and of history that it could not
 * drop.
 */
static void end_query(struct engine *engine, bool is_incomplete)
{
	struct model *model = &engine->run.model;
	bool wakes = engine->run.settings->paced;

	for (enum pool pool = 0; pool < POOLS; pool++)
		wakes |= workers_are_busy(model->pools[pool]);
	engine->answer_was_incomplete = is_incomplete;
	engine_publish(engine);
	if (wakes)
		eventfd_write(engine->wake, 1);
}

struct result *engine_query(struct engine *engine, const struct query *query)
{
	HOLD(querying, &engine->one_query);
	UNTRANSLATED_IF(query->untranslated);

	turn_begin(&engine->lock);
	struct feed *feed = engine->feed;
	struct run_state *run = &engine->run;
	struct result *result =
		feed->answer ? feed->answer(feed, query) : model_query(&run->model, query);
	auto_excerpt struct excerpt *excerpt = NULL;

	if (query->snapshot && parts_are_supported(&(struct error){ 0 })) {
		excerpt = feed->take_excerpt
				  ? feed->take_excerpt(feed, query)
				  : model_excerpt(&run->model, &run->status, result->window.span);
		result->incomplete |= excerpt->incomplete;
	}
	end_query(engine, result->incomplete);
	if (excerpt)
		snapshot_write(excerpt, &result->snapshot);
	return result;
}

struct excerpt *engine_excerpt(struct engine *engine, struct span span)
{
	HOLD(querying, &engine->one_query);

	turn_begin(&engine->lock);
	struct excerpt *excerpt = model_excerpt(&engine->run.model, &engine->run.status, span);

	if (!excerpt->incomplete)
		model_release_unused(&engine->run.model);
	end_query(engine, excerpt->incomplete);
	return excerpt;
}

void engine_details(struct engine *engine, struct location location, struct details *details)
{
	HOLD(querying, &engine->one_query);

	turn_begin(&engine->lock);
	model_details(&engine->run.model, location, details);
	end_query(engine, engine->answer_was_incomplete || details->incomplete);
}

static void make_call(struct engine *engine, struct call *call)
{
	HOLD(calling, &engine->one_call);
	HOLD(mail, &engine->mutex);

	engine->mailbox.call = call;
	eventfd_write(engine->wake, 1);
	while (!call->done)
		pthread_cond_wait(&engine->changed, &engine->mutex);
}

static void describe_process(struct engine *engine, struct call *call)
{
	read_process_details(&engine->run.model, call->pid, call->serial, call->details);
}

void engine_process_details(struct engine *engine, pid_t pid, uint64_t serial,
			    struct process_details *details)
{
	make_call(engine, &(struct call){ describe_process, .pid = pid, serial, details });
}

static void catch_up(struct engine *engine)
{
	if (!engine->run.status.ended && engine->feed->catch_up)
		engine->feed->catch_up(engine->feed);
}

static void cut(struct engine *engine, struct call *call)
{
	catch_up(engine);
	model_cut(&engine->run.model);
	call->time = profile_now(&engine->run.model.profile);
}

uint64_t engine_cut(struct engine *engine)
{
	struct call call = { cut };

	make_call(engine, &call);
	return call.time;
}

static bool change_watch(struct engine *engine, bool watch, struct error *error)
{
	struct engine_status *status = &engine->run.status;
	struct model *model = &engine->run.model;

	if (!engine->feed->watch_waits)
		return !watch || status->watching_waits ||
		       fail(error, "%s",
			    status->is_stored ? _("none were stored; the recorder needs --off-cpu")
					      : _("the recording has no context switches"));
	catch_up(engine);
	if (status->ended)
		return !watch || fail(error, _("sampling has ended"));
	turn_end(&engine->lock);
	bool changed = engine->feed->watch_waits(engine->feed, watch, error);

	turn_begin(&engine->lock);
	if (changed)
		status->watching_waits = watch;
	if (changed && !watch)
		model_take(model, &(struct record){ RECORD_WATCH, .time = model_now(model) });
	return changed;
}

static void watch_waits(struct engine *engine, struct call *call)
{
	call->succeeded = change_watch(engine, call->watch, call->error);
}

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error)
{
	struct call call = { watch_waits, watch, error };

	make_call(engine, &call);
	return call.succeeded;
}

static void include_descendants(struct engine *engine, struct call *call)
{
	struct feed *feed = engine->feed;

	catch_up(engine);
	if (engine->run.status.ended || !feed->include_descendants) {
		call->succeeded = fail(call->error, _("sampling has ended"));
		return;
	}
	turn_end(&engine->lock);
	call->succeeded = feed->include_descendants(feed, &call->count, call->error);
	turn_begin(&engine->lock);
	engine->run.status.has_descendants |= call->count > 0;
	if (call->count && engine->run.recorder)
		notices_set(
			&engine->run.model.notices, "recorded-descendants",
			N_("The recording lacks the descendants until T was pressed, and its replay cannot tell. Replay it with --from, or record with --tree."));
}

bool engine_include_descendants(struct engine *engine, size_t *count, struct error *error)
{
	struct call call = { include_descendants, .error = error };

	make_call(engine, &call);
	*count = call.count;
	return call.succeeded;
}
