#include "report/flame_layout.h"

#include "base/interner.h"
#include "base/number.h"
#include "base/text.h"
#include "report/processes.h"

enum {
	MAX_NAMESAKES = 3, /* more processes of one name share a box */
	MAX_BOXES = 3000,
	UNFOLDED_LEVELS = 40,
	MAX_LEVELS = 80,
	KEPT_ABOVE_FOLD = 2,
	KEPT_BELOW_FOLD = 3,
	LEAST_FOLD = 3,
	ROOT = 1,
};

/* A node's id is greater than its parent's. */
struct node {
	struct node_key {
		uint64_t parent, value;
	} key;
	struct box box;
	uint32_t first_child, next_sibling; /* among those that are wide enough, by name */
};

struct tree {
	struct interner nodes;
	bool folds;
	struct flame_layout layout;
};

static struct node *node_at(const struct tree *tree, uint32_t id)
{
	return interner_at(&tree->nodes, id);
}

static uint32_t add_node(struct tree *tree, struct node_key key, struct box box)
{
	uint32_t id = intern(&tree->nodes, &key, sizeof key);
	struct node *node = node_at(tree, id);

	amount_add(&box.amount, &node->box.amount);
	node->box = box;
	return id;
}

static uint32_t add_process(struct tree *tree, const struct u64map *namesakes,
			    const struct row *row)
{
	uint64_t name = hash_string(row->facts.process_name);
	size_t count = u64map_get(namesakes, name);
	bool is_shared = count > MAX_NAMESAKES;

	return add_node(
		tree,
		(struct node_key){ ROOT, is_shared ? name : hash_mix(name, row->facts.process) },
		(struct box){ BOX_PROCESS, .amount = row->self, .facts = &row->facts,
			      .count = is_shared ? count : 1 });
}

static void read_rows(struct tree *tree, const struct result *result)
{
	process_group_vec groups = group_processes(result);
	bool has_several = groups.count > 1 || (groups.count && groups.items->count > 1);
	CLEANUP(u64map_deinit) struct u64map namesakes = { 0 };
	VEC(uint32_t) path = { 0 }; /* the node at each depth of the rows */

	vec_foreach(group, &groups)
		u64map_set(&namesakes, hash_string(group->name), group->count);
	vec_foreach(row, &result->rows) {
		uint32_t id;

		path.count = row->depth;
		if (row->depth) {
			uint64_t value =
				key_value_hash(key_descriptor(KEY_SYMBOL)->value(&row->facts));

			id = add_node(tree, (struct node_key){ vec_last(&path), value },
				      (struct box){ BOX_FRAME, .amount = row->total,
						    .facts = &row->facts });
		} else {
			id = add_node(tree, (struct node_key){ 0 },
				      (struct box){ BOX_ALL, .amount = row->self });
			if (has_several)
				id = add_process(tree, &namesakes, row);
		}
		vec_push(&path, id);
	}
	vec_free(&path);
	vec_free(&groups);
}

static int compare_names(const void *a, const void *b)
{
	const struct node *x = *(const struct node *const *)a, *y = *(const struct node *const *)b;
	const struct facts *left = x->box.facts, *right = y->box.facts;
	int order = COMPARE(x->box.kind, y->box.kind);

	if (!order)
		order = x->box.kind == BOX_PROCESS ? strcmp(left->process_name, right->process_name)
						   : strcmp(left->symbol, right->symbol);
	if (!order && x->box.kind == BOX_PROCESS)
		order = COMPARE(left->pid, right->pid);
	return order ? order : COMPARE(x, y);
}

/* Links the nodes of at least that weight to their parents. Returns whether any are lighter. */
static bool link_nodes(struct tree *tree, uint64_t least)
{
	VEC(struct node *) kept = { 0 };

	interner_foreach(struct node, node, &tree->nodes) {
		node->first_child = 0;
		if (node->key.parent && node->box.amount.weight >= least)
			vec_push(&kept, node);
	}
	vec_sort(&kept, compare_names);
	for (size_t i = kept.count; i-- > 0;) {
		struct node *node = kept.items[i],
			    *parent = node_at(tree, (uint32_t)node->key.parent);

		node->next_sibling = parent->first_child;
		parent->first_child = (uint32_t)(node - node_at(tree, 0));
	}
	bool leaves_out = kept.count + 1 < interner_count(&tree->nodes);

	vec_free(&kept);
	return leaves_out;
}

/* Returns the child that has nearly all of that weight, or 0. */
static uint32_t main_child(const struct tree *tree, uint32_t id, uint64_t weight)
{
	uint32_t child = node_at(tree, id)->first_child;

	while (child && node_at(tree, child)->box.amount.weight < weight - weight / 100)
		child = node_at(tree, child)->next_sibling;
	return child;
}

/* Makes a box a fold if its chain is long enough. Returns the last node that the box stands for. */
static uint32_t fold_chain(const struct tree *tree, uint32_t id, struct box *box)
{
	uint64_t weight = box->amount.weight;
	size_t length = 0;

	for (uint32_t at = id; at; at = main_child(tree, at, weight))
		length++;
	if (length < LEAST_FOLD + KEPT_BELOW_FOLD)
		return id;
	box->kind = BOX_FOLD;
	box->count = length - KEPT_BELOW_FOLD;
	for (size_t i = 1; i < box->count; i++)
		id = main_child(tree, id, weight);
	box->last = node_at(tree, id)->box.facts;
	return id;
}

/* `above` is how many frames lead down to this one without a branch. */
static void place(struct tree *tree, uint32_t id, unsigned level, uint64_t start, size_t above)
{
	struct box box = node_at(tree, id)->box;

	box.level = level;
	box.start = start;
	if (level + 1 == MAX_LEVELS)
		box.kind = BOX_DEEPER;
	else if (tree->folds && above == KEPT_ABOVE_FOLD)
		id = fold_chain(tree, id, &box);
	vec_push(&tree->layout.boxes, box);
	tree->layout.levels = MAX(tree->layout.levels, level + 1);
	if (box.kind == BOX_DEEPER)
		return;
	uint32_t next_in_chain =
		box.kind >= BOX_FRAME ? main_child(tree, id, box.amount.weight) : 0;

	for (uint32_t child = node_at(tree, id)->first_child; child;
	     child = node_at(tree, child)->next_sibling) {
		place(tree, child, level + 1, start, child == next_in_chain ? above + 1 : 0);
		start += node_at(tree, child)->box.amount.weight;
	}
}

static void place_all(struct tree *tree, bool folds)
{
	tree->folds = folds;
	tree->layout.boxes.count = tree->layout.levels = 0;
	place(tree, ROOT, 0, 0, 0);
}

struct flame_layout flame_lay_out(const struct result *result, unsigned columns)
{
	struct tree tree = { INTERNER_OF(struct node) };

	read_rows(&tree, result);
	uint64_t whole = result->rows.count ? node_at(&tree, ROOT)->box.amount.weight : 0;

	for (uint64_t least = howmany(whole, columns); whole; least += howmany(least, 2)) {
		tree.layout.least_weight = link_nodes(&tree, least) ? least : 0;
		place_all(&tree, false);
		if (tree.layout.levels > UNFOLDED_LEVELS)
			place_all(&tree, true);
		if (tree.layout.boxes.count <= MAX_BOXES)
			break;
	}
	interner_clear(&tree.nodes);
	return tree.layout;
}
