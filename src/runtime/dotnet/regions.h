/* Which parts of a .NET process's address space hold which kind of code, by its maps file. */
#pragma once

#include "runtime/dotnet/image.h"
#include "runtime/vm/reader.h"

enum region_kind {
	REGION_NATIVE,
	REGION_HEAP, /* of the JIT's methods, or of stubs */
	REGION_IMAGE,
	REGION_FILE, /* native or an image, which is found out when it is first needed */
};

enum {
	HEADERS_TRIED = 3
};

struct region {
	uint64_t start, end;
	enum region_kind kind;
	uint64_t earlier_maps[HEADERS_TRIED]; /* of the same file, the nearest first */
	struct image image;
	bool is_double_mapped; /* so it is surely this runtime's heap, and no other JIT's */
};

/* All zeros is one that has not been read. */
struct regions {
	VEC(struct region) sorted;
	uint64_t read_at;
};

/* Reads the maps anew. Outside a job it fails as a read of memory does. */
void regions_read(struct regions *regions, struct vm_target *target);

/* NULL if there is no code, or if a read failed. It lasts until the maps are read again. */
const struct region *regions_find(struct regions *regions, struct process_memory *memory,
				  uint64_t address);

void regions_deinit(struct regions *regions);
