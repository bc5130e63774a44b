#include "ui/footer.h"

#include "base/i18n.h"
#include "base/text.h"
#include "ui/command.h"
#include "ui/pen.h"
#include "ui/view_list.h"

enum {
	TAB_GAP = 2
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

void footer_draw(const struct ui *ui, int y)
{
	const struct view *chosen = trail_position(&ui->trail)->view;
	struct pen pen = pen_for_line(&ui->theme, y);

	if (message(ui)) {
		pen_write(&pen, message(ui), theme_warning(&ui->theme));
		return;
	}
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
}
