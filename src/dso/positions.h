/*
 * The source lines and inlined functions of a DSO that has DWARF. The DWARF is read when a query
 * first wants a line, and each offset is looked up once, by the loader.
 */
#pragma once

#include "debuginfo/debug_file.h"
#include "dso/dso.h"
#include "dso/provider.h"

/* All zeros is that of a DSO without DWARF. */
struct positions {
	bool has_dwarf;
	bool running;                    /* a job, which has `dwarf` for so long */
	struct dwarf_info *dwarf;        /* or NULL */
	const struct download *download; /* of its dwz file, while one is under way */
	uint64_t looked_up_at;
	struct u64map known; /* offset → struct source_position */
};

/* NULL if it is not known. *pending is then set if it can be looked up. */
const struct source_position *positions_find(const struct positions *positions, uint64_t offset,
					     bool *pending);

/*
 * Where the DWARF is, and how it counts addresses. Its pointers must last as long as the DSO
 * does.
 */
struct dwarf_source {
	struct file_access access;
	const char *downloaded;          /* a debug file from a server, or NULL */
	const struct elf_layout *layout; /* NULL if an offset less `bias` is the address */
	uint64_t bias;
};

/* Starts looking up the offsets, unless a job is running. `positions` must be a part of the DSO. */
void positions_load(struct positions *positions, struct dso *dso, const struct u64map *offsets,
		    const struct dwarf_source *source);

/* Drops the DWARF, and all positions but those at `offsets`. No job may be running. */
void positions_keep_only(struct positions *positions, const struct u64map *offsets);
/* As dso_release_lines(). Past some tens of thousands, the positions go too. */
void positions_release(struct positions *positions, uint64_t unused_since);
void positions_deinit(struct positions *positions);

size_t positions_bytes(const struct positions *positions);

/* For a job: where to look for the debug file of that file. */
struct debug_search debug_search_for(const struct dso *dso, const struct file_access *access,
				     const char *downloaded);
