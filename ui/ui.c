#include "ui/ui.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"
#include "os/workers.h"
#include "ui/command.h"
#include "ui/input.h"
#include "ui/layout.h"
#include "ui/refresh.h"
#include "ui/save.h"
#include "ui/spikes.h"
#include "ui/terminal.h"
#include "ui/timeline.h"
#include "ui/view_list.h"
#include "ui/views/annotation.h"
#include "ui/views/lanes.h"

#include <poll.h>

/* If a query takes longer than this, the last result is drawn with a note that work goes on. */
#define WORKING_AFTER_KEY (25 * MILLISECOND)
#define LEAST_TIME_FOR_QUERY (10 * MILLISECOND) /* reading Esc can use up the time above */
#define WORKING_AFTER_REFRESH (500 * MILLISECOND)

enum {
	SOURCE_KEYS,
	SOURCE_TERMINAL_SIGNALS,
	SOURCE_NEWS,
	SOURCE_ANSWERS,
	SOURCE_SAVES,
	SOURCE_STOP_SIGNALS,
	SOURCE_CHILD_SIGNALS,
	SOURCES
};

struct loop {
	struct terminal *terminal;
	input_queue keys;
	uint64_t woke_at;
	uint64_t working_at; /* when to show that work goes on; FOREVER while there is none */
};

bool ui_can_run(void)
{
	const char *type = getenv("TERM");

	return isatty(STDOUT_FILENO) && type && *type && !text_equal(type, "dumb");
}

void ui_rescue_terminal(void)
{
	terminal_rescue();
}

/* A quick answer to a key is drawn as one frame. Returns when to call this again. */
static uint64_t draw_if_needed(struct ui *ui, struct loop *loop)
{
	uint64_t now = clock_now();
	bool catching_up = ui_is_catching_up(ui);
	uint64_t limit = loop->woke_at + (catching_up ? WORKING_AFTER_KEY : WORKING_AFTER_REFRESH);

	if (catching_up || ui->refresh.running)
		loop->working_at = MIN(loop->working_at, MAX(limit, now + LEAST_TIME_FOR_QUERY));
	else
		loop->working_at = FOREVER;
	bool working = now >= loop->working_at;

	ui->needs_drawing |= working != ui->shows_working;
	ui->shows_working = working;
	if (ui->needs_drawing && (working || !catching_up)) {
		layout_draw(ui);
		ui->needs_drawing = !terminal_update(loop->terminal);
	}
	return working ? FOREVER : loop->working_at;
}

static void wait_and_dispatch(struct ui *ui, struct loop *loop, uint64_t deadline)
{
	const struct ui_settings *settings = ui->settings;
	struct pollfd sources[SOURCES] = {
		[SOURCE_KEYS] = { fileno(loop->terminal->input), POLLIN },
		[SOURCE_TERMINAL_SIGNALS] = { loop->terminal->signals, POLLIN },
		/* This stays readable until the next refresh reads the status. */
		[SOURCE_NEWS] = { ui->refresh.has_news ? -1 : engine_fd(ui->engine), POLLIN },
		[SOURCE_ANSWERS] = { workers_fd(ui->engine_pool), POLLIN },
		[SOURCE_SAVES] = { workers_fd(ui->disk_pool), POLLIN },
		[SOURCE_STOP_SIGNALS] = { settings->signals[0], POLLIN },
		[SOURCE_CHILD_SIGNALS] = { settings->signals[1], POLLIN },
	};
	/* A pool that could start no thread runs its jobs when it is collected. */
	uint64_t collect_at =
		MIN(workers_next_check(ui->engine_pool), workers_next_check(ui->disk_pool));

	poll(sources, SOURCES, clock_timeout(MIN(deadline, collect_at)));
	loop->woke_at = clock_now();
	ui->refresh.has_news |= sources[SOURCE_NEWS].revents != 0;
	if (sources[SOURCE_ANSWERS].revents || collect_at != FOREVER)
		workers_collect(ui->engine_pool);
	/* Working through queued keys is one stretch of work, however short each query is. */
	if (!ui->refresh.running && !ui_is_catching_up(ui) && !loop->keys.count)
		loop->working_at = FOREVER;
	if (sources[SOURCE_SAVES].revents || collect_at != FOREVER)
		workers_collect(ui->disk_pool);
	input_resume(ui, &loop->keys);
	if (sources[SOURCE_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL)) {
		log_info("the terminal has hung up");
		ui->quitting = true;
	} else if (sources[SOURCE_KEYS].revents) {
		input_read(ui, &loop->keys);
	}
	if (sources[SOURCE_TERMINAL_SIGNALS].revents) {
		terminal_take_signals(loop->terminal);
		ui->needs_drawing = true;
		if (!ui_is_catching_up(ui)) {
			timeline_arrange(ui);
			ui->view->display->arrange(ui);
		}
	}
	if (sources[SOURCE_STOP_SIGNALS].revents || sources[SOURCE_CHILD_SIGNALS].revents) {
		ui->quitting |= settings->take_signals(settings->context);
		command_tend(ui);
	}
}

static void run(struct ui *ui, struct terminal *terminal)
{
	const struct ui_settings *settings = ui->settings;
	struct loop loop = { terminal, .woke_at = clock_now(), .working_at = FOREVER };

	log_info("the screen is open, with %d columns and %d lines", COLS, LINES);
	while (!ui->quitting && !(settings->duration && ui->status.now >= settings->duration)) {
		uint64_t save_at = save_tend(ui);
		uint64_t refresh_at = refresh_tend(ui);
		uint64_t draw_at = draw_if_needed(ui, &loop);

		wait_and_dispatch(ui, &loop, MIN(draw_at, MIN(refresh_at, save_at)));
	}
	log_info("the screen closes");
	if (ui->quitting)
		settings->begin_quitting(settings->context, ui->quit_by_ctrl_c);
	vec_free(&loop.keys);
}

static bool watch_waits_from_start(struct ui *ui, struct error *error)
{
	ui->keeps_watching = engine_watch_waits(ui->engine, true, error);
	if (ui->keeps_watching && !ui->status.recording)
		ui->waits_since = engine_cut(ui->engine);
	return ui->keeps_watching;
}

static void open_first_view(struct ui *ui)
{
	const struct query *query = &ui->settings->query;

	trail_init(&ui->trail, (struct view_position){ views[0], .hierarchy = query->shape ==
									      SHAPE_HIERARCHY });
	if (query->listing.mode)
		view_go_to_function(ui,
				    (struct view_position){ &annotation_view,
							    .focus_symbol = query->listing.symbol },
				    query->listing.symbol);
	if (query->lane_columns && !query->listing.mode)
		view_open(ui, &lanes_view);
	refresh_init(ui);
}

/* The pools go first, as finishing a job touches the rest. A stuck job needs none of it. */
static void release(struct ui *ui)
{
	if (ui->engine_pool)
		workers_cancel(ui->engine_pool);
	workers_destroy(ui->disk_pool);
	workers_destroy(ui->engine_pool);
	dialog_close(&ui->dialog);
	display_release_states(ui);
	trail_deinit(&ui->trail);
	spikes_deinit(&ui->spikes);
	result_destroy(ui->result);
	string_vec_free(&ui->saving);
}

bool ui_run(struct engine *engine, const struct ui_settings *settings, struct buffer *warnings,
	    struct error *error)
{
	CLEANUP(release)
	struct ui ui = {
		.engine = engine,
		.settings = settings,
		.base_query = settings->query,
		.search_order = ORDER_BY_TOTAL,
		.window = { .length = settings->window, .tick = settings->tick },
		.timeline = { .y = -1, .pressed_at = -1 },
		.engine_pool =
			workers_create((struct workers_settings){ "heattop-screen", 1, FOREVER }),
		.disk_pool = save_create_pool(),
	};
	struct terminal terminal;

	if (!ui.engine_pool || !ui.disk_pool)
		return fail(error, _("no file descriptor is left; raise the limit with ulimit -n"));
	ui.base_query.filter.hide_idle_waits = true;
	engine_status(engine, &ui.status);
	ui.window.is_stored = ui.status.is_stored;
	if (ui.status.is_stored)
		time_window_open_at(&ui.window, settings->query.window, settings->query.baseline);
	if (ui_wants_waits(&ui) && !watch_waits_from_start(&ui, error))
		return false;
	bool opened = terminal_open(&terminal, error);

	if (opened) {
		engine_confirm_start(engine);
		theme_init(&ui.theme);
		open_first_view(&ui);
		run(&ui, &terminal);
	}
	terminal_close(&terminal);
	save_finish(&ui, warnings);
	return opened;
}
