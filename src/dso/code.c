#include "dso/code.h"

#include "base/i18n.h"
#include "base/number.h"
#include "dso/dso_set.h"
#include "dso/kind.h"

#define RETRY_FUNCTION_AFTER (5 * SECOND)

enum {
	BLOCK_SIZE = 4 * KIB,
	MOST_FUNCTIONS = 16, /* of one DSO; a listing has fewer */
};

/* Returns why the job failed, or NULL, and frees it. */
static char *end_read(struct code_job *job)
{
	char *complaint = job->base.dso->ops->end_read(job);

	free(job->bytes);
	dso_job_free(&job->base);
	return complaint;
}

static void discard(struct job *job)
{
	free(end_read((struct code_job *)job));
}

/* NULL if the code cannot be read now. */
static struct code_job *begin_read(struct code code, size_t size, bool whole_function)
{
	struct dso *dso = code.dso;
	struct code_job *job = dso->ops->begin_read
				       ? dso->ops->begin_read(dso, code.offset, whole_function)
				       : NULL;

	if (!job)
		return NULL;
	job->base.job.finish = discard;
	job->offset = code.offset;
	job->size = size;
	job->bytes = xmalloc(size);
	if (workers_accept(dso->set->workers.opener, job->base.job.resource))
		return job;
	discard(&job->base.job);
	return NULL;
}

static bool fill_block(struct code_block *block, struct code start, size_t size)
{
	struct code_job *job = begin_read(start, size, false);

	if (!job || !workers_call(start.dso->set->workers.opener, &job->base.job))
		return false;
	free(block->bytes);
	*block = (struct code_block){
		start.dso->id, start.offset,    start.dso->set->batch, xcopy(job->bytes, job->read),
		job->read,     job->read < size
	};
	discard(&job->base.job);
	return true;
}

/* Neither a failure nor code that may be replaced is remembered beyond the batch. */
static bool holds(const struct code_block *block, struct code start, size_t size)
{
	if (block->dso != start.dso->id || block->offset != start.offset)
		return false;
	if (block->batch == start.dso->set->batch)
		return size <= block->size || block->is_all;
	return size <= block->size && dso_offset_is_stable(start.dso, start.offset);
}

bool code_cache_read(struct code_cache *cache, struct code code, void *bytes, size_t size)
{
	size_t skipped = code.offset % BLOCK_SIZE, needed = skipped + size;
	struct code start = { code.dso, code.offset - skipped };
	struct code_block *block =
		&cache->blocks[hash_mix(code.dso->id, start.offset) % CODE_CACHE_SLOTS];

	if (!holds(block, start, needed)) {
		if (code.dso->ops->read_at_once &&
		    code.dso->ops->read_at_once(code.dso, code.offset, bytes, size))
			return true;
		if (!fill_block(block, start, roundup(needed, BLOCK_SIZE)))
			return false;
	}
	if (block->size < needed)
		return false;
	memcpy(bytes, block->bytes + skipped, size);
	return true;
}

void code_cache_deinit(struct code_cache *cache)
{
	for (size_t i = 0; i < CODE_CACHE_SLOTS; i++)
		free(cache->blocks[i].bytes);
}

static struct function_code *find_function(const struct dso *dso, uint64_t offset, uint64_t size)
{
	vec_foreach(function, &dso->functions)
		if (function->offset == offset && function->size == size)
			return function;
	return NULL;
}

struct function_bytes dso_function_bytes(const struct dso *dso, uint64_t offset, uint64_t size)
{
	const struct function_code *function = find_function(dso, offset, size);

	return function ? (struct function_bytes){ function->bytes, function->complaint }
			: (struct function_bytes){ 0 };
}

static void take_function(struct job *base)
{
	struct code_job *job = (struct code_job *)base;
	struct dso *dso = job->base.dso;
	struct function_code read = { job->offset, job->size, xcopy(job->bytes, job->read),
				      .tried_at = clock_now() };
	bool is_whole = job->read == job->size;

	read.complaint = end_read(job);
	dso->set->names_version += !read.complaint;
	struct function_code *function = find_function(dso, read.offset, read.size);

	if (read.complaint || !is_whole) {
		free(read.bytes);
		read.bytes = NULL;
	}
	if (function) {
		struct function_code old = *function;

		*function = read;
		read = old;
	}
	free(read.bytes);
	free(read.complaint);
}

void dso_load_function(struct dso *dso, uint64_t offset, uint64_t size)
{
	struct function_code *function = find_function(dso, offset, size);

	if (function && (function->bytes ||
			 subtract_or_zero(clock_now(), function->tried_at) < RETRY_FUNCTION_AFTER))
		return;
	if (!function) {
		if (dso->functions.count == MOST_FUNCTIONS)
			dso_forget_functions(dso);
		vec_push(&dso->functions, { offset, size });
		function = &vec_last(&dso->functions);
	}
	struct code_job *job = begin_read((struct code){ dso, offset }, size, true);

	function->tried_at = job ? FOREVER : clock_now();
	if (job) {
		job->base.job.finish = take_function;
		workers_submit(dso->set->workers.opener, &job->base.job);
	} else if (!function->complaint) {
		function->complaint = xstrdup(_("its file system or its process does not answer"));
		dso->set->names_version++;
	}
}
