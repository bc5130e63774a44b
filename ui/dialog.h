/* What takes the keys for a moment: a text to read, a list to pick from, or a line to type. */
#pragma once

#include "base/buffer.h"
#include "ui/keys.h"
#include "ui/theme.h"

struct ui;

enum dialog_kind {
	DIALOG_NONE,
	DIALOG_TEXT,
	DIALOG_MENU,
	DIALOG_PROMPT,
};

enum verdict {
	VERDICT_CHANGED, /* a prompt's text; or Space in a menu */
	VERDICT_ACCEPTED,
	VERDICT_CANCELLED,
};

/* It closes after the handler has heard any verdict but the first. */
struct dialog {
	enum dialog_kind kind;
	const char *title;
	string_vec lines; /* clean */
	int cursor, top;
	struct buffer input;
	void (*handle)(struct ui *ui, enum verdict verdict);
	/* For the handler: */
	struct result *choices;
	char *before;
	bool touched;
	/* For details: the code that more is to be asked about, and the lines that stay. */
	struct location about;
	size_t fixed_lines;
};

void dialog_close(struct dialog *dialog);
void dialog_take_key(struct dialog *dialog, struct ui *ui, int key);

/* A text or a menu covers the lines from `top` to above `bottom`; a prompt is on line `bottom`. */
void dialog_draw(struct dialog *dialog, const struct theme *theme, int top, int bottom);

/* `line` counts from the `top` that it was drawn at. */
void dialog_click(struct dialog *dialog, struct ui *ui, int line);

/* Where an action moves a cursor among `count` lines; false if it is no move. */
bool move_cursor(enum action action, int *cursor, int count, int page);

/* The first line to show so that the cursor is in view. */
int scroll_to_cursor(int top, int cursor, int count, int page);
