/* Many small allocations that never move and are freed together. All zeros is an empty arena. */
#pragma once

#include <stddef.h>

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t bytes; /* taken from malloc */
};

/* The copy is aligned to 8 bytes. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text);
void arena_deinit(struct arena *arena);
