#include "query/gather.h"

#include "base/number.h"
#include "query/draw.h"

/* What a quick query can go through in some tens of milliseconds. */
enum {
	MOST_EXACT_CELLS = 25000,
	CELLS_DRAWN = 8000,
};

struct pass {
	struct sieve *sieve;
	struct interner *bundles;
	struct summary *summary;
	bool of_baseline, by_task, by_cpu;
	/* What one unit of weight in the present slice adds to each part of a trend. */
	float trend_factors[TREND_LENGTH];
	size_t trend_from, trend_to;
};

static struct span round_to_slices(const struct profile *profile, struct span span, size_t *cells)
{
	struct span rounded = { FOREVER, 0 };

	for (size_t i = 0; i < profile_slice_count(profile); i++) {
		struct slice slice = profile_slice(profile, i);

		if (!slice_is_within(&slice, span))
			continue;
		rounded = (struct span){ MIN(rounded.from, slice.span.from), slice.span.to };
		*cells += slice.cells.count;
	}
	return rounded.from == FOREVER ? (struct span){ span.from, span.from } : rounded;
}

static void spread_over_trend(struct pass *pass, struct span slice)
{
	struct span window = pass->summary->span;
	double part = (double)span_length(window) / TREND_LENGTH;

	pass->trend_from = TREND_LENGTH;
	pass->trend_to = 0;
	for (size_t i = 0; i < TREND_LENGTH && pass->sieve->query->trends && !pass->of_baseline;
	     i++) {
		double from = (double)window.from + (double)i * part;
		double overlap = MIN(from + part, (double)slice.to) - MAX(from, (double)slice.from);

		if (overlap < 1)
			continue;
		pass->trend_factors[i] =
			(float)(overlap / (double)span_length(slice) * SECOND / part);
		pass->trend_from = MIN(pass->trend_from, i);
		pass->trend_to = i + 1;
	}
}

static void add_to_bundle(struct pass *pass, const struct cell_key *cell, struct sifted sifted,
			  const struct amount *amount)
{
	struct bundle_key key = {
		.path = sifted.path,
		.context = pass->by_task ? cell->context : 0,
		.cpu = pass->by_cpu ? cell->cpu : 0,
		.by_self = sifted.passage == PASSAGE_BY_SELF,
		.task_has_text = sifted.task_has_text,
	};
	struct bundle *bundle = intern_entry(pass->bundles, &key, sizeof key);

	amount_add(pass->of_baseline ? &bundle->before : &bundle->now, amount);
	for (size_t i = pass->trend_from; i < pass->trend_to; i++)
		bundle->trend[i] += pass->trend_factors[i] * (float)amount->weight;
}

static void gather_cell(struct pass *pass, const struct cell_key *cell, const struct amount *amount)
{
	struct summary *summary = pass->summary;
	struct sifted sifted = sieve_cell(pass->sieve, cell);

	amount_add(sifted.passage == PASSAGE_IDLE ? &summary->idle : &summary->all, amount);
	if (sifted.passage < PASSAGE_BY_CALLER)
		return;
	summary->thinned |= cell->resampled;
	amount_add(&summary->matched, amount);
	add_to_bundle(pass, cell, sifted, amount);
	if (sifted.passage != PASSAGE_BY_SELF)
		return;
	amount_add(&summary->shown, amount);
	summary->endings[cell->ending] += amount->samples;
	if (pass->sieve->context_verdicts[cell->context] & VERDICT_GUEST)
		summary->guest_weight += amount->weight;
	else if (namer_at(pass->sieve->namer, sieve_path(pass->sieve, sifted.path)->self)
			 ->key.kind == CODE_KERNEL)
		summary->kernel_weight += amount->weight;
}

static void gather_all(struct pass *pass, const struct slice *slice)
{
	vec_foreach(cell, &slice->cells) {
		struct amount amount = cell_amount(cell);

		pass->summary->taken[cell->key.event] += cell->count;
		if (cell->key.event == pass->sieve->query->event)
			gather_cell(pass, &cell->key, &amount);
	}
}

static void gather_drawn(void *pass, const struct cell_key *cell, const struct amount *amount)
{
	gather_cell(pass, cell, amount);
}

static void gather_span(struct pass *pass, struct span span)
{
	const struct profile *profile = pass->sieve->namer->profile;
	const struct query *query = pass->sieve->query;
	struct summary *summary = pass->summary;
	CLEANUP(draw_deinit) struct draw draw = { pass->sieve, summary, gather_drawn, pass };
	size_t cells = 0;

	summary->span = round_to_slices(profile, span, &cells);
	uint64_t length = span_length(summary->span);
	for (size_t i = 0; i < profile_slice_count(profile); i++) {
		struct slice slice = profile_slice(profile, i);

		if (!slice_is_within(&slice, span))
			continue;
		summary->lost += slice.lost;
		summary->throttled += slice.throttled;
		spread_over_trend(pass, slice.span);
		if (query->quick && cells > MOST_EXACT_CELLS && length)
			draw_from(&draw, &slice,
				  1 + CELLS_DRAWN * span_length(slice.span) / length);
		else
			gather_all(pass, &slice);
	}
}

static void choose_base(const struct query *query, struct summary *summary)
{
	summary->base_weight = query->relative ? summary->matched.weight : summary->all.weight;
}

static void gather_reference(struct pass *pass)
{
	const struct slice *reference = &pass->sieve->namer->profile->reference;

	pass->summary->span = reference->span;
	pass->summary->lost = reference->lost;
	gather_all(pass, reference);
}

void gather(struct sieve *sieve, struct interner *bundles, struct result *result)
{
	const struct query *query = sieve->query;
	bool has_keys = query->shape == SHAPE_LIST || query->shape == SHAPE_HIERARCHY;
	struct pass pass = {
		.sieve = sieve,
		.bundles = bundles,
		.by_task = query->shape == SHAPE_STACKS ||
			   (has_keys && sort_keys_tell_tasks(&query->keys)),
		.by_cpu = has_keys && sort_keys_have(&query->keys, KEY_CPU),
	};

	/* The baseline first: a row is labelled by the last of its bundles. */
	result->compared = span_length(query->baseline) || query->against_reference;
	pass.summary = &result->baseline;
	pass.of_baseline = true;
	if (span_length(query->baseline))
		gather_span(&pass, query->baseline);
	else if (query->against_reference)
		gather_reference(&pass);
	pass.summary = &result->window;
	pass.of_baseline = false;
	gather_span(&pass, query->window);
	choose_base(query, &result->baseline);
	choose_base(query, &result->window);
}
