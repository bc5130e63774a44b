#include "store/packer.h"

/* A block ends early once it has this many cells or stack nodes, as it is read whole. */
enum {
	MOST_CELLS = 200000,
	MOST_STACKS = 300000,
};

void packer_init(struct packer *packer)
{
	*packer = (struct packer){ 0 };
	profile_init_tables(&packer->tables);
}

static void free_block(struct packer *packer)
{
	profile_deinit(&packer->tables);
	stored_slices_free(&packer->slices);
	outline_deinit(&packer->outline);
}

void packer_deinit(struct packer *packer)
{
	free_block(packer);
	names_deinit(&packer->names);
}

bool packer_block_is_over(const struct packer *packer, const struct slice *next, uint64_t length)
{
	if (!packer->slices.count)
		return false;
	struct span span = outline_span(&packer->outline);

	return next->absent_events != packer->slices.items->slice.absent_events ||
	       next->span.from < span.to || next->span.from / length != span.from / length ||
	       packer->parts == PARTS_OF_BLOCK - 1 || packer->tables.stacks.limit > MOST_STACKS ||
	       stored_slices_cell_count(&packer->slices) > MOST_CELLS;
}

struct site_copier {
	struct names *to;
	const struct names *from;
	id_vec copies;
};

static uint32_t copy_site(struct key_copier *copier, uint32_t site, bool is_data)
{
	struct site_copier *sites = copier->context;

	return names_copy(sites->to, sites->from, site, &sites->copies);
}

/* A block lists only the events that were sampled, as the time of any other is a gap. */
static void describe_run(struct stored_run *run, const struct stored_run *whole,
			 struct stored_slice *stored)
{
	uint64_t absent = stored->slice.absent_events;
	bool has_waits = run->waits || stored->watched;

	vec_free(&run->events);
	*run = stored_run_copy(whole);
	run->waits = has_waits;
	for (size_t event = run->events.count; event-- > 0;)
		if (absent >> event & 1)
			vec_remove(&run->events, event, 1);
	vec_foreach(cell, &stored->slice.cells[MEASURE_SAMPLES])
		cell->key.event -=
			__builtin_popcountll(absent & ((UINT64_C(1) << cell->key.event) - 1));
}

void packer_add(struct packer *packer, const struct excerpt *excerpt, struct stored_slice *stored)
{
	struct site_copier sites = { &packer->names, &excerpt->names };
	CLEANUP(key_copier_deinit)
	struct key_copier copier = { key_tables_of(&excerpt->tables), &packer->tables, copy_site,
				     &sites };
	struct outline *outline = &packer->outline;

	key_copier_copy(&copier, &stored->slice);
	vec_free(&sites.copies);
	stored_slice_thin(stored, NULL, SIZE_MAX);
	describe_run(&outline->run, &excerpt->run, stored);
	vec_foreach(notice, &excerpt->notices)
		outline_add_notice(outline, *notice);
	outline_add_slice(outline, &stored->slice, key_tables_of(&packer->tables).contexts);
	vec_push(&packer->slices, *stored);
	*stored = (struct stored_slice){ 0 };
}

struct part packer_take_piece(struct packer *packer)
{
	struct part part = { packer->block, packer->parts++ };

	outline_encode(&packer->outline, packer->marks.slices, &part.columns[COLUMN_OUTLINE]);
	names_encode(&packer->names, packer->names_of_part, &part.columns[COLUMN_NAMES]);
	block_encode(&packer->tables, &packer->slices, &packer->marks, &part.columns[COLUMN_CELLS]);
	packer->names_of_part = names_limit(&packer->names);
	part_compress(&part);
	return part;
}

struct part packer_end_block(struct packer *packer)
{
	struct part part = { packer->block, .is_whole = true };
	struct key_tables tables = key_tables_of(&packer->tables);

	outline_encode(&packer->outline, 0, &part.columns[COLUMN_OUTLINE]);
	names_encode(&packer->names, packer->names_of_block, &part.columns[COLUMN_NAMES]);
	block_encode(&packer->tables, &packer->slices, &(struct block_marks){ 0 },
		     &part.columns[COLUMN_CELLS]);
	if (stored_slices_cell_count(&packer->slices) > (size_t)2 * SUMMARY_CELLS) {
		stored_slices_coarsen(&packer->slices, tables.contexts, FOREVER, SUMMARY_CELLS);
		block_encode_anew(tables, &packer->slices, &part.columns[COLUMN_SUMMARY]);
	}
	part_compress(&part);
	free_block(packer);
	*packer = (struct packer){ packer->names, packer->block + 1,
				   .names_of_block = names_limit(&packer->names),
				   .names_of_part = names_limit(&packer->names) };
	profile_init_tables(&packer->tables);
	return part;
}
