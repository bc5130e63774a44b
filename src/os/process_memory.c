#include "os/process_memory.h"

#include "base/hash.h"
#include "base/number.h"
#include "os/file.h"

#include <fcntl.h>

enum {
	BLOCK_SIZE = 2048, /* it divides a page, so a block is readable as a whole or not at all */
	BLOCKS = 32,
};

struct memory_cache {
	uint64_t numbers[BLOCKS]; /* one more than each block's; 0 for none */
	uint8_t blocks[BLOCKS][BLOCK_SIZE];
};

bool process_memory_open(struct process_memory *memory, const struct host *host, pid_t pid)
{
	auto_free char *path = xasprintf("%s/%d/mem", host->proc, pid);

	memory->fd = open(path, O_RDONLY | O_CLOEXEC);
	return memory->fd >= 0;
}

void process_memory_close(struct process_memory *memory)
{
	close_fd(&memory->fd);
}

void process_memory_begin(struct process_memory *memory)
{
	memory->cache = xmalloc(sizeof *memory->cache);
	memory->failed = memory->deferred = false;
	memory_refresh(memory);
}

void process_memory_end(struct process_memory *memory)
{
	free(memory->cache);
	memory->cache = NULL;
}

void memory_refresh(struct process_memory *memory)
{
	if (memory->cache)
		memset(memory->cache->numbers, 0, sizeof memory->cache->numbers);
}

static const uint8_t *find_block(struct process_memory *memory, uint64_t number)
{
	struct memory_cache *cache = memory->cache;
	size_t slot = hash_mix(0, number) % BLOCKS;

	if (cache->numbers[slot] != number + 1) {
		bool is_whole = file_read_at(memory->fd, cache->blocks[slot], BLOCK_SIZE,
					     number * BLOCK_SIZE) == BLOCK_SIZE;

		cache->numbers[slot] = is_whole ? number + 1 : 0;
	}
	return cache->numbers[slot] ? cache->blocks[slot] : NULL;
}

static bool read_blocks(struct process_memory *memory, uint64_t address, uint8_t *bytes,
			size_t size)
{
	while (size) {
		const uint8_t *block = find_block(memory, address / BLOCK_SIZE);
		size_t skipped = address % BLOCK_SIZE, part = MIN(size, BLOCK_SIZE - skipped);

		if (!block)
			return false;
		memcpy(bytes, block + skipped, part);
		address += part;
		bytes += part;
		size -= part;
	}
	return true;
}

static bool fail_to_read(struct process_memory *memory, void *bytes, size_t size)
{
	memory->deferred |= !memory->cache;
	memory->failed = true;
	memset(bytes, 0, size);
	return false;
}

bool memory_read_now(struct process_memory *memory, uint64_t address, void *bytes, size_t size)
{
	return (memory->cache && file_read_at(memory->fd, bytes, size, address) == size) ||
	       fail_to_read(memory, bytes, size);
}

bool memory_read(struct process_memory *memory, uint64_t address, void *bytes, size_t size)
{
	if (!memory->cache || size > BLOCK_SIZE)
		return memory_read_now(memory, address, bytes, size);
	return read_blocks(memory, address, bytes, size) || fail_to_read(memory, bytes, size);
}

void *memory_copy(struct process_memory *memory, uint64_t address, size_t size)
{
	char *copy = xmalloc(size + 1);

	copy[size] = '\0';
	if (memory_read(memory, address, copy, size))
		return copy;
	free(copy);
	return NULL;
}

bool memory_string(struct process_memory *memory, uint64_t address, char *text, size_t size)
{
	for (size_t length = 0, part; length < size; length += part) {
		part = MIN(size - length, BLOCK_SIZE - (address + length) % BLOCK_SIZE);
		if (!memory_read(memory, address + length, text + length, part))
			break;
		if (memchr(text + length, '\0', part))
			return true;
	}
	memory->failed = true;
	*text = '\0';
	return false;
}
