#include "ui/dialog.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/shorten.h"
#include "ui/pen.h"
#include "ui/scrolling.h"

#include <limits.h>
#include <wchar.h>

enum {
	LONGEST_INPUT = 1024,
	DELETE = 0x7f,
};

void dialog_open_prompt(struct dialog *dialog, const char *title, const char *input,
			void (*handle)(struct ui *ui, enum dialog_event event))
{
	*dialog = (struct dialog){ DIALOG_PROMPT, title, .handle = handle,
				   .original_input = xstrdup(input) };
	buffer_add(&dialog->input, input);
}

char *dialog_input(const struct dialog *dialog, enum dialog_event event)
{
	auto_free char *typed = xstrdup(event == DIALOG_CANCELLED ? dialog->original_input
								  : buffer_text(&dialog->input));

	return xstrdup(text_trim(typed));
}

void dialog_close(struct dialog *dialog)
{
	string_vec_free(&dialog->lines);
	buffer_deinit(&dialog->input);
	result_destroy(dialog->choices);
	free(dialog->original_input);
	*dialog = (struct dialog){ 0 };
}

static void notify(struct dialog *dialog, struct ui *ui, enum dialog_event event)
{
	if (dialog->handle)
		dialog->handle(ui, event);
	if (event != DIALOG_CHANGED)
		dialog_close(dialog);
}

static void edit(struct buffer *input, int key)
{
	char bytes[MB_LEN_MAX];
	size_t length = input->length;

	if (key == CONTROL('u')) {
		buffer_truncate(input, 0);
	} else if (key == -KEY_BACKSPACE || key == DELETE || key == CONTROL('h')) {
		while (length && (input->bytes[--length] & 0xc0) == 0x80)
			;
		buffer_truncate(input, length);
	} else if (key > 0 && !character_is_control((uint32_t)key) && length < LONGEST_INPUT) {
		length = wcrtomb(bytes, key, &(mbstate_t){ 0 });
		if (length != (size_t)-1)
			buffer_append(input, bytes, length);
	}
}

void dialog_take_key(struct dialog *dialog, struct ui *ui, int key)
{
	enum action action = action_for_key(key);
	int page = MAX(1, LINES - 8);

	if (action == ACTION_ENTER || (action == ACTION_RIGHT && dialog->kind == DIALOG_MENU)) {
		notify(dialog, ui, DIALOG_ACCEPTED);
	} else if (dialog->kind == DIALOG_PROMPT && key != ESCAPE) {
		edit(&dialog->input, key);
		notify(dialog, ui, DIALOG_CHANGED);
	} else if (dialog->kind == DIALOG_MENU && key == ' ') {
		notify(dialog, ui, DIALOG_CHANGED);
	} else if (dialog->kind == DIALOG_MENU
			   ? !move_cursor(action, &dialog->cursor, (int)dialog->lines.count, page)
			   : !move_cursor(action, &dialog->top, INT_MAX / 2, page)) {
		notify(dialog, ui, DIALOG_CANCELLED);
	}
}

void dialog_click(struct dialog *dialog, struct ui *ui, int line)
{
	int item = dialog->top + line - 1;
	bool on_item = dialog->kind == DIALOG_MENU && line > 0 && item < (int)dialog->lines.count;

	if (on_item)
		dialog->cursor = item;
	notify(dialog, ui,
	       on_item || dialog->kind == DIALOG_PROMPT ? DIALOG_ACCEPTED : DIALOG_CANCELLED);
}

static void draw_prompt(const struct dialog *dialog, struct pen pen)
{
	auto_buffer struct buffer clean = { 0 }, shown = { 0 };

	text_clean(&clean, buffer_text(&dialog->input));
	pen_write(&pen, dialog->title, A_BOLD);
	shorten_start(&shown, clean.bytes, pen_room(&pen) - 1, pen.theme->ellipsis);
	pen_write(&pen, buffer_text(&shown), A_NORMAL);
	pen_fill(&pen, pen.x + 1, A_REVERSE);
}

static void draw_remark(const char *remark, const struct theme *theme, int top, int bottom)
{
	CLEANUP(string_vec_free) string_vec wrapped = { 0 };

	text_wrap(remark, COLS - 2, "", &wrapped);
	for (int i = 0; i < (int)wrapped.count && top + i < bottom; i++) {
		struct pen pen = pen_for_line(theme, top + i);

		pen_printf(&pen, A_DIM, " %s", wrapped.items[i]);
	}
}

void dialog_draw(struct dialog *dialog, const struct theme *theme, int top, int bottom)
{
	CLEANUP(string_vec_free) string_vec wrapped = { 0 };
	bool is_menu = dialog->kind == DIALOG_MENU;
	struct pen title = pen_for_line(theme, top), hint = pen_for_line(theme, bottom);
	int page = bottom - top - 1;

	if (dialog->kind == DIALOG_PROMPT) {
		struct pen above = pen_for_line(theme, MAX(bottom - 1, 0));

		if (dialog->remark)
			pen_write_left(&above, dialog->remark, pen_room(&above), A_DIM);
		draw_prompt(dialog, hint);
		return;
	}
	if (!is_menu)
		vec_foreach(line, &dialog->lines)
			text_wrap(*line, COLS - 2, "    ", &wrapped);
	const string_vec *lines = is_menu ? &dialog->lines : &wrapped;
	int count = (int)lines->count;

	dialog->top = is_menu ? scroll_to_cursor(dialog->top, dialog->cursor, count, page)
			      : CLAMP(dialog->top, 0, count - page);
	pen_write(&title, dialog->title, A_BOLD | A_UNDERLINE);
	for (int i = dialog->top; i < count && i < dialog->top + page; i++) {
		struct pen pen = pen_for_line(theme, top + 1 + i - dialog->top);

		pen.base = is_menu && i == dialog->cursor ? A_REVERSE : A_NORMAL;
		pen_fill(&pen, 1, A_NORMAL);
		pen_write_left(&pen, lines->items[i], pen_room(&pen), A_NORMAL);
	}
	if (dialog->remark)
		draw_remark(dialog->remark, theme, top + count + 2, bottom);
	if (dialog->top + page < count)
		pen_printf(&hint, A_BOLD, _("%s more   "), theme->down);
	pen_write(&hint, is_menu ? _("Enter chooses, Esc closes") : _("Esc closes"), A_DIM);
}
