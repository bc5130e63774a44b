#include "profile/sample_batch.h"

#include <assert.h>

enum {
	KNOWN_CALLS = 16384
};

struct known_call {
	uint64_t offset, dso;
	uint32_t parent, stack;
};

/*
 * Returns a frame's slot in the cache. The slot depends on a hash of all the frames that lead to it
 * rather than on their ids, so a whole stack can be prefetched before any lookup.
 */
static struct known_call *cache_slot(const struct sample_batch *batch, uint64_t *path,
				     struct location frame)
{
	*path = hash_mix(*path, frame.offset + (frame.dso << 40) + 1);
	return &batch->calls[*path % KNOWN_CALLS];
}

uint32_t sample_batch_stack(struct sample_batch *batch, const struct location *frames, size_t count)
{
	struct profile *profile = batch->profile;
	uint32_t stack = 0;
	uint64_t path = 0;

	if (batch->generation != profile->generation) {
		free(batch->calls);
		batch->calls = xcalloc_table(KNOWN_CALLS, sizeof *batch->calls);
		batch->generation = profile->generation;
	}
	for (size_t i = 0; i < count; i++)
		prefetch(cache_slot(batch, &path, frames[i]));
	path = 0;
	for (const struct location *frame = frames; frame < frames + count; frame++) {
		struct known_call *call = cache_slot(batch, &path, *frame);

		if (!call->stack || call->parent != stack || call->offset != frame->offset ||
		    call->dso != frame->dso)
			*call = (struct known_call){
				frame->offset, frame->dso, stack,
				profile_stack(profile, stack,
					      profile_location(profile, frame->dso, frame->offset))
			};
		stack = call->stack;
	}
	return stack;
}

static void find_leaves(struct interner *locations, struct waiting_sample *samples, size_t count)
{
	uint32_t hashes[SAMPLE_BATCH_SIZE];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = interner_hash(&samples[i].leaf, sizeof samples->leaf);
		interner_prefetch_slot(locations, hashes[i]);
	}
	for (size_t i = 0; i < count; i++)
		interner_prefetch_entry(locations, hashes[i]);
	for (size_t i = 0; i < count; i++)
		samples[i].key.leaf =
			intern_hashed(locations, hashes[i], &samples[i].leaf, sizeof samples->leaf);
}

static void add_to_cells(struct interner *cells, const struct waiting_sample *samples, size_t count)
{
	uint32_t hashes[SAMPLE_BATCH_SIZE];

	for (size_t i = 0; i < count; i++) {
		assert(samples[i].key.event < MAX_EVENTS && samples[i].key.ending < STACK_ENDS);
		hashes[i] = interner_hash(&samples[i].key, sizeof samples->key);
		interner_prefetch_slot(cells, hashes[i]);
	}
	for (size_t i = 0; i < count; i++)
		interner_prefetch_entry(cells, hashes[i]);
	for (size_t i = 0; i < count; i++) {
		uint32_t id = intern_hashed(cells, hashes[i], &samples[i].key, sizeof samples->key);
		struct cell *cell = interner_at(cells, id);

		cell->count++;
		cell->weight += samples[i].weight;
	}
}

void sample_batch_flush(struct sample_batch *batch)
{
	struct profile *profile = batch->profile;
	struct waiting_sample *samples = batch->samples;
	size_t count = batch->count;

	find_leaves(&profile->locations, samples, count);
	add_to_cells(&profile->open_cells[MEASURE_SAMPLES], samples, count);
	for (size_t i = 0; i < count && profile->settings.intervals_for; i++)
		if (samples[i].length)
			interval_log_add(&profile->intervals[MEASURE_SAMPLES], MEASURE_SAMPLES,
					 &(struct interval){ samples[i].key, samples[i].time,
							     (float)samples[i].length,
							     (float)samples[i].weight });
	batch->count = 0;
}

void sample_batch_deinit(struct sample_batch *batch)
{
	free(batch->calls);
}
