#include "base/arena.h"

#include "base/mem.h"
#include "base/number.h"

#include <string.h>

struct arena_block {
	struct arena_block *next;
	uint64_t bytes[];
};

static char *take(struct arena *arena, size_t size, size_t alignment)
{
	size_t padding = -(uintptr_t)arena->next & (alignment - 1);

	if (!arena->next || size + padding > arena->left) {
		size_t room = MAX(size, CLAMP(arena->bytes, KIB, 64 * KIB));
		struct arena_block *block = xmalloc(sizeof *block + room);

		block->next = arena->blocks;
		*arena = (struct arena){ block, (char *)block->bytes, room, arena->bytes + room };
		padding = 0;
	}
	char *taken = arena->next + padding;

	arena->next = taken + size;
	arena->left -= size + padding;
	return taken;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	return size ? memcpy(take(arena, size, sizeof(uint64_t)), bytes, size) : NULL;
}

char *arena_string(struct arena *arena, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(take(arena, size, 1), text, size);
}

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
