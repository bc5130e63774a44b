#include "ui/refresh.h"

#include "base/log.h"
#include "ui/requests.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"
#include "ui/timeline.h"
#include "ui/view.h"

#include <assert.h>

/* While a window is only beginning to fill, it is refreshed without waiting for news. */
#define FIRST_ROWS_FOR SECOND
#define FIRST_ROWS_EVERY (40 * MILLISECOND)
#define FILLING_EVERY (250 * MILLISECOND)

/* Keys come in bursts, so periodic refreshes pause for this long after a key's own query. */
#define PAUSE_AFTER_KEY (200 * MILLISECOND)

#define SLOW_QUERY (250 * MILLISECOND)

enum {
	FEW_SAMPLES = 50 /* so that the rows will soon be quite different */
};

/* What becomes the shown state together with the result. */
struct attempt {
	const struct view *view;
	struct engine_status status;
	struct query query;
	bool for_key;
	uint64_t began;
};

static void prepare(struct ui *ui, struct attempt *attempt)
{
	engine_status(ui->engine, &attempt->status);
	attempt->view = trail_position(&ui->trail)->view;
	attempt->query = view_query(ui, &attempt->status);
}

/* A store's slices merge as they age, and a pinned window may then be rounded to nothing. */
static void widen_to_slices(struct ui *ui)
{
	struct span slices = slices_touched(ui->result, ui->window.pinned);

	if (!ui->status.is_stored || span_length(ui->result->window.span) ||
	    time_window_is_live(&ui->window) || !span_length(slices) ||
	    span_equal(slices, ui->window.pinned))
		return;
	ui->window.pinned = slices;
	ui->stale = true;
}

/* Takes over the result. */
static void show(struct ui *ui, const struct attempt *attempt, struct result *result)
{
	assert(attempt->view == trail_position(&ui->trail)->view);
	result_destroy(ui->result);
	ui->view = attempt->view;
	ui->status = attempt->status;
	ui->query = attempt->query;
	ui->result = result;
	widen_to_slices(ui);
	trail_position(&ui->trail)->has_process_level = ui->query.process_level &&
							ui->result->rows.count &&
							ui->result->rows.items->role == ROW_GROUP;
	timeline_arrange(ui);
	ui->view->display->arrange(ui);
	if (ui->dialog.update)
		ui->dialog.update(ui);
}

static void schedule_next(struct ui *ui, const struct attempt *attempt)
{
	const struct engine_status *status = &ui->status;
	uint64_t now = clock_now(), took = now - attempt->began;
	bool has_rows = ui->result->rows.count;
	bool is_starting = status->now < FIRST_ROWS_FOR &&
			   (!has_rows || ui->result->window.shown.samples < FEW_SAMPLES);
	bool is_filling =
		ui->query.window.to > status->closed_until || !span_length(ui->query.window);

	if (took >= SLOW_QUERY)
		log_info("a query of the screen took %.2f s", to_seconds(took));
	/* However often news comes, periodic queries take only about a third of the time. */
	ui->refresh.not_before = now + (attempt->for_key && has_rows && !ui->result->incomplete
						? PAUSE_AFTER_KEY
						: MIN(2 * took, SECOND));
	/* A recorder that stops brings no news, and the header must still come to say so. */
	if (status->is_stored && !status->ended && time_until_stopped(status))
		ui->refresh.poll_at = now + time_until_stopped(status);
	else if (status->ended || status->is_stored || !is_filling)
		ui->refresh.poll_at = FOREVER;
	else
		ui->refresh.poll_at = now + (is_starting ? FIRST_ROWS_EVERY : FILLING_EVERY);
}

static void take_result(struct ui *ui, struct answer *answer)
{
	ui->refresh.running = false;
	if (ui->stale)
		return; /* a key has changed the question meanwhile */
	show(ui, answer->context, answer->result);
	answer->result = NULL;
	schedule_next(ui, answer->context);
}

static void start(struct ui *ui)
{
	struct attempt *attempt = xmalloc(sizeof *attempt);
	uint64_t floor = ui_floor(ui);

	attempt->for_key = ui->stale;
	attempt->began = clock_now();
	if (ui->stale)
		engine_hold(ui->engine, (struct span[MAX_HELD]){ ui->window.pinned,
								 ui->window.baseline,
								 { floor, floor } });
	prepare(ui, attempt);
	request_query(ui, &attempt->query, ui->stale ? BEFORE_NEXT_KEY : IN_BACKGROUND, take_result,
		      attempt);
	ui->stale = ui->refresh.has_news = false;
	ui->refresh.running = true;
}

void refresh_init(struct ui *ui)
{
	struct attempt attempt;

	ui->result = xcalloc(1, sizeof *ui->result); /* a query is fitted to the last result */
	prepare(ui, &attempt);
	show(ui, &attempt, xcalloc(1, sizeof *ui->result));
	ui->stale = true;
}

uint64_t refresh_tend(struct ui *ui)
{
	const struct refresh_schedule *schedule = &ui->refresh;

	if (schedule->running || ui->awaited_requests)
		return FOREVER;
	uint64_t due =
		ui->stale ? 0
			  : MAX(schedule->not_before, schedule->has_news ? 0 : schedule->poll_at);

	if (due > clock_now())
		return due;
	start(ui);
	return FOREVER;
}
