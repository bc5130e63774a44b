/* The maps of an address space. Forked processes share one until either changes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
	uint64_t start, end, offset;
	uint64_t mapped_at;
	struct dso *dso; /* NULL for anonymous memory */
	/* For anonymous memory, the file that was there before; `offset` is then in that. */
	struct dso *replaced;
	/* For data: whether a program's variables have been split from it, and if it is those. */
	bool classified, variables;
	bool is_anonymous;
	bool is_shared; /* anonymous, and yet shared with forked processes */
};

struct map_set;

enum {
	/*
	 * Twice what Linux allows a process by default, so most of so many must have been
	 * unmapped.
	 */
	MANY_MAPS = 128 * 1024
};

/* NULL is an empty set. Returns its argument. */
struct map_set *map_set_share(struct map_set *set);
void map_set_release(struct map_set *set);

/* Trims, splits or removes whatever the map overlaps. *set becomes a copy if it was shared. */
void map_set_insert(struct map_set **set, const struct map *map);

/* The same, but it leaves a hole. */
void map_set_remove(struct map_set **set, uint64_t start, uint64_t end);

size_t map_set_count(const struct map_set *set);

/* It is never 0, changes with the maps, and is that of no other set. */
uint64_t map_set_version(const struct map_set *set);

/*
 * Nothing reports an unmap, so a set only grows. This keeps an eighth of MANY_MAPS each of the
 * oldest and the newest maps, and that of files and of anonymous memory alike.
 */
void map_set_thin(struct map_set **set);

/* NULL for an address that is not mapped. The map lasts until the next insertion. */
const struct map *map_set_find(struct map_set *set, uint64_t address);

/* The last map that starts at that address or below it; or NULL. */
const struct map *map_set_find_below(const struct map_set *set, uint64_t address);

/* The map after `map`, or the first for NULL. */
const struct map *map_set_next(const struct map_set *set, const struct map *map);
