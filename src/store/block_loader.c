#include "store/block_loader.h"

#include "base/number.h"

static bool is_in_scope(const struct scope *scope, const struct context *context, int cpu)
{
	int id = scope->kind == SCOPE_THREADS ? context->tid : context->pid;

	return (!scope->ids.count || int_vec_contains(&scope->ids, id)) &&
	       (!scope->cpus.count || int_vec_contains(&scope->cpus, cpu));
}

static void select_cells(cell_vec *cells, const struct block *block,
			 const struct block_selection *selection, bool keeps_stacks)
{
	size_t kept = 0;

	vec_foreach(cell, cells) {
		if (!keeps_stacks)
			cell->key.callers = cell->key.ending = 0;
		if (is_in_scope(selection->scope, &block->contexts.items[cell->key.context],
				cell->key.cpu))
			cells->items[kept++] = *cell;
	}
	cells->count = kept;
}

static void select_slices(stored_slice_vec *slices, const struct span spans[2])
{
	size_t kept = 0;

	vec_foreach(stored, slices) {
		if (slice_is_within(&stored->slice, spans[0]) ||
		    slice_is_within(&stored->slice, spans[1]))
			slices->items[kept++] = *stored;
		else
			stored_slice_deinit(stored);
	}
	slices->count = kept;
}

static void read_order(const struct block_job *job, struct database *database,
		       struct decompressor *decompressor, struct block_order *order)
{
	struct block *block = &order->block;

	order->is_intact = order->detail.summarises &&
			   file_read_block(database, order->number, COLUMN_SUMMARY, order->events,
					   decompressor, block) &&
			   block->slices.count;
	if (!order->is_intact) {
		block_deinit(block);
		*block = (struct block){ 0 };
		order->is_intact = file_read_block(database, order->number, COLUMN_CELLS,
						   order->events, decompressor, block);
	}
	decompressor->allowance = subtract_or_zero(decompressor->allowance, block_bytes(block));
	select_slices(&block->slices, order->detail.spans);
	vec_foreach(stored, &block->slices)
		for (enum measure measure = 0; measure < MEASURES; measure++)
			select_cells(&stored->slice.cells[measure], block, &job->selection,
				     job->selection.stacks || measure == MEASURE_WAITS);
	if (stored_slices_cell_count(&block->slices) > order->detail.most_cells)
		stored_slices_coarsen(&block->slices, block->contexts.items,
				      order->detail.merges ? MINUTE : 1, order->detail.most_cells);
}

/* The names come last, so that they cover whatever has been added to an open block meanwhile. */
static bool read_all(struct block_job *job, struct decompressor *decompressor)
{
	auto_database struct database *database = NULL;
	struct file_names *names = &job->names;
	uint32_t last = vec_last(&job->orders).number;
	bool is_intact = true;

	if ((job->problem =
		     file_source_open((struct file_source){ job->path, job->bytes }, &database)))
		return false;
	vec_foreach(order, &job->orders) {
		if (!order->is_intact)
			read_order(job, database, decompressor, order);
		is_intact &= order->is_intact;
	}
	if (last < names->open_block)
		return is_intact;
	names->is_damaged =
		!file_read_names(database, names->open_block, last, decompressor, &names->names);
	if (!names->is_damaged)
		names->open_block = last;
	return is_intact && !names->is_damaged;
}

/* It may have met the recorder opening or closing that file, so it tries twice. */
static void run(struct job *base)
{
	struct block_job *job = (struct block_job *)base;
	CLEANUP(decompressor_deinit) struct decompressor decompressor = { NULL, job->allowance };

	if (!read_all(job, &decompressor) && !job->bytes)
		read_all(job, &decompressor);
	job->allowance = decompressor.allowance;
}

void block_job_destroy(struct job *base)
{
	struct block_job *job = (struct block_job *)base;

	vec_foreach(order, &job->orders)
		block_deinit(&order->block);
	vec_free(&job->orders);
	names_deinit(&job->names.names);
	free(job->path);
	free(job);
}

struct block_job *block_job_create(struct file_source source, struct block_selection selection)
{
	char *path = xstrdup(source.path);
	struct block_job job = { { run, block_job_destroy, path }, path, source.bytes, selection };

	return xcopy(&job, sizeof job);
}
