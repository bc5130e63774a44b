#include "ui/ui.h"

#include "base/text.h"
#include "ui/actions.h"
#include "ui/chrome.h"
#include "ui/terminal.h"
#include "ui/view.h"

#include <poll.h>
#include <stdarg.h>

/* While a window is just beginning to fill, the screen does not wait for the refresh. */
#define EAGER_FOR SECOND
#define EAGER_EVERY_MS 40
#define FILLING_EVERY_MS 250

enum {
	WHEEL_LINES = 3
};

void ui_say(struct ui *ui, const char *format, ...)
{
	auto_buffer struct buffer clean = { 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->message, sizeof ui->message, format, arguments);
	va_end(arguments);
	text_clean(&clean, ui->message);
	snprintf(ui->message, sizeof ui->message, "%s", buffer_text(&clean));
}

struct clock_text ui_clock(const struct ui *ui, uint64_t time)
{
	time_t seconds = (time_t)((wall_clock_at(&ui->status.clock, time)) / SECOND);
	struct clock_text clock;

	strftime(clock.text, sizeof clock.text, "%T", localtime_r(&seconds, &(struct tm){ 0 }));
	return clock;
}

void ui_refresh(struct ui *ui)
{
	uint64_t floor = ui_floor(ui);
	const struct span held[MAX_HELD] = { ui->window.pinned,
					     ui->window.baseline,
					     { floor, floor } };

	if (ui->stale)
		engine_hold(ui->engine, held);
	engine_status(ui->engine, &ui->status);
	result_destroy(ui->result);
	ui->query = view_query(ui);
	ui->result = engine_query(ui->engine, &ui->query);
	ui->stale = false;
	view_in_use(ui)->arrange(ui);
	if (ui->dialog.about.dso)
		details_fill(ui);
}

static void draw(struct ui *ui)
{
	erase();
	chrome_draw(ui);
	if (!ui->dialog.kind || ui->dialog.kind == DIALOG_PROMPT)
		view_in_use(ui)->draw(ui);
	if (ui->dialog.kind)
		dialog_draw(&ui->dialog, &ui->theme, ui->body.top, LINES - 1);
	refresh();
}

static void take_key(struct ui *ui, int key)
{
	bool is_control = key == CONTROL('c') || key == CONTROL('z') || key == CONTROL('l');

	ui->message[0] = '\0';
	if (ui->dialog.kind && !is_control) {
		dialog_take_key(&ui->dialog, ui, key);
		ui->stale = true;
	} else {
		perform(ui, action_for_key(key));
	}
}

static void take_click(struct ui *ui, int x, int y)
{
	int line = y - ui->body.top;

	if (ui->dialog.kind) {
		dialog_click(&ui->dialog, ui, line);
		ui->stale = true;
	} else if (y == ui->scale.y) {
		timeline_press(ui, x);
	} else if (line >= 0 && line < ui->body.height) {
		if (view_in_use(ui)->click(ui, line, x))
			perform(ui, ACTION_ENTER);
	} else if (y == LINES - 1 && footer_action_at(ui, x)) {
		perform(ui, footer_action_at(ui, x));
	}
}

static void take_mouse_event(struct ui *ui, const MEVENT *event)
{
	bool scrolls = event->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED);

	if (event->bstate & BUTTON1_PRESSED)
		take_click(ui, event->x, event->y);
	if (event->bstate & BUTTON1_RELEASED)
		timeline_release(ui, event->x);
	for (int line = 0; scrolls && line < WHEEL_LINES; line++)
		take_key(ui, event->bstate & BUTTON4_PRESSED ? -KEY_UP : -KEY_DOWN);
}

/* Events that come together give one key code, and ncurses hands them out newest first. */
static void take_mouse(struct ui *ui)
{
	MEVENT events[8];
	size_t count = 0;

	while (count < COUNT_OF(events) && getmouse(&events[count]) == OK)
		count++;
	while (count) {
		take_mouse_event(ui, &events[--count]);
		if (ui->stale)
			ui_refresh(ui);
	}
}

/* Each key acts on what the one before it has led to, however fast they come. */
static void take_input(struct ui *ui)
{
	wint_t code;

	for (int kind; !ui->quitting && (kind = get_wch(&code)) != ERR;) {
		if (kind == KEY_CODE_YES && code == KEY_MOUSE)
			take_mouse(ui);
		else if (kind != KEY_CODE_YES || code != KEY_RESIZE)
			take_key(ui, kind == KEY_CODE_YES ? -(int)code : (int)code);
		if (ui->stale && !ui->quitting)
			ui_refresh(ui);
	}
}

static int time_to_wait(const struct ui *ui)
{
	bool is_filling =
		ui->query.window.to > ui->status.closed_until || !span_length(ui->query.window);

	if (ui->status.ended || !is_filling)
		return -1;
	return ui->status.now < EAGER_FOR && !ui->result->rows.count ? EAGER_EVERY_MS
								     : FILLING_EVERY_MS;
}

static void run(struct ui *ui, struct terminal *terminal)
{
	const struct ui_settings *settings = ui->settings;

	ui_refresh(ui);
	while (!ui->quitting && !(settings->duration && ui->status.now >= settings->duration)) {
		struct pollfd sources[] = {
			{ fileno(terminal->input), POLLIN }, { terminal->signals, POLLIN },
			{ engine_fd(ui->engine), POLLIN },   { settings->signals[0], POLLIN },
			{ settings->signals[1], POLLIN },
		};

		draw(ui);
		int ready = poll(sources, COUNT_OF(sources), time_to_wait(ui));

		if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
			return;
		if (sources[0].revents)
			take_input(ui);
		if (sources[1].revents)
			terminal_attend(terminal);
		if (sources[3].revents || sources[4].revents)
			ui->quitting |= settings->attend(settings->context);
		if (!ready || sources[1].revents || sources[2].revents)
			ui_refresh(ui);
	}
}

static void release(struct ui *ui)
{
	dialog_close(&ui->dialog);
	trail_deinit(&ui->trail);
	result_destroy(ui->result);
	vec_free(&ui->list.visible);
	u64map_deinit(&ui->list.folded);
	u64map_deinit(&ui->list.unfolded);
	vec_free(&ui->flame.blocks);
	buffer_deinit(&ui->flame.highlight);
	buffer_deinit(&ui->listing.search);
}

bool ui_run(struct engine *engine, const struct ui_settings *settings, struct error *error)
{
	CLEANUP(terminal_close) struct terminal terminal = { .signals = -1 };
	CLEANUP(release)
	struct ui ui = {
		.engine = engine,
		.settings = settings,
		.base_query = settings->query,
		.window = { .length = settings->window, .tick = settings->tick },
		.scale.pressed_at = -1,
		.listing.mode = settings->no_source ? LISTING_INSTRUCTIONS : LISTING_MIXED,
	};

	if ((ui_shows_waits(&ui) && !engine_watch_waits(engine, true, error)) ||
	    !terminal_open(&terminal, error))
		return false;

	theme_init(&ui.theme);
	trail_init(&ui.trail,
		   (struct view_position){ .hierarchy = settings->query.shape == SHAPE_HIERARCHY });
	if (settings->query.listing.mode) {
		auto_buffer struct buffer label = { 0 };

		text_clean(&label, settings->query.listing.symbol);
		trail_go(&ui.trail,
			 (struct view_position){ .view = VIEW_LISTING,
						 .focus_symbol = settings->query.listing.symbol },
			 label.bytes);
	}
	run(&ui, &terminal);
	return true;
}
