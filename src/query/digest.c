#include "query/digest.h"

enum {
	SMALL_TABLES = 4096 /* entries */
};

struct digesting {
	struct digester *digester;
	struct digest *digest;
};

static void forget_digests(struct digester *digester, bool keep_used)
{
	struct u64map kept = { 0 };

	u64map_foreach(slot, &digester->kept) {
		struct digest *digest = slot->pointer;

		if (keep_used && digest->used) {
			digest->used = false;
			u64map_set_pointer(&kept, digest->serial, digest);
		} else {
			vec_free(&digest->portions);
			free(digest);
		}
	}
	u64map_deinit(&digester->kept);
	digester->kept = kept;
	vec_free(&digester->passing.portions);
}

void digester_deinit(struct digester *digester)
{
	forget_digests(digester, false);
	interner_clear(&digester->keys);
	sieve_deinit(&digester->sieve);
}

/* A list is of real functions, and need not wait for DWARF. */
static enum sieve_depth depth_for(const struct query *query)
{
	if (!shape_has_keys(query->shape) || query->chains)
		return SIEVE_INLINES;
	return query->traces || (query->totals && sort_keys_tell_code(&query->keys)) ? SIEVE_STACKS
										     : SIEVE_LEAVES;
}

void digester_begin(struct digester *digester, struct namer *namer, const struct query *query)
{
	bool has_keys = shape_has_keys(query->shape);
	bool by_task =
		query->shape == SHAPE_STACKS || (has_keys && sort_keys_tell_tasks(&query->keys));
	bool by_cpu = has_keys && sort_keys_have(&query->keys, KEY_CPU);

	if (sieve_begin(&digester->sieve, namer, query, depth_for(query)) &&
	    by_task == digester->by_task && by_cpu == digester->by_cpu)
		return;
	forget_digests(digester, false);
	interner_clear(&digester->keys);
	digester->keys = INTERNER_OF(struct known_key);
	digester->by_task = by_task;
	digester->by_cpu = by_cpu;
	digester->first_size = 0;
}

void digester_end(struct digester *digester)
{
	const struct sieve *sieve = &digester->sieve;
	size_t size = interner_count(&digester->keys) + interner_count(&sieve->paths);

	if (!digester->first_size)
		digester->first_size = size;
	/* The tables also hold what has left the window, so they are begun anew now and then. */
	if (!sieve->query->quick || sieve->namer->waiting ||
	    size > 3 * digester->first_size + SMALL_TABLES)
		digester_deinit(digester);
	else
		forget_digests(digester, true);
}

static struct amount *portion_for(struct digester *digester, struct digest *digest,
				  const struct cell_key *cell, struct sifted sifted)
{
	struct bundle_key key = {
		.path = sifted.path,
		.context = digester->by_task ? cell->context : 0,
		.cpu = digester->by_cpu ? cell->cpu : 0,
		.by_self = sifted.passage == PASSAGE_BY_SELF,
		.task_has_text = sifted.task_has_text,
	};
	uint32_t id = intern(&digester->keys, &key, sizeof key);
	struct known_key *known = interner_at(&digester->keys, id);

	if (known->portion >= digest->portions.count ||
	    digest->portions.items[known->portion].key != id) {
		known->portion = (uint32_t)digest->portions.count;
		vec_push(&digest->portions, { id });
	}
	return &digest->portions.items[known->portion].amount;
}

static void add_cell(void *context, const struct cell_key *cell, const struct amount *amount)
{
	const struct digesting *into = context;
	struct summary *summary = &into->digest->summary;
	struct sifted sifted = sieve_cell(&into->digester->sieve, cell);

	amount_add(sifted.passage == PASSAGE_IDLE ? &summary->idle : &summary->all, amount);
	if (sifted.passage < PASSAGE_BY_CALLER)
		return;
	summary->thinned |= cell->resampled;
	amount_add(&summary->matched, amount);
	amount_add(portion_for(into->digester, into->digest, cell, sifted), amount);
	if (sifted.passage != PASSAGE_BY_SELF)
		return;
	amount_add(&summary->shown, amount);
	summary->endings[cell->ending] += amount->samples;
	if (sifted.of_guest)
		summary->guest_weight += amount->weight;
	else if (sifted.in_kernel)
		summary->kernel_weight += amount->weight;
}

static void fill(struct digester *digester, struct digest *digest, const struct slice *slice,
		 size_t drawn)
{
	struct digesting into = { digester, digest };
	CLEANUP(draw_deinit)
	struct draw draw = { &digester->sieve, &digest->summary, add_cell, &into };

	*digest = (struct digest){ .portions = digest->portions,
				   .serial = slice->serial,
				   .drawn = drawn };
	digest->portions.count = 0;
	if (drawn) {
		draw_from(&draw, slice, drawn);
		return;
	}
	vec_foreach(cell, &slice->cells) {
		struct amount amount = cell_amount(cell);

		digest->summary.taken[cell->key.event] += cell->count;
		if (cell->key.event == digester->sieve.query->event)
			add_cell(&into, &cell->key, &amount);
	}
}

const struct digest *digester_digest(struct digester *digester, const struct slice *slice,
				     size_t drawn)
{
	if (!slice->serial || !digester->sieve.query->quick) {
		fill(digester, &digester->passing, slice, drawn);
		return &digester->passing;
	}
	struct digest *digest = u64map_get_pointer(&digester->kept, slice->serial);

	if (!digest)
		u64map_set_pointer(&digester->kept, slice->serial,
				   digest = xcalloc(1, sizeof *digest));
	if (!digest->serial || digest->drawn != drawn)
		fill(digester, digest, slice, drawn);
	digest->used = true;
	return digest;
}
