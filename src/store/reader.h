/*
 * Gives queries the slices of a store or a snapshot. It loads the blocks of a window into a
 * profile's tables, in less detail the more there are, and keeps them for the next query. It holds
 * no file open in between, so the recorder can always remove one.
 *
 * It may be used only under the model's lock, which it gives up while a worker reads.
 */
#pragma once

#include "dso/dso_set.h"
#include "store/block_loader.h"
#include "store/catalog.h"

struct store_reader;

/* What it is given must outlive it. NULL on failure. An empty store is no failure. */
struct store_reader *store_reader_open(const char *path, struct profile *profile,
				       struct dso_set *dsos, struct block_selection selection,
				       struct error *error);

/* The profile and the DSOs keep what it has added. NULL is allowed. */
void store_reader_close(struct store_reader *reader);

const struct catalog *store_reader_catalog(const struct store_reader *reader);
bool store_reader_is_of_snapshot(const struct store_reader *reader);

/* Looks at the directory again, and returns whether anything has changed. */
bool store_reader_refresh(struct store_reader *reader);

/*
 * Loads must lie between these two. Meanwhile the catalog stays as it is. Nobody else may sweep the
 * profile or the DSOs from the first load on.
 */
void store_reader_begin(struct store_reader *reader);
void store_reader_end(struct store_reader *reader);

enum {
	BYTES_OF_LOADED_CELL = 160 /* with its share of the stacks */
};

struct load_request {
	struct span spans[2]; /* whose ends stay boundaries between slices; each may be empty */
	size_t most_cells;
	bool prefers_summaries;
	bool is_quick; /* so equal stacks of two blocks need not get the same id */
	int event;     /* blocks without it are left out; -1 for none */
};

struct loaded_slices {
	struct profile_snapshot snapshot; /* it ends with an empty slice; the cells are borrowed */
	struct conditions conditions;
	string_vec notices;  /* that were stored */
	string_vec problems; /* of reading, translated */
};

/* The cells stay valid until the next store_reader_begin(). */
void store_reader_load(struct store_reader *reader, const struct load_request *request,
		       struct loaded_slices *loaded);
void loaded_slices_deinit(struct loaded_slices *loaded);
