/* A function's annotation: the cursor among its lines, and where the keys take it. */
#include "ui/view.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/labels.h"

#include <inttypes.h>

static int line_count(const struct ui *ui)
{
	return (int)ui->result->listing.lines.count;
}

static const struct line *line_at(const struct ui *ui, int index)
{
	return &ui->result->listing.lines.items[index];
}

static uint64_t heat(const struct line *line)
{
	return line->kind == LINE_FUNCTION ? 0 : line->self.weight + line->beneath.weight;
}

static bool is_hotter(const struct ui *ui, int a, int b)
{
	return heat(line_at(ui, a)) != heat(line_at(ui, b))
		       ? heat(line_at(ui, a)) > heat(line_at(ui, b))
		       : a < b;
}

/* The line with samples that comes next after `from` in order of heat; the first for -1. Or -1. */
static int next_by_heat(const struct ui *ui, int from, bool cooler)
{
	int best = -1;

	for (int index = 0; index < line_count(ui); index++)
		if (heat(line_at(ui, index)) && index != from &&
		    (from < 0 || is_hotter(ui, from, index) == cooler) &&
		    (best < 0 || is_hotter(ui, index, best) == cooler))
			best = index;
	return best;
}

static void select_line(struct ui *ui, int index)
{
	ui->listing.cursor = index;
	trail_position(&ui->trail)->cursor = line_at(ui, index)->id;
}

/* Puts the line in the middle, unless it is in view. */
static void leap_to(struct ui *ui, int index)
{
	int page = MAX(1, ui->body.height - 1);

	select_line(ui, index);
	if (index < ui->listing.top || index >= ui->listing.top + page)
		ui->listing.top = index - page / 2;
}

static void describe_function(struct ui *ui)
{
	const struct line *line = line_at(ui, ui->listing.cursor);

	while (line > line_at(ui, 0) && line->kind != LINE_FUNCTION)
		line--;
	ui->listing.row =
		(struct row){ .keys = FUNCTION_KEYS,
			      .self = line->self,
			      .total = line->self,
			      .facts.dso = line->file,
			      .facts.symbol = line->kind == LINE_FUNCTION ? line->text : NULL,
			      .location = line->location };
	amount_add(&ui->listing.row.total, &line->beneath);
}

static void arrange(struct ui *ui)
{
	uint64_t cursor = trail_position(&ui->trail)->cursor;
	int found = -1;

	ui->listing.row = (struct row){ 0 };
	if (!line_count(ui))
		return;
	for (int index = 0; index < line_count(ui); index++)
		if (cursor && line_at(ui, index)->id == cursor)
			found = index;
	if (found < 0)
		found = next_by_heat(ui, -1, true);
	/* Source lines that come later move the instructions down. */
	if (found >= 0 && found != ui->listing.cursor)
		leap_to(ui, found);
	else if (found >= 0)
		select_line(ui, found);
	else
		ui->listing.cursor = 0;
	describe_function(ui);
}

static const struct row *row_at_cursor(const struct ui *ui)
{
	return ui->listing.row.facts.symbol ? &ui->listing.row : NULL;
}

static void follow(struct ui *ui)
{
	const struct line *line = line_at(ui, ui->listing.cursor);
	struct view_position position = *trail_position(&ui->trail);
	auto_buffer struct buffer label = { 0 };

	if (line->jumps_to) {
		position.cursor = line_at(ui, (int)line->jumps_to)->id;
		buffer_printf(&label, "%" PRIx64, line_at(ui, (int)line->jumps_to)->address);
	} else if (line->target.dso) {
		position = (struct view_position){ .view = VIEW_LISTING, .code = line->target };
		text_clean(&label, line->target_name);
	} else {
		ui_say(ui, "%s",
		       line->flow
			       ? _("The code does not say where this goes. c lists what the function called.")
			       : _("This line is no jump and no call."));
		return;
	}
	select_line(ui, ui->listing.cursor);
	trail_go(&ui->trail, position, label.bytes);
	ui->stale = true;
}

static bool has_text(const struct line *line, const char *text)
{
	auto_buffer struct buffer label = { 0 };

	if (line->kind == LINE_INSTRUCTION)
		buffer_printf(&label, "%" PRIx64 ": %s ", line->address, line->text);
	if (line->kind == LINE_SOURCE)
		label_place(&label, line);
	label_line(&label, line);
	return text_matches(buffer_text(&label), text);
}

static void search_on(struct ui *ui)
{
	if (!ui->listing.search.length) {
		ui_say(ui, _("Press / to say what to search for."));
		return;
	}
	for (int step = 1; step <= line_count(ui); step++) {
		int index = (ui->listing.cursor + step) % line_count(ui);

		if (has_text(line_at(ui, index), ui->listing.search.bytes)) {
			leap_to(ui, index);
			return;
		}
	}
	ui_say(ui, _("No line has '%s'."), ui->listing.search.bytes);
}

static void take_search(struct ui *ui, enum verdict verdict)
{
	auto_free char *typed = xstrdup(buffer_text(&ui->dialog.input));

	if (verdict != VERDICT_ACCEPTED)
		return;
	buffer_truncate(&ui->listing.search, 0);
	buffer_add(&ui->listing.search, text_trim(typed));
	search_on(ui);
}

static void visit_hot_line(struct ui *ui, enum action action)
{
	bool cooler = action != ACTION_PREVIOUS_HOT;
	bool from_start = action == ACTION_HIERARCHY || !heat(line_at(ui, ui->listing.cursor));
	int index = next_by_heat(ui, from_start ? -1 : ui->listing.cursor, cooler);

	if (index < 0)
		index = next_by_heat(ui, -1, cooler);
	if (index < 0)
		ui_say(ui, _("No line has samples in this window."));
	else
		leap_to(ui, index);
}

static void cycle_mode(struct ui *ui)
{
	static const char *const names[] = { [LISTING_MIXED] = N_("Source and instructions."),
					     [LISTING_SOURCE] = N_("Source only."),
					     [LISTING_INSTRUCTIONS] = N_("Instructions only.") };

	ui->listing.mode = ui->listing.mode % LISTING_INSTRUCTIONS + 1;
	ui_say(ui, "%s", _(names[ui->listing.mode]));
	ui->stale = true;
}

static bool act(struct ui *ui, enum action action)
{
	if (!line_count(ui))
		return false;
	if (move_cursor(action, &ui->listing.cursor, line_count(ui), MAX(1, ui->body.height - 2)))
		select_line(ui, ui->listing.cursor);
	else if (action == ACTION_ENTER || action == ACTION_RIGHT)
		follow(ui);
	else if (action == ACTION_SORT)
		cycle_mode(ui);
	else if (action == ACTION_HIERARCHY || action == ACTION_NEXT_EVENT ||
		 action == ACTION_PREVIOUS_HOT)
		visit_hot_line(ui, action);
	else if (action == ACTION_FILTER)
		ui->dialog = (struct dialog){ DIALOG_PROMPT, _("Search: "), .handle = take_search };
	else if (action == ACTION_NEXT_MATCH)
		search_on(ui);
	else if (action == ACTION_ANNOTATE)
		ui_say(ui, _("This is its annotation. Esc goes back."));
	else if (action >= ACTION_TOGGLE_FOLD && action <= ACTION_FOLD_ALL)
		ui_say(ui, _("An annotation has nothing to fold. s changes what it shows."));
	else
		return false;
	describe_function(ui);
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	int index = ui->listing.top + line - 1;
	bool again = index == ui->listing.cursor;

	if (line < 1 || index >= line_count(ui))
		return false;
	select_line(ui, index);
	return again;
}

const struct view listing_view = { arrange, listing_draw, row_at_cursor, act, click };
