/*
 * A sorted array in pieces. A usual process has one piece, which costs far fewer allocations and
 * cache misses than a tree; and an insertion among 60,000 maps moves only one piece's.
 */
#include "machine/map_set.h"

#include "base/ranges.h"

#include <assert.h>

enum {
	LONGEST_PIECE = 64
};

struct piece {
	uint64_t start; /* of its first map; it is never empty */
	VEC(struct map) maps;
};

struct map_set {
	const struct map *recent[2]; /* a stack goes back and forth between few files */
	VEC(struct piece) pieces;
	size_t count;
	uint64_t version;
	unsigned owners;
};

static _Atomic uint64_t last_version;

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
	vec_foreach(piece, &set->pieces)
		vec_free(&piece->maps);
	vec_free(&set->pieces);
	free(set);
}

static struct piece piece_of(const struct map *maps, size_t count)
{
	return (struct piece){ maps->start, { xcopy(maps, count * sizeof *maps), count, count } };
}

static struct map_set *make_private(struct map_set *set)
{
	if (set && set->owners == 1)
		return set;

	struct map_set *copy = xcopy(&(struct map_set){ .owners = 1 }, sizeof *copy);

	copy->count = map_set_count(set);
	if (set)
		vec_foreach(piece, &set->pieces)
			vec_push(&copy->pieces, piece_of(piece->maps.items, piece->maps.count));
	map_set_release(set);
	return copy;
}

/* The last map that starts at or before the address, and its piece; or NULL. */
static struct map *last_up_to(const struct map_set *set, uint64_t address, struct piece **piece)
{
	size_t count = ranges_up_to(&set->pieces, address);

	if (!count)
		return NULL;
	*piece = &set->pieces.items[count - 1];
	return &(*piece)->maps.items[ranges_up_to(&(*piece)->maps, address) - 1];
}

static void add(struct map_set *set, const struct map *map)
{
	size_t at = MAX(ranges_up_to(&set->pieces, map->start), 1) - 1;

	set->count++;
	vec_extend(&set->pieces, 1);
	struct piece *piece = &set->pieces.items[at];

	vec_insert(&piece->maps, ranges_up_to(&piece->maps, map->start), *map);
	piece->start = piece->maps.items[0].start;
	if (piece->maps.count < LONGEST_PIECE)
		return;
	struct piece upper = piece_of(piece->maps.items + LONGEST_PIECE / 2, LONGEST_PIECE / 2);

	piece->maps.count = LONGEST_PIECE / 2;
	vec_shrink(&piece->maps);
	vec_insert(&set->pieces, at + 1, upper);
}

static void remove_map(struct map_set *set, struct piece *piece, const struct map *map)
{
	set->count--;
	vec_remove(&piece->maps, (size_t)(map - piece->maps.items), 1);
	if (piece->maps.count) {
		piece->start = piece->maps.items[0].start;
		return;
	}
	vec_free(&piece->maps);
	vec_remove(&set->pieces, (size_t)(piece - set->pieces.items), 1);
}

static void cut_out(struct map_set *set, const struct map *hole)
{
	struct piece *piece;

	for (struct map *old;
	     (old = last_up_to(set, hole->end - 1, &piece)) && old->end > hole->start;) {
		struct map right = *old;

		if (old->start < hole->start)
			old->end = hole->start;
		else
			remove_map(set, piece, old);
		if (right.end > hole->end) {
			right.offset += hole->end - right.start;
			right.start = hole->end;
			add(set, &right);
		}
	}
}

void map_set_remove(struct map_set **set, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	*set = make_private(*set);
	(*set)->version = ++last_version;
	(*set)->recent[0] = (*set)->recent[1] = NULL;
	cut_out(*set, &(struct map){ start, end });
}

void map_set_insert(struct map_set **set, const struct map *map)
{
	if (map->start >= map->end)
		return;
	map_set_remove(set, map->start, map->end);
	add(*set, map);
	assert(map_set_find(*set, map->start)->end == map->end);
}

size_t map_set_count(const struct map_set *set)
{
	return set ? set->count : 0;
}

uint64_t map_set_version(const struct map_set *set)
{
	return set ? set->version : UINT64_MAX;
}

static int compare_ages(const void *a, const void *b)
{
	const struct map *x = *(const struct map *const *)a, *y = *(const struct map *const *)b;

	return x->mapped_at != y->mapped_at ? COMPARE(x->mapped_at, y->mapped_at)
					    : COMPARE(x->start, y->start);
}

static void keep_oldest_and_newest(struct map_set **kept, const struct map_set *set, bool of_files)
{
	VEC(const struct map *) maps = { 0 };

	vec_foreach(piece, &set->pieces)
		vec_foreach(map, &piece->maps)
			if (map->is_anonymous != of_files)
				vec_push(&maps, map);
	vec_sort(&maps, compare_ages);
	for (size_t i = 0; i < maps.count; i++)
		if (MIN(i, maps.count - 1 - i) < MANY_MAPS / 8)
			map_set_insert(kept, maps.items[i]);
	vec_free(&maps);
}

void map_set_thin(struct map_set **set)
{
	struct map_set *kept = NULL;

	keep_oldest_and_newest(&kept, *set, true);
	keep_oldest_and_newest(&kept, *set, false);
	map_set_release(*set);
	*set = kept;
}

static bool holds(const struct map *map, uint64_t address)
{
	return map && address >= map->start && address < map->end;
}

__attribute__((noinline)) static const struct map *find_other(struct map_set *set, uint64_t address)
{
	struct piece *piece;
	const struct map *map =
		holds(set->recent[1], address) ? set->recent[1] : last_up_to(set, address, &piece);

	if (!holds(map, address))
		return NULL;
	set->recent[1] = set->recent[0];
	return set->recent[0] = map;
}

const struct map *map_set_find(struct map_set *set, uint64_t address)
{
	if (!set)
		return NULL;
	return holds(set->recent[0], address) ? set->recent[0] : find_other(set, address);
}

const struct map *map_set_find_below(const struct map_set *set, uint64_t address)
{
	return set ? last_up_to(set, address, &(struct piece *){ NULL }) : NULL;
}

const struct map *map_set_next(const struct map_set *set, const struct map *map)
{
	size_t passed = set && map ? ranges_up_to(&set->pieces, map->start) : 0;

	if (passed && map < &vec_last(&set->pieces.items[passed - 1].maps))
		return map + 1;
	return set && passed < set->pieces.count ? set->pieces.items[passed].maps.items : NULL;
}
