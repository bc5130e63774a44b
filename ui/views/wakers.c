#include "ui/views/wakers.h"

#include "base/i18n.h"
#include "ui/views/lists.h"
#include "ui/views/sorting.h"
#include "ui/views/table.h"

static void follow_waker(struct ui *ui, const struct waker *waker)
{
	if (waker->thread)
		trail_follow_waker(&ui->trail, waker, (struct view_position){ &functions_view });
	else if (*waker->name == '[')
		ui_say(ui, _("No thread ended these waits, but a timer or an interrupt."));
	else if (*waker->name)
		ui_say(ui, _("That thread is outside of heattop's pid namespace."));
	else
		ui_say(ui,
		       _("These waits have no known waker: they go on, or are for a CPU. ! may say more."));
	ui->stale = true;
}

static void open_wakers(struct ui *ui, const struct view *view)
{
	if (!ui_wants_waits(ui)) {
		ui_say(ui, _("Only waits have wakers. Press w for the waits."));
		return;
	}
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	if (sort_keys_have(&row->keys, KEY_WAKER)) {
		follow_waker(ui, &row->facts.waker);
		return;
	}
	bool has_zoomed = trail_zoom_to_row(&ui->trail, row);

	trail_go(&ui->trail, (struct view_position){ view }, _("wakers"));
	vec_last(&ui->trail.crumbs).is_joined = has_zoomed;
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->keys =
		position->keys.count ? position->keys : (struct sort_keys){ { KEY_WAKER }, 1 };
	query->shape = position->hierarchy ? SHAPE_HIERARCHY : SHAPE_LIST;
	query->by_any_frame = !sort_keys_tell_code(&query->keys);
	query->relative = true;
	query->with_running = false;
	if (!position->hierarchy && ui->status.stacks)
		table_ask_for_callers(ui, query);
}

static bool act(struct ui *ui, enum action action)
{
	const struct row *row = table_display.row(ui);

	if ((action != ACTION_ENTER && action != ACTION_RIGHT) || !row ||
	    !sort_keys_have(&row->keys, KEY_WAKER))
		return sorting_act(ui, action);
	follow_waker(ui, &row->facts.waker);
	return true;
}

static const char *const hints[] = { N_("W what it did"), N_("Esc back"), NULL };

const struct view wakers_view =
	VIEW(.key = 'W', .title = N_("Wakers"),
	     .help = N_("who ended the row's waits; then, what that thread did"), .hints = hints,
	     .needs_stacks = false, .level = KEY_COUNT, .open = open_wakers,
	     .shape_query = shape_query, .act = act, .display = &table_display);
