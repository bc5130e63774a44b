#include "perfdata/deferred_chains.h"

#include "base/clock.h"
#include "base/number.h"

/* Newer than some kernels' headers. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct deferred_chain {
	uint64_t first_sample_at;
	bool has_come;
	uint32_t length;
	uint64_t addresses[];
};

/* A cookie is unique only within its thread. */
static uint64_t key_of(const struct record *record, uint64_t cookie)
{
	return hash_mix(hash_mix(0, (uint32_t)record->tid), cookie);
}

static bool is_deferred(const struct record *record)
{
	const struct sample *sample = &record->sample;

	return record->type == RECORD_SAMPLE && sample->chain_length >= 2 &&
	       sample->chain[sample->chain_length - 2] == CONTEXT_USER_DEFERRED;
}

static uint64_t key_of_sample(const struct record *record)
{
	return key_of(record, record->sample.chain[record->sample.chain_length - 1]);
}

static void forget(struct deferred_chains *chains, uint64_t key)
{
	free(u64map_get_pointer(&chains->by_cookie, key));
	u64map_remove(&chains->by_cookie, key);
}

static void note_chain(struct deferred_chains *chains, const struct record *record)
{
	uint64_t key = key_of(record, record->user_chain.cookie);
	size_t size = record->user_chain.length * sizeof(uint64_t);
	struct deferred_chain *chain = xmalloc(sizeof *chain + size);

	*chain = (struct deferred_chain){ .has_come = true, .length = record->user_chain.length };
	memcpy(chain->addresses, record->user_chain.addresses, size);
	forget(chains, key);
	u64map_set_pointer(&chains->by_cookie, key, chain);
}

void deferred_chains_note(struct deferred_chains *chains, const struct record *record)
{
	if (record->type == RECORD_USER_CHAIN)
		note_chain(chains, record);
	if (!is_deferred(record))
		return;
	struct deferred_chain *chain =
		u64map_get_pointer(&chains->by_cookie, key_of_sample(record));

	if (chain)
		chain->first_sample_at = MIN(chain->first_sample_at, record->time);
	else
		u64map_set_pointer(&chains->by_cookie, key_of_sample(record),
				   xcopy(&(struct deferred_chain){ record->time }, sizeof *chain));
}

uint64_t deferred_chains_awaited_from(const struct deferred_chains *chains, uint64_t since)
{
	uint64_t first = FOREVER;

	u64map_foreach(slot, &chains->by_cookie) {
		const struct deferred_chain *chain = slot->pointer;

		if (!chain->has_come && chain->first_sample_at >= since)
			first = MIN(first, chain->first_sample_at);
	}
	return first;
}

static void join(struct deferred_chains *chains, struct sample *sample,
		 const struct deferred_chain *user)
{
	size_t kernel = sample->chain_length;

	vec_reserve(&chains->joined, kernel + 1 + user->length);
	memcpy(chains->joined.items, sample->chain, kernel * sizeof(uint64_t));
	chains->joined.items[kernel] = PERF_CONTEXT_USER;
	memcpy(chains->joined.items + kernel + 1, user->addresses, user->length * sizeof(uint64_t));
	sample->chain = chains->joined.items;
	sample->chain_length += 1 + user->length;
}

void deferred_chains_apply(struct deferred_chains *chains, struct record *record)
{
	if (record->type == RECORD_USER_CHAIN)
		forget(chains, key_of(record, record->user_chain.cookie));
	if (!is_deferred(record))
		return;
	uint64_t key = key_of_sample(record);
	const struct deferred_chain *user = u64map_get_pointer(&chains->by_cookie, key);

	record->sample.chain_length -= 2;
	record->sample.lacks_user_part = !user || !user->length;
	if (!record->sample.lacks_user_part)
		join(chains, &record->sample, user);
	else if (user && !user->has_come)
		forget(chains, key);
}

void deferred_chains_deinit(struct deferred_chains *chains)
{
	u64map_foreach(slot, &chains->by_cookie)
		free(slot->pointer);
	u64map_deinit(&chains->by_cookie);
	vec_free(&chains->joined);
}
