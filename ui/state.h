/* What the parts of the screen share. */
#pragma once

#include "base/number.h"
#include "ui/dialog.h"
#include "ui/time_window.h"
#include "ui/trail.h"
#include "ui/ui.h"

/* A band of lines across the screen. */
struct area {
	int top, height;
};

enum folding {
	FOLDING_AUTOMATIC,
	FOLDING_OPEN,
	FOLDING_CLOSED,
};

struct list_state {
	VEC(const struct row *) visible;
	int cursor, top;
	enum folding all;
	struct u64map unfolded, folded; /* by row id: what the user chose */
};

struct block {
	const struct row *row;
	int x, width, level;
};

struct flame_state {
	VEC(struct block) blocks;
	size_t cursor;
	int top;
	struct buffer highlight;
};

struct listing_state {
	enum listing_mode mode;
	int cursor, top;
	struct row row; /* the function at the cursor */
	struct buffer search;
};

/* Where the timeline was drawn, for the mouse. */
struct timeline_scale {
	int y, x, columns;
	uint64_t start, per_column;
	int pressed_at; /* the column, or -1 */
};

struct ui {
	struct engine *engine;
	const struct ui_settings *settings;
	struct theme theme;
	struct engine_status status;

	struct query base_query; /* the command line's query, as the keys have changed it */

	uint64_t waits_since;
	struct trail trail;
	struct time_window window;

	struct query query;    /* the last that was asked */
	struct result *result; /* and its answer; never NULL */
	bool stale, quitting;

	struct area body;
	struct timeline_scale scale;
	struct list_state list;
	struct flame_state flame;
	struct listing_state listing;
	struct dialog dialog;
	char message[512]; /* until the next key */
};

/* Asks the engine again, and lays the answer out. */
void ui_refresh(struct ui *ui);

/* Says something on the last line, such as why a key could not act. */
PRINTF_LIKE(2) void ui_say(struct ui *ui, const char *format, ...);

static inline bool ui_shows_waits(const struct ui *ui)
{
	return query_is_of_waits(&ui->base_query);
}

/* The live window starts no earlier. */
static inline uint64_t ui_floor(const struct ui *ui)
{
	return ui_shows_waits(ui) ? MAX(ui->window.floor, ui->waits_since) : ui->window.floor;
}

/* "14:02:31" for a time of the run. */
struct clock_text {
	char text[16];
};
struct clock_text ui_clock(const struct ui *ui, uint64_t time);
