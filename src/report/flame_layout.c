#include "report/flame_layout.h"

#include "base/number.h"

enum {
	MAX_BOXES = 3000,
	UNFOLDED_LEVELS = 40,
	MAX_LEVELS = 80,
	KEPT_ABOVE_FOLD = 2,
	KEPT_BELOW_FOLD = 3,
	LEAST_FOLD = 3,
};

struct planner {
	const struct row *rows, *end;
	uint64_t least;
	bool folds;
	struct flame_layout layout;
};

/* Returns the child that has nearly all of that weight, or NULL. */
static const struct row *main_child(const struct row *row, uint64_t weight)
{
	return row->has_children && row[1].total.weight >= weight - weight / 100 ? row + 1 : NULL;
}

/* Makes a box a fold if its chain is long enough. */
static void fold_chain(struct box *box)
{
	size_t length = 0;

	for (const struct row *row = box->first; row; row = main_child(row, box->amount.weight))
		length++;
	if (length < LEAST_FOLD + KEPT_BELOW_FOLD)
		return;
	box->kind = BOX_FOLD;
	box->last = box->first + (length - KEPT_BELOW_FOLD - 1);
}

static void add_box(struct planner *planner, struct box box)
{
	vec_push(&planner->layout.boxes, box);
	planner->layout.levels = MAX(planner->layout.levels, box.level + 1);
}

/* Places what hangs from a box. `chained` frames lead down to it without a branch, with its own. */
static void place_below(struct planner *planner, const struct box *parent, size_t chained)
{
	const struct row *last = parent->last;
	uint32_t depth = last ? last->depth + 1 : 0;
	uint64_t start = parent->start;

	for (const struct row *row = last ? last + 1 : planner->rows;
	     row < planner->end && row->depth >= depth; row++) {
		if (row->depth > depth)
			continue;
		if (row->total.weight < planner->least) {
			planner->layout.least_weight = planner->least;
			return;
		}
		struct box box = { row->role == ROW_FRAME ? BOX_FRAME : BOX_PROCESS,
				   parent->level + 1,
				   start,
				   row->total,
				   row,
				   row };
		size_t above = last && row == main_child(last, parent->amount.weight) ? chained : 0;

		if (box.level + 1 == MAX_LEVELS)
			box.kind = BOX_DEEPER;
		else if (planner->folds && above == KEPT_ABOVE_FOLD)
			fold_chain(&box);
		add_box(planner, box);
		if (box.kind != BOX_DEEPER)
			place_below(planner, &box, box.kind == BOX_PROCESS ? 0 : above + 1);
		start += row->total.weight;
	}
}

static void place_all(struct planner *planner, const struct box *root, bool folds)
{
	planner->folds = folds;
	planner->layout.boxes.count = planner->layout.least_weight = planner->layout.levels = 0;
	add_box(planner, *root);
	place_below(planner, root, 0);
}

struct flame_layout flame_lay_out(const struct result *result, unsigned columns)
{
	struct box root = { BOX_ALL, .amount = result->window.matched };

	if (!result->rows.count || !root.amount.weight)
		return (struct flame_layout){ 0 };
	struct planner planner = { result->rows.items, result->rows.items + result->rows.count,
				   howmany(root.amount.weight, columns) };

	for (;; planner.least += howmany(planner.least, 2)) {
		place_all(&planner, &root, false);
		if (planner.layout.levels > UNFOLDED_LEVELS)
			place_all(&planner, &root, true);
		if (planner.layout.boxes.count <= MAX_BOXES)
			return planner.layout;
	}
}
