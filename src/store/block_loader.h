/* A job that reads some blocks of one file, each in as much detail as is asked for, and its names.
 */
#pragma once

#include "api/scope.h"
#include "os/workers.h"
#include "store/file_reader.h"

struct block_detail {
	struct span spans[2]; /* from the epoch; the slices of other times are left out */
	uint64_t most_cells;
	uint32_t merges;     /* its slices, into minutes */
	uint32_t summarises; /* if it has a summary */
};

struct block_order {
	uint32_t number;
	size_t events;
	struct block_detail detail;

	struct block block;
	bool is_intact;
};

/* The names of one file, as far as they have been read. All zeros is none. */
struct file_names {
	struct names names;
	uint32_t open_block; /* those of all earlier blocks are there */
	bool is_damaged;
};

/* What is left out of every block. The scope must last as long as the process does. */
struct block_selection {
	const struct scope *scope;
	bool stacks; /* of samples; waits always keep theirs */
};

struct block_job {
	struct job job;
	char *path;
	const struct buffer *bytes; /* as in `struct file_source` */
	struct block_selection selection;
	VEC(struct block_order) orders; /* by number */
	struct file_names names;
	size_t allowance; /* as in `struct decompressor` */
	int problem;
};

struct block_job *block_job_create(struct file_source source, struct block_selection selection);
void block_job_destroy(struct job *base);

static inline bool block_selection_is_narrow(const struct block_selection *selection)
{
	return selection->scope->ids.count || selection->scope->cpus.count;
}
