#include "ui/footer.h"

#include "base/i18n.h"
#include "base/text.h"
#include "ui/command.h"
#include "ui/pen.h"
#include "ui/view_list.h"

enum {
	TAB_GAP = 2,
	LEAST_HEIGHT_FOR_TWO_LINES = 12,
};

static bool has_tab(const struct view *view)
{
	return view->key >= '0' && view->key <= '9';
}

/* Returns what takes the place of the tabs, or NULL. */
static const char *message(const struct ui *ui)
{
	return *ui->message ? ui->message : command_remark(ui);
}

const struct view *footer_view_at(const struct ui *ui, int x)
{
	for (const struct view *const *view = views; *view && !message(ui); view++) {
		if (has_tab(*view))
			x -= text_width("1 ") + text_width(_((*view)->title)) + TAB_GAP;
		if (x < 0)
			return *view;
	}
	return NULL;
}

/* A message that is too long goes on two lines, if one of its sentences ends on the first. */
static int draw_message(const struct ui *ui, const char *text, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	size_t fitting = text_fit(text, COLS);
	const char *rest = text;

	for (size_t i = 0; text[fitting] && LINES >= LEAST_HEIGHT_FOR_TWO_LINES && i < fitting; i++)
		if (text_after(text + i, ". "))
			rest = text + i + 2;
	pen_write(&pen, rest, theme_warning(&ui->theme));
	if (rest == text)
		return y;
	pen = pen_for_line(&ui->theme, y - 1);
	pen_printf(&pen, theme_warning(&ui->theme), "%.*s", (int)(rest - text - 1), text);
	return y - 1;
}

int footer_draw(const struct ui *ui, int y)
{
	const struct view *chosen = trail_position(&ui->trail)->view;
	struct pen pen = pen_for_line(&ui->theme, y);

	if (message(ui))
		return draw_message(ui, message(ui), y);
	pen_write_last(&pen, _(" ? help"), A_BOLD);
	for (const struct view *const *view = views; *view; view++) {
		if (!has_tab(*view))
			continue;
		pen_printf(&pen, *view == chosen ? A_REVERSE : A_NORMAL, "%c %s", (*view)->key,
			   _((*view)->title));
		pen.x += TAB_GAP;
	}
	for (const char *const *hint =
		     chosen->hints == row_hints && ui_wants_waits(ui) ? wait_hints : chosen->hints;
	     *hint && pen_room(&pen) > text_width(_(*hint)) + 1; hint++)
		pen_printf(&pen, A_DIM, " %s ", _(*hint));
	return y;
}
