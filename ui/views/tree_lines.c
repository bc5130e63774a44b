#include "ui/views/tree_lines.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/shorten.h"

/* What leaves a chain at one frame is less than this share of all, so it has no room for a name. */
#define THIN_BRANCH_PERCENT 3.0
/* The last frame of a chain has at least this share of its first. */
#define CHAIN_KEEPS_PERCENT 90.0
#define HOT_PERCENT 10.0

enum {
	SHORTEST_CHAIN = 4,
	NO_PARENT = UINT32_MAX,
	WIDEST_NAME = 32, /* in a chain's label */
};

/* What is worked out for each row. */
struct placement {
	uint32_t parent;
	uint32_t depth;    /* of its line */
	uint32_t folded;   /* the frames that are left of its chain, with itself; or 0 */
	bool is_shown;     /* by itself or in a chain */
	bool holds_wanted; /* it or a row below it must be in sight */
	bool needs_line;
};

struct builder {
	struct tree_lines *tree;
	const struct ui *ui;
	struct tree_lines_request request;
	struct placement *placements;
	uint64_t cursor, whole, whole_before;
};

static const struct row *main_child_of(const struct tree_lines *tree, const struct row *row)
{
	uint32_t index = tree->main_child.items[row - tree->rows];

	return index ? &tree->rows[index] : NULL;
}

static void link_rows(struct builder *builder, size_t count)
{
	struct tree_lines *tree = builder->tree;
	const struct row *rows = tree->rows;

	tree->main_child.count = 0;
	vec_extend(&tree->main_child, count);
	for (uint32_t at = 0; at < count; at++) {
		uint32_t parent = rows[at].depth ? at - 1 : NO_PARENT;

		while (parent != NO_PARENT && rows[parent].depth >= rows[at].depth)
			parent = builder->placements[parent].parent;
		builder->placements[at].parent = parent;
		if (parent == NO_PARENT)
			continue;
		const struct row *heaviest = main_child_of(tree, &rows[parent]);

		if (!heaviest || rows[at].total.weight > heaviest->total.weight)
			tree->main_child.items[parent] = at;
	}
}

static bool is_same_function(const struct row *a, const struct row *b)
{
	return a->role == b->role && a->facts.inlined == b->facts.inlined &&
	       text_equal(a->facts.symbol, b->facts.symbol) &&
	       text_equal(a->facts.dso, b->facts.dso);
}

/* Of a recursion, only the first frame counts. */
static bool is_match(const struct builder *builder, uint32_t at, const char *text)
{
	const struct row *rows = builder->tree->rows;
	uint32_t parent = builder->placements[at].parent;

	return text && *text && text_matches(rows[at].facts.symbol, text) &&
	       (parent == NO_PARENT || !is_same_function(&rows[at], &rows[parent]));
}

/* A frame from which a branch leads to a wanted row needs a line, or that branch would be hidden.
 */
static void find_needed_lines(struct builder *builder, uint32_t count)
{
	const struct tree_lines *tree = builder->tree;

	for (uint32_t at = count; at--;) {
		struct placement *placement = &builder->placements[at];
		const struct row *row = &tree->rows[at];
		bool is_highlighted = is_match(builder, at, builder->request.highlight);

		placement->holds_wanted |= is_highlighted || row->id == builder->cursor;
		placement->needs_line |= is_highlighted || row->role != ROW_FRAME ||
					 row == builder->request.root ||
					 is_match(builder, at, builder->ui->query.filter.text) ||
					 u64map_get(&tree->unfolded, row->id);
		if (placement->holds_wanted && placement->parent != NO_PARENT) {
			struct placement *parent = &builder->placements[placement->parent];

			parent->holds_wanted = true;
			parent->needs_line |= tree->main_child.items[placement->parent] != at;
		}
	}
}

static bool keeps_weight(uint64_t first, uint64_t frame, uint64_t callee, uint64_t whole)
{
	return percent((double)(frame - MIN(frame, callee)), (double)whole) < THIN_BRANCH_PERCENT &&
	       100 * (double)callee >= CHAIN_KEEPS_PERCENT * (double)first;
}

static bool continues_chain(const struct builder *builder, const struct row *first,
			    const struct row *frame)
{
	const struct row *callee = main_child_of(builder->tree, frame);

	return callee && !builder->placements[frame - builder->tree->rows].needs_line &&
	       (frame == first || frame->id != builder->cursor) &&
	       keeps_weight(first->total.weight, frame->total.weight, callee->total.weight,
			    builder->whole) &&
	       keeps_weight(first->total_before.weight, frame->total_before.weight,
			    callee->total_before.weight, builder->whole_before);
}

/* Returns 0 unless a chain starts there. A branch keeps a line for its name, as a hot leaf does. */
static uint32_t measure_chain(const struct builder *builder, const struct row *first,
			      const struct row *parent)
{
	uint64_t above = parent ? parent->total.weight : builder->whole;
	uint32_t length = 0;

	if (!builder->request.folds_chains || first->total.weight <= above / 2 ||
	    (!parent && builder->ui->query.shape != SHAPE_TOP_DOWN))
		return 0;
	for (const struct row *frame = first; continues_chain(builder, first, frame);
	     frame = main_child_of(builder->tree, frame))
		length++;
	return length >= SHORTEST_CHAIN ? length : 0;
}

static void place_row(struct builder *builder, uint32_t at)
{
	struct tree_lines *tree = builder->tree;
	const struct row *row = &tree->rows[at];
	struct placement *placement = &builder->placements[at];
	bool is_top = builder->request.root ? row == builder->request.root : !row->depth;
	const struct placement *parent =
		is_top || !row->depth ? NULL : &builder->placements[placement->parent];

	placement->is_shown =
		is_top || (parent && parent->is_shown &&
			   (!parent->folded || tree->main_child.items[placement->parent] == at));
	if (!placement->is_shown)
		return;
	if (parent && parent->folded > 1) {
		placement->depth = parent->depth;
		placement->folded = parent->folded - 1;
		return;
	}
	placement->depth = parent ? parent->depth + 1 : 0;
	placement->folded =
		measure_chain(builder, row, parent ? &tree->rows[placement->parent] : NULL);
	vec_push(&tree->lines, { row, placement->depth, placement->folded });
}

void tree_lines_build(struct tree_lines *tree, const struct ui *ui,
		      struct tree_lines_request request)
{
	const struct result *result = ui->result;
	uint32_t count = (uint32_t)result->rows.count;
	auto_free struct placement *placements = xcalloc(count + 1, sizeof *placements);
	struct builder builder = {
		tree,
		ui,
		request,
		placements,
		trail_position(&ui->trail)->cursor,
		request.root ? request.root->total.weight : result->window.matched.weight,
		request.root ? request.root->total_before.weight : result->baseline.matched.weight,
	};

	tree->rows = result->rows.items;
	tree->lines.count = 0;
	link_rows(&builder, count);
	if (request.folds_chains)
		find_needed_lines(&builder, count);
	for (uint32_t at = 0; at < count; at++)
		place_row(&builder, at);
}

void tree_lines_deinit(struct tree_lines *tree)
{
	vec_free(&tree->lines);
	vec_free(&tree->main_child);
	u64map_deinit(&tree->unfolded);
}

void tree_lines_unfold_chain(struct tree_lines *tree, const struct tree_line *line)
{
	const struct row *frame = line->row;

	for (uint32_t i = 0; i < line->chain_length; i++, frame = main_child_of(tree, frame))
		u64map_set(&tree->unfolded, frame->id, 1);
}

const struct tree_line *tree_lines_find_hot(const struct tree_lines *tree)
{
	const struct tree_line *hot = NULL;
	double whole = 0;

	vec_foreach(line, &tree->lines) {
		if (line->depth)
			continue;
		whole += (double)line->row->total.weight;
		if (!hot || line->row->total.weight > hot->row->total.weight)
			hot = line;
	}
	for (const struct tree_line *next = hot; next;) {
		hot = next;
		next = NULL;
		for (const struct tree_line *below = hot + 1;
		     below <= &vec_last(&tree->lines) && below->depth > hot->depth; below++) {
			uint64_t weight = below->row->total.weight;

			if (below->depth == hot->depth + 1 &&
			    weight > (next ? next->row->total.weight : hot->row->self.weight) &&
			    percent((double)weight, whole) >= HOT_PERCENT)
				next = below;
		}
	}
	return hot;
}

/* A function in a chain, with the frames in a row that it has. */
struct link {
	const struct row *row;
	uint32_t frames;
};

typedef VEC(struct link) link_vec;

static void label_link(struct buffer *out, const struct theme *theme, const struct link *link)
{
	shorten_function(out, &link->row->facts, WIDEST_NAME, theme->ellipsis);
	if (link->frames > 1)
		buffer_printf(out, " %s%u", theme->times, link->frames);
}

/* Names all links but those from `gap` up to `gap_end`. */
static void label_links(struct buffer *out, const struct theme *theme, const link_vec *links,
			size_t gap, size_t gap_end)
{
	uint32_t left_out = 0;

	for (size_t i = 0; i < links->count; i++) {
		bool is_in_gap = i >= gap && i < gap_end;

		left_out += is_in_gap ? links->items[i].frames : 0;
		if (is_in_gap && i + 1 < gap_end)
			continue;
		buffer_add(out, i ? theme->separator : "");
		if (is_in_gap)
			buffer_printf(out, _("(%u more)"), left_out);
		else
			label_link(out, theme, &links->items[i]);
	}
}

void tree_lines_label_chain(struct buffer *out, const struct tree_lines *tree, const struct ui *ui,
			    const struct tree_line *line, int columns)
{
	const struct row *frame = line->row;
	auto_buffer struct buffer label = { 0 };
	link_vec links = { 0 };

	for (uint32_t i = 0; i < line->chain_length; i++, frame = main_child_of(tree, frame)) {
		if (!links.count || !is_same_function(frame, vec_last(&links).row))
			vec_push(&links, { frame });
		vec_last(&links).frames++;
	}
	/* The first always stays, as the line's figures and keys are its own. */
	for (size_t named = MIN(links.count, (size_t)MAX(columns, 0) / 4); named; named--) {
		size_t gap = ui->query.shape == SHAPE_TOP_DOWN ? 1 : named;

		label_links(&label, &ui->theme, &links, gap, gap + links.count - named);
		if (text_width(label.bytes) <= columns)
			break;
		buffer_truncate(&label, 0);
	}
	if (!label.length) {
		auto_free char *count = xasprintf(" +%u", line->chain_length - 1);

		shorten_function(&label, &line->row->facts, MAX(1, columns - text_width(count)),
				 ui->theme.ellipsis);
		buffer_add(&label, count);
	}
	buffer_add(out, label.bytes);
	vec_free(&links);
}
