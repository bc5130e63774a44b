#include "profile/intervals.h"

#include "base/clock.h"

#define KEPT_AT_LEAST MINUTE
/* The live window is thinned last. */
#define RECENT (12 * SECOND)
#define RECENT_FACTOR 16
#define FIRST_GRAIN (2 * MILLISECOND)

void interval_log_deinit(struct interval_log *log)
{
	vec_foreach(chunk, &log->chunks)
		free(chunk->words);
	vec_free(&log->chunks);
	*log = (struct interval_log){ 0 };
}

static size_t chunk_bytes(const struct interval_chunk *chunk)
{
	return sizeof *chunk + chunk->count * sizeof(struct interval);
}

void interval_log_add_chunk(struct interval_log *log)
{
	vec_push(&log->chunks, interval_chunk_create(CHUNK_WORDS));
	log->bytes += chunk_bytes(&vec_last(&log->chunks));
}

void interval_log_change_key(struct interval_log *log, uint64_t end, const struct cell_key *from,
			     const struct cell_key *to)
{
	vec_foreach(chunk, &log->chunks)
		for (size_t i = 0; chunk->span.to >= end && i < chunk->count; i++) {
			uint32_t *words = chunk->words + i * INTERVAL_WORDS;
			struct interval wait;

			memcpy(&wait, words, sizeof wait);
			if (wait.end == end && memcmp(&wait.key, from, sizeof *from) == 0)
				memcpy(words, to, sizeof *to);
		}
}

static void drop_oldest(struct interval_log *log)
{
	log->since = MAX(log->since, log->chunks.items->span.to);
	log->bytes -= chunk_bytes(log->chunks.items);
	free(log->chunks.items->words);
	vec_remove(&log->chunks, 0, 1);
}

void interval_log_forget(struct interval_log *log, uint64_t time)
{
	while (log->chunks.count && log->chunks.items->span.to < time)
		drop_oldest(log);
}

/* An entry that stands for a part of a grain is kept with that probability, as a whole one. */
static void thin(struct interval_chunk *chunk, enum measure measure, unsigned short random_state[3])
{
	struct interval_chunk kept = interval_chunk_create(chunk->count * INTERVAL_WORDS);

	kept.span = chunk->span;
	kept.grain = chunk->grain ? 2 * chunk->grain : FIRST_GRAIN;
	interval_chunk_foreach(old, chunk) {
		float time = measure == MEASURE_WAITS ? old->weight : old->length;
		float factor = MAX(1, (float)kept.grain / time);

		if (erand48(random_state) * factor >= 1)
			continue;
		struct interval entry = *old;

		entry.weight *= factor;
		entry.length *= measure == MEASURE_WAITS ? 1 : factor;
		entry.key.resampled |= factor > 1;
		interval_chunk_append(&kept, measure, &entry);
	}
	free(chunk->words);
	*chunk = kept;
	chunk->words = xcopy(kept.words, kept.used * sizeof *kept.words);
	chunk->capacity = kept.used;
	free(kept.words);
}

static struct interval_chunk *finest_chunk(const struct interval_log *log, uint64_t now)
{
	struct interval_chunk *finest = NULL;
	uint64_t least = FOREVER;

	vec_foreach(chunk, &log->chunks) {
		uint64_t grain = MAX(chunk->grain, FIRST_GRAIN / 2) *
				 (chunk->span.to + RECENT > now ? RECENT_FACTOR : 1);

		if (grain < least && chunk->count) {
			least = grain;
			finest = chunk;
		}
	}
	return finest;
}

void interval_log_fit(struct interval_log *log, enum measure measure, size_t bytes, uint64_t now,
		      unsigned short random_state[3])
{
	while (log->bytes > bytes) {
		struct interval_chunk *chunk = finest_chunk(log, now);

		if (log->chunks.items->span.to + KEPT_AT_LEAST < now || !chunk ||
		    chunk->grain > HOUR) {
			drop_oldest(log);
			continue;
		}
		log->bytes -= chunk_bytes(chunk);
		thin(chunk, measure, random_state);
		log->bytes += chunk_bytes(chunk);
	}
}

bool interval_log_is_exact(const struct interval_log *log, struct span span)
{
	vec_foreach(chunk, &log->chunks)
		if (chunk->grain && span_overlap(chunk->span, span))
			return false;
	return interval_log_covers(log, span);
}
