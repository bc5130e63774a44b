/*
 * A dialog takes all keys while it is open. It is a text to read, a menu to choose from, or a
 * prompt to type at. To open one, assign ui->dialog while it is closed.
 */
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

enum dialog_event {
	DIALOG_CHANGED, /* a prompt's text; or Space in a menu */
	DIALOG_ACCEPTED,
	DIALOG_CANCELLED,
};

/* A dialog closes after its handler has been given any event but DIALOG_CHANGED. */
struct dialog {
	enum dialog_kind kind;
	const char *title;
	string_vec lines;   /* clean */
	const char *remark; /* below a short menu, or above a prompt; or NULL */
	int cursor, top;
	struct buffer input;
	void (*handle)(struct ui *ui, enum dialog_event event);
	void (*update)(struct ui *ui); /* is called after each refresh; may be NULL */

	/* The handlers' own, which are freed when the dialog closes: */
	struct result *choices;
	char *original_input;
	bool touched;
	struct location location;
	uint64_t awaited_row;
	size_t fixed_lines;
};

void dialog_open_prompt(struct dialog *dialog, const char *title, const char *input,
			void (*handle)(struct ui *ui, enum dialog_event event));

/* Returns a prompt's text, trimmed, or what it began with if it was cancelled. Free it. */
char *dialog_input(const struct dialog *dialog, enum dialog_event event);

void dialog_close(struct dialog *dialog);
void dialog_take_key(struct dialog *dialog, struct ui *ui, int key);

/* A text or a menu covers the lines from `top` to above `bottom`; a prompt is on line `bottom`. */
void dialog_draw(struct dialog *dialog, const struct theme *theme, int top, int bottom);

/* `line` counts from the `top` that it was drawn at. */
void dialog_click(struct dialog *dialog, struct ui *ui, int line);
