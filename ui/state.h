/* The state that the parts of the screen share. Only the main thread touches it. */
#pragma once

#include "base/number.h"
#include "ui/dialog.h"
#include "ui/local_time.h"
#include "ui/scale.h"
#include "ui/settings.h"
#include "ui/time_window.h"
#include "ui/trail.h"

/* A band of lines across the screen. */
struct area {
	int top, height;
};

/* How the timeline is laid out, and where it was drawn. timeline.c owns all but the zoom. */
struct timeline {
	uint64_t zoom; /* as the keys have chosen it; see scale.h */
	struct scale scale;
	bool has_ruler;
	int x, y;       /* of its first column; y is -1 if there is no room */
	int pressed_at; /* the mouse's x, or -1 */
};

/* When the next refresh is due. refresh.c owns it. */
struct refresh_schedule {
	bool running;        /* a query is on its way */
	bool has_news;       /* the engine's descriptor has been seen readable */
	uint64_t not_before; /* except for a key */
	uint64_t poll_at;    /* without news; FOREVER unless the window is still filling */
};

struct spike_stop {
	struct span span;
	char *text;
	bool is_stall, is_wait; /* a spike has whole slices, and a stall is exact */
};

/* The places that S goes through. spikes.c owns it. */
struct spikes {
	VEC(struct spike_stop) stops;
	size_t shown;
	/* The list is made anew if the window or the filter is no longer this. */
	struct span pinned;
	uint64_t selection;
	uint64_t searched_from, zoom; /* of the search in a store */
};

struct ui {
	struct engine *engine;
	const struct ui_settings *settings;
	struct theme theme;

	/* What the user has asked for. */
	struct query base_query;     /* the command line's query, as the keys have changed it */
	enum row_order search_order; /* takes the place of its order while code is searched */
	struct trail trail;
	struct time_window window;
	uint64_t waits_since; /* when watching waits began; or 0 */
	bool keeps_watching;  /* waits, even while they are not shown */
	struct spikes spikes;
	bool stale; /* one of these has changed, so a new query is needed */

	/* What is shown. These four belong together, and lag behind while a query runs. */
	const struct view *view;
	struct engine_status status;
	struct query query;
	struct result *result; /* never NULL */

	struct u64map display_states; /* from a struct display's address to its private state */
	struct area body;             /* the lines that the view has */
	struct timeline timeline;
	struct dialog dialog;
	char message[512]; /* on the last line, until the next key */

	/* Work in the background. */
	struct refresh_schedule refresh;
	struct workers *engine_pool, *disk_pool;
	unsigned awaited_requests; /* that a key has made, and that the next keys wait for */
	bool expects_dialog;       /* the answer to one of them may open a dialog */
	string_vec saving;         /* the paths that are being saved to */
	VEC(struct save_job *) waiting_saves; /* those whose queries or names have yet to come */

	struct buffer *parting_warnings; /* once the screen has closed, what it would have said */

	enum command_state command_state;
	uint64_t terminal_regained_at; /* from the command; or 0 */

	bool shows_working, needs_drawing, quitting, quit_by_ctrl_c;
};

typedef void action_handler(struct ui *ui, enum action action);

/* Says something on the last line, such as why a key could not act. */
PRINTF_LIKE(2) void ui_say(struct ui *ui, const char *format, ...);

/* Whether the screen has yet to show what the last key has led to. */
static inline bool ui_is_catching_up(const struct ui *ui)
{
	return ui->stale || ui->awaited_requests;
}

static inline bool ui_wants_waits(const struct ui *ui)
{
	return query_is_of_waits(&ui->base_query);
}

/* Returns the earliest time at which the live window may start. */
static inline uint64_t ui_floor(const struct ui *ui)
{
	return ui_wants_waits(ui) ? MAX(ui->window.floor, ui->waits_since) : ui->window.floor;
}

/* The time that the window has. In a gap, where the result has none, it is what was asked for. */
static inline struct span ui_shown_span(const struct ui *ui)
{
	bool is_in_gap = ui->status.is_stored && !span_length(ui->result->window.span);

	return is_in_gap ? ui->query.window : ui->result->window.span;
}

/* These spell times of the run as times of day, by the rules of local_time.h. */
struct clock_text ui_moment(const struct ui *ui, uint64_t time);
struct clock_text ui_exact_moment(const struct ui *ui, uint64_t time);
struct clock_text ui_span(const struct ui *ui, struct span span);
