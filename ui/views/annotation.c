#include "ui/views/annotation.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/scrolling.h"
#include "ui/views/annotation_draw.h"

#include <inttypes.h>

struct annotation {
	enum listing_mode mode; /* LISTING_NONE until the user has chosen one */
	int cursor, top;
	struct row row; /* the function at the cursor, for the actions that need a row */
	struct buffer search;
};

static const struct display annotation_display;

static struct annotation *annotation_of(struct ui *ui)
{
	return display_state(ui, &annotation_display);
}

static int line_count(struct ui *ui)
{
	return (int)ui->result->listing.lines.count;
}

static const struct line *line_at(struct ui *ui, int index)
{
	return &ui->result->listing.lines.items[index];
}

/* Returns the weight of the samples at a line and beneath it. */
static uint64_t heat(const struct line *line)
{
	return line->kind == LINE_FUNCTION ? 0 : line->self.weight + line->beneath.weight;
}

static bool is_hotter(struct ui *ui, int a, int b)
{
	return heat(line_at(ui, a)) != heat(line_at(ui, b))
		       ? heat(line_at(ui, a)) > heat(line_at(ui, b))
		       : a < b;
}

/* Returns the sampled line after `from` in order of heat, or -1. A `from` of -1 gives the first. */
static int next_by_heat(struct ui *ui, int from, bool cooler)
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
	struct annotation *annotation = annotation_of(ui);

	annotation->cursor = index;
	trail_position(&ui->trail)->cursor = line_at(ui, index)->id;
}

/* Selects a line, and scrolls it to the middle unless it is in view. */
static void jump_to(struct ui *ui, int index)
{
	struct annotation *annotation = annotation_of(ui);
	int page = MAX(1, ui->body.height - 1);

	select_line(ui, index);
	if (index < annotation->top || index >= annotation->top + page)
		annotation->top = index - page / 2;
}

static void describe_function(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);
	const struct line *line = line_at(ui, annotation->cursor);

	while (line > line_at(ui, 0) && line->kind != LINE_FUNCTION)
		line--;
	annotation->row =
		(struct row){ .keys = FUNCTION_KEYS,
			      .self = line->self,
			      .total = line->self,
			      .facts.dso = line->file,
			      .facts.symbol = line->kind == LINE_FUNCTION ? line->text : NULL,
			      .facts.inlined = line->host != NULL,
			      .location = line->location };
	if (line->script)
		annotation->row.facts = *line->script;
	amount_add(&annotation->row.total, &line->beneath);
}

static void arrange(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);
	uint64_t cursor = trail_position(&ui->trail)->cursor;
	int found = -1;

	if (!line_count(ui))
		return;
	for (int index = 0; index < line_count(ui); index++)
		if (cursor && line_at(ui, index)->id == cursor)
			found = index;
	if (found < 0)
		found = next_by_heat(ui, -1, true);
	/* Source lines that are loaded later move the instructions down. */
	if (found >= 0 && found != annotation->cursor)
		jump_to(ui, found);
	else if (found >= 0)
		select_line(ui, found);
	else
		annotation->cursor = 0;
}

static const struct row *row_at_cursor(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);

	if (!line_count(ui))
		return NULL;
	describe_function(ui);
	return annotation->row.facts.symbol ? &annotation->row : NULL;
}

static void follow(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);
	const struct line *line = line_at(ui, annotation->cursor);
	struct view_position position = *trail_position(&ui->trail);
	auto_buffer struct buffer label = { 0 };

	if (line->jumps_to) {
		position.cursor = line_at(ui, (int)line->jumps_to)->id;
		buffer_printf(&label, "%" PRIx64, line_at(ui, (int)line->jumps_to)->address);
	} else if (line->target.dso) {
		position = (struct view_position){ .view = ui->view, .code = line->target };
		text_clean(&label, line->target_name);
	} else {
		ui_say(ui, "%s",
		       line->flow
			       ? _("The code does not say where this goes. c lists what the function called.")
			       : _("This line is no jump and no call."));
		return;
	}
	select_line(ui, annotation->cursor);
	trail_go(&ui->trail, position, label.bytes);
	ui->stale = true;
}

static bool has_text(const struct line *line, const char *text)
{
	auto_buffer struct buffer label = { 0 };

	if (line->kind == LINE_INSTRUCTION)
		buffer_printf(&label, "%" PRIx64 ": %s ", line->address, line->text);
	if (line->kind == LINE_SOURCE)
		label_source_position(&label, line);
	label_line(&label, line);
	return text_matches(buffer_text(&label), text);
}

static void find_next(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);

	if (!annotation->search.length) {
		ui_say(ui, _("Press / to say what to search for."));
		return;
	}
	for (int step = 1; step <= line_count(ui); step++) {
		int index = (annotation->cursor + step) % line_count(ui);

		if (has_text(line_at(ui, index), annotation->search.bytes)) {
			jump_to(ui, index);
			return;
		}
	}
	ui_say(ui, _("No line has '%s'."), annotation->search.bytes);
}

static void take_search(struct ui *ui, enum dialog_event event)
{
	struct annotation *annotation = annotation_of(ui);
	auto_free char *text = dialog_input(&ui->dialog, event);

	if (event != DIALOG_ACCEPTED)
		return;
	buffer_truncate(&annotation->search, 0);
	buffer_add(&annotation->search, text);
	find_next(ui);
}

static void visit_hot_line(struct ui *ui, enum action action)
{
	struct annotation *annotation = annotation_of(ui);
	bool cooler = action != ACTION_PREVIOUS_HOT;
	bool from_start = action == ACTION_HIERARCHY || !heat(line_at(ui, annotation->cursor));
	int index = next_by_heat(ui, from_start ? -1 : annotation->cursor, cooler);

	if (index < 0)
		index = next_by_heat(ui, -1, cooler);
	if (index < 0)
		ui_say(ui, _("No line has samples in this window."));
	else
		jump_to(ui, index);
}

static void cycle_mode(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);
	static const char *const names[] = { [LISTING_MIXED] = N_("Source and instructions."),
					     [LISTING_SOURCE] = N_("Source only."),
					     [LISTING_INSTRUCTIONS] = N_("Instructions only.") };

	if (line_at(ui, 0)->script) {
		ui_say(ui, _("A script function has only source lines, and no instructions."));
		return;
	}
	annotation->mode = ui->query.listing.mode % LISTING_INSTRUCTIONS + 1;
	ui_say(ui, "%s", _(names[annotation->mode]));
	ui->stale = true;
}

static bool act(struct ui *ui, enum action action)
{
	struct annotation *annotation = annotation_of(ui);

	if (!line_count(ui))
		return false;
	if (move_cursor(action, &annotation->cursor, line_count(ui), MAX(1, ui->body.height - 2)))
		select_line(ui, annotation->cursor);
	else if (action == ACTION_ENTER || action == ACTION_RIGHT)
		follow(ui);
	else if (action == ACTION_SORT)
		cycle_mode(ui);
	else if (action == ACTION_HIERARCHY || action == ACTION_NEXT_EVENT ||
		 action == ACTION_PREVIOUS_HOT)
		visit_hot_line(ui, action);
	else if (action == ACTION_FILTER)
		dialog_open_prompt(&ui->dialog, _("Search: "), "", take_search);
	else if (action == ACTION_NEXT_MATCH)
		find_next(ui);

	else if (action >= ACTION_TOGGLE_FOLD && action <= ACTION_FOLD_ALL)
		ui_say(ui, _("An annotation has nothing to fold. s changes what it shows."));
	else
		return false;
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	struct annotation *annotation = annotation_of(ui);
	int index = annotation->top + line - 1;
	bool again = index == annotation->cursor;

	if (line < 1 || index >= line_count(ui))
		return false;
	select_line(ui, index);
	return again;
}

static void draw(struct ui *ui)
{
	struct annotation *annotation = annotation_of(ui);

	annotation->top = scroll_to_cursor(annotation->top, annotation->cursor, line_count(ui),
					   MAX(1, ui->body.height - 1));
	annotation_draw(ui, annotation->top, annotation->cursor);
}

static void release(void *state)
{
	struct annotation *annotation = state;

	buffer_deinit(&annotation->search);
}

static const struct display annotation_display =
	DISPLAY(.state_size = sizeof(struct annotation), .release = release, .arrange = arrange,
		.draw = draw, .row = row_at_cursor, .act = act, .click = click);

/* A location would select the host of an inlined function. */
static struct view_position position_for(const struct view *view, const struct row *row)
{
	return (struct view_position){ view, .code = row->location,
				       .focus_symbol =
					       row->facts.inlined ? row->facts.symbol : NULL };
}

static void open_annotation(struct ui *ui, const struct view *view)
{
	if (ui->view == view) {
		ui_say(ui, _("This is its annotation. Esc goes back."));
		return;
	}
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	if (!sort_keys_name_function(&row->keys) && !sort_keys_have(&row->keys, KEY_SRCLINE))
		ui_say(ui, _("This row is no function. Press 1 for the functions."));
	else if (row->facts.kind == CODE_LABEL)
		ui_say(ui, _("This row is no code."));
	else if (row->facts.kind == CODE_WORK)
		ui_say(ui, _("This row is a label. x shows the functions that it stands for."));
	else
		view_go_to_function(ui, position_for(view, row), row->facts.symbol);
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	enum listing_mode mode = annotation_of(ui)->mode;

	if (!mode)
		mode = ui->settings->no_source ? LISTING_INSTRUCTIONS : LISTING_MIXED;
	query->listing = (struct listing_request){ mode, position->focus_symbol, position->code,
						   query->listing.syntax };
	query->shape = SHAPE_LIST;
	query->keys = FUNCTION_KEYS;
	query->totals = false;
}

static const char *const hints[] = { N_("s source"), N_("Tab hot"), N_("Enter follow"),
				     N_("/ search"), NULL };

const struct view annotation_view =
	VIEW(.key = 'a', .title = N_("Annotation"),
	     .help = N_("annotate: its instructions and source lines"), .hints = hints,
	     .needs_stacks = false, .level = KEY_COUNT, .open = open_annotation,
	     .shape_query = shape_query, .act = NULL, .display = &annotation_display);
