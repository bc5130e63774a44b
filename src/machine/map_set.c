#include "machine/map_set.h"

#include "base/mem.h"
#include "base/vec.h"
#include "symbol/ranges.h"

#include <search.h>
#include <sys/queue.h>

struct node {
	struct map map;
	LIST_ENTRY(node) siblings;
};

struct indexed_map {
	uint64_t start;
	const struct map *map;
};

struct map_set {
	unsigned owners;
	void *tree;
	LIST_HEAD(, node) nodes;
	size_t count, searches; /* the latter since it changed */
	VEC(struct indexed_map)
	index; /* quicker than the tree; made once searches have paid for it */
	const struct map *recent[2]; /* a stack goes back and forth between few files */
};

/* Maps in a set never overlap, so one that compares equal is one that the key overlaps. */
static int compare_maps(const void *a, const void *b)
{
	const struct map *x = a, *y = b;

	return x->end <= y->start ? -1 : x->start >= y->end;
}

static struct node *find_overlap(const struct map_set *set, const struct map *range)
{
	struct node **found = tfind(range, &set->tree, compare_maps);

	return found ? *found : NULL;
}

static void add(struct map_set *set, const struct map *map)
{
	struct node *node = xmalloc(sizeof *node);

	node->map = *map;
	LIST_INSERT_HEAD(&set->nodes, node, siblings);
	set->count++;
	if (!tsearch(node, &set->tree, compare_maps))
		abort(); /* out of memory */
}

struct map_set *map_set_share(struct map_set *set)
{
	if (set)
		set->owners++;
	return set;
}

void map_set_release(struct map_set *set)
{
	if (!set || --set->owners)
		return;
	tdestroy(set->tree, free);
	vec_free(&set->index);
	free(set);
}

static struct map_set *make_private(struct map_set *set)
{
	if (set && set->owners == 1)
		return set;
	struct map_set *copy = xcalloc(1, sizeof *copy);

	copy->owners = 1;
	for (const struct map *map = NULL; (map = map_set_next(set, map));)
		add(copy, map);
	map_set_release(set);
	return copy;
}

static void cut_out(struct map_set *set, struct node *old, const struct map *hole)
{
	struct map right = old->map;

	if (old->map.start < hole->start) {
		old->map.end = hole->start;
	} else {
		tdelete(old, &set->tree, compare_maps);
		LIST_REMOVE(old, siblings);
		set->count--;
		free(old);
	}
	if (right.end > hole->end) {
		right.offset += hole->end - right.start;
		right.start = hole->end;
		add(set, &right);
	}
}

void map_set_insert(struct map_set **set, const struct map *map)
{
	struct map_set *own = *set = make_private(*set);

	own->recent[0] = own->recent[1] = NULL;
	own->searches = own->index.count = 0;
	for (struct node *old; (old = find_overlap(own, map));)
		cut_out(own, old, map);
	add(own, map);
}

static bool holds(const struct map *map, uint64_t address)
{
	return map && address >= map->start && address < map->end;
}

static const struct map *search(struct map_set *set, uint64_t address)
{
	if (!set->index.count && ++set->searches <= set->count + 16)
		return (const struct map *)find_overlap(
			set, &(struct map){ .start = address, .end = address + 1 });
	if (!set->index.count) {
		for (const struct map *map = NULL; (map = map_set_next(set, map));)
			vec_push(&set->index, { map->start, map });
		vec_sort(&set->index, compare_starts);
	}
	size_t count = ranges_up_to(&set->index, address);

	return count && holds(set->index.items[count - 1].map, address)
		       ? set->index.items[count - 1].map
		       : NULL;
}

const struct map *map_set_find(struct map_set *set, uint64_t address)
{
	if (!set || address == UINT64_MAX)
		return NULL;
	if (holds(set->recent[0], address))
		return set->recent[0];
	const struct map *map = set->recent[1];

	if (!holds(map, address))
		map = search(set, address);
	if (map) {
		set->recent[1] = set->recent[0];
		set->recent[0] = map;
	}
	return map;
}

const struct map *map_set_next(const struct map_set *set, const struct map *map)
{
	if (!set)
		return NULL;
	return (const struct map *)(map ? LIST_NEXT((const struct node *)map, siblings)
					: LIST_FIRST(&set->nodes));
}
