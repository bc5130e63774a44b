#include "ui/views/table_layout.h"

#include "base/hash.h"
#include "base/text.h"
#include "report/labels.h"

/* A row with less than this share of what is shown does not get room at the cost of a column. */
#define LEAST_PERCENT_FOR_ROOM 2.0

enum {
	FIGURE_WIDTH = 7,
	WIDEST_KEY = 28,
	USEFUL_KEY = 14,       /* most keys can still be told apart at this width */
	WIDEST_NAME = 60,      /* a longer one is shortened well enough */
	ROOM_FOR_LEADERS = 20, /* each of the two that follow a wait's caller */
	ROOM_FOR_CHAIN = 44,
	ROOM_FOR_ID = 13, /* "ng… (4194304)" */
};

static int label_width(const struct row *row, enum sort_key key)
{
	auto_buffer struct buffer label = { 0 };

	if (sort_keys_have(&row->keys, key))
		label_key(&label, row, key);
	return text_width(buffer_text(&label));
}

int table_indentation(const struct ui *ui, const struct tree_line *line, int hidden_depth)
{
	const struct row *row = line->row;

	if (row->role == ROW_FOCUS || (row->role == ROW_GROUP && ui->query.shape == SHAPE_LIST))
		return 0;
	if (row_role_is_neighbour(row->role))
		return 4;
	return MAX(0, (int)line->depth - hidden_depth) * (row->role == ROW_GROUP ? 2 : 1) + 2;
}

static int measure_key(const struct table_layout *layout, enum sort_key key)
{
	int width = text_width(sort_key_title(key));

	for (int i = layout->first; i < layout->end; i++)
		width = MAX(width, label_width(layout->lines->visible.items[i].tree.row, key));
	return MIN(width, WIDEST_KEY);
}

static int measure_name(const struct ui *ui, const struct tree_line *line)
{
	const struct row *row = line->row;
	double share = percent((double)row_ranking(&ui->query, row).now->weight,
			       (double)ui->result->window.matched.weight);

	if (share < LEAST_PERCENT_FOR_ROOM && row->role != ROW_FOCUS)
		return 0;
	return table_indentation(ui, line, 0) +
	       (line->chain_length ? ROOM_FOR_CHAIN
				   : label_width(row, row->keys.keys[row->keys.count - 1]));
}

static void measure_names(const struct ui *ui, const struct table_layout *layout,
			  struct table_lines *lines)
{
	const struct sort_keys *keys = &ui->query.keys;
	uint64_t subject = hash_mix(
		hash_mix(hash_bytes(keys->keys, keys->count * sizeof *keys->keys), ui->query.shape),
		filter_hash(&ui->query.filter));

	if (lines->name_width_is_for != subject)
		lines->name_width = ROOM_FOR_NAME;
	lines->name_width_is_for = subject;
	for (int i = layout->first; i < layout->end; i++)
		lines->name_width = CLAMP(measure_name(ui, &lines->visible.items[i].tree),
					  lines->name_width, WIDEST_NAME);
}

/* Narrows the widest keys down to `least`, as far as is needed. Returns the columns gained. */
static int shrink_keys(struct table_layout *layout, int least, int needed)
{
	for (int gained = 0;; gained++) {
		int *widest = NULL;

		for (size_t i = 0; i + 1 < layout->columns.count; i++) {
			enum sort_key key = layout->columns.keys[i];
			bool has_id = key == KEY_TID || key == KEY_TGID;

			if (layout->widths[i] > MAX(least, has_id ? ROOM_FOR_ID : 0) &&
			    (!widest || layout->widths[i] > *widest))
				widest = &layout->widths[i];
		}
		if (!widest || gained >= needed)
			return gained;
		--*widest;
	}
}

/* A shared object is known by the start of its name, so that alone makes room for a trend. */
static bool make_room_for_trend(struct table_layout *layout, int missing)
{
	for (size_t i = 0; missing > 0 && i + 1 < layout->columns.count; i++) {
		if (layout->columns.keys[i] == KEY_DSO &&
		    layout->widths[i] - missing >= USEFUL_KEY) {
			layout->widths[i] -= missing;
			return true;
		}
	}
	return missing <= 0;
}

/* Returns the room that is left for the names. */
static int give_way(const struct ui *ui, struct table_layout *layout, int room, int wanted)
{
	int for_trend = TREND_LENGTH + COLUMN_GAP;
	int missing = wanted + (ui->query.leaders ? 2 * ROOM_FOR_LEADERS : 0) + for_trend - room;

	layout->trend = ui->query.trends && !ui->settings->columns.chosen.count &&
			make_room_for_trend(layout, missing);
	if (layout->trend)
		return room + MAX(missing, 0) - for_trend;
	room += shrink_keys(layout, USEFUL_KEY, wanted - room);
	/* A frame's DSO is not what tells it apart, and the details have it. */
	if (room < wanted && !shape_has_keys(ui->query.shape)) {
		layout->columns = (struct sort_keys){ { KEY_SYMBOL }, 1 };
		return room + layout->widths[0] + COLUMN_GAP;
	}
	return room + shrink_keys(layout, NARROWEST_KEY, wanted - room);
}

struct table_layout table_lay_out(const struct ui *ui, struct table_lines *lines)
{
	struct table_layout layout = { lines, ui->query.keys, .first = lines->top,
				       .end = MIN((int)lines->visible.count,
						  lines->top + ui->body.height - 1) };
	struct columns columns = ui->settings->columns;
	int room = COLS - COLUMN_GAP;

	columns.longest |= query_is_of_waits(&ui->query) && !columns.chosen.count;
	if (!shape_has_keys(ui->query.shape))
		layout.columns = FUNCTION_KEYS;
	else if (ui->query.shape == SHAPE_HIERARCHY)
		layout.columns.count = 1;
	layout.figures = figures_shown(&columns, ui->result, &ui->query);
	for (size_t i = 0; i < layout.figures.count; i++) {
		layout.figure_widths[i] =
			figure_width(&columns, i, ui->result, &ui->query,
				     FIGURE_WIDTH + 2 * (layout.figures.items[i] == FIGURE_CHANGE));
		room -= layout.figure_widths[i];
	}
	for (size_t i = 0; i + 1 < layout.columns.count; i++) {
		int fixed = columns.widths[layout.figures.count + i];

		layout.widths[i] = fixed ? fixed : measure_key(&layout, layout.columns.keys[i]);
		room -= layout.widths[i] + COLUMN_GAP;
	}
	measure_names(ui, &layout, lines);
	room = give_way(ui, &layout, room, lines->name_width);
	if (lines->visible.count)
		layout.hidden_depth = MAX(0, (int)lines->visible.items[lines->cursor].tree.depth -
						     MAX(0, room) / 3);
	return layout;
}
