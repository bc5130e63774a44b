#include "query/gather.h"

#include "base/number.h"

struct pass {
	struct sieve *sieve;
	struct interner *bundles;
	struct summary *summary;
	bool of_baseline, by_task, by_cpu;
	/* What one unit of weight in the present slice adds to each part of a trend. */
	float trend_factors[TREND_LENGTH];
	size_t trend_from, trend_to;
};

/* A slice belongs to the span that holds its middle. */
static bool is_within(const struct slice *slice, struct span span)
{
	uint64_t middle = slice->span.from + span_length(slice->span) / 2;

	return middle >= span.from && middle < span.to;
}

static struct span round_to_slices(const struct profile *profile, struct span span)
{
	struct span rounded = { FOREVER, 0 };

	for (size_t i = 0; i < profile_slice_count(profile); i++) {
		struct slice slice = profile_slice(profile, i);

		if (is_within(&slice, span))
			rounded =
				(struct span){ MIN(rounded.from, slice.span.from), slice.span.to };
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

static void add_to_bundle(struct pass *pass, const struct cell *cell, struct sifted sifted,
			  const struct amount *amount)
{
	struct bundle_key key = {
		.path = sifted.path,
		.context = pass->by_task ? cell->key.context : 0,
		.cpu = pass->by_cpu ? cell->key.cpu : 0,
		.by_self = sifted.passage == PASSAGE_BY_SELF,
		.task_has_text = sifted.task_has_text,
	};
	struct bundle *bundle = intern_entry(pass->bundles, &key, sizeof key);

	amount_add(pass->of_baseline ? &bundle->before : &bundle->now, amount);
	for (size_t i = pass->trend_from; i < pass->trend_to; i++)
		bundle->trend[i] += pass->trend_factors[i] * (float)cell->weight;
}

static void gather_cell(struct pass *pass, const struct cell *cell)
{
	struct summary *summary = pass->summary;
	struct sifted sifted = sieve_cell(pass->sieve, &cell->key);
	struct amount amount = cell_amount(cell);

	summary->approximate |= cell->key.resampled;
	amount_add(sifted.passage == PASSAGE_IDLE ? &summary->idle : &summary->all, &amount);
	if (sifted.passage < PASSAGE_BY_CALLER)
		return;
	summary->matched_weight += amount.weight;
	add_to_bundle(pass, cell, sifted, &amount);
	if (sifted.passage != PASSAGE_BY_SELF)
		return;
	amount_add(&summary->shown, &amount);
	summary->endings[cell->key.ending] += cell->count;
	if (namer_at(pass->sieve->namer, sieve_path(pass->sieve, sifted.path)->self)->key.kind ==
	    CODE_KERNEL)
		summary->kernel_weight += amount.weight;
}

static void gather_span(struct pass *pass, struct span span)
{
	const struct profile *profile = pass->sieve->namer->profile;
	const struct query *query = pass->sieve->query;
	struct summary *summary = pass->summary;

	summary->span = round_to_slices(profile, span);
	for (size_t i = 0; i < profile_slice_count(profile); i++) {
		struct slice slice = profile_slice(profile, i);

		if (!is_within(&slice, span))
			continue;
		summary->lost += slice.lost;
		summary->throttled += slice.throttled;
		spread_over_trend(pass, slice.span);
		vec_foreach(cell, &slice.cells) {
			summary->taken[cell->key.event] += cell->count;
			if (cell->key.event == query->event)
				gather_cell(pass, cell);
		}
	}
	summary->base_weight = query->relative ? summary->matched_weight : summary->all.weight;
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
	result->compared = span_length(query->baseline);
	if (result->compared) {
		pass.summary = &result->baseline;
		pass.of_baseline = true;
		gather_span(&pass, query->baseline);
	}
	pass.summary = &result->window;
	pass.of_baseline = false;
	gather_span(&pass, query->window);
}
