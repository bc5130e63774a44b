#include "api/result.h"

#include "base/number.h"

#include <math.h>

void result_destroy(struct result *result)
{
	if (!result)
		return;
	vec_free(&result->rows);
	vec_free(&result->listing.lines);
	vec_free(&result->traces.mappings);
	vec_free(&result->traces.frames);
	vec_free(&result->traces.sites);
	vec_free(&result->traces.steps);
	vec_free(&result->traces.all);
	vec_free(&result->timeline);
	string_vec_free(&result->notices);
	arena_deinit(&result->strings);
	free(result);
}

double result_percent(const struct result *result, const struct amount *amount)
{
	return percent((double)amount->weight, (double)result->window.base_weight);
}

double line_self_percent(const struct result *result, const struct line *line)
{
	return percent((double)line->self.weight, (double)result->listing.self.weight);
}

double line_beneath_percent(const struct result *result, const struct line *line)
{
	return percent((double)line->beneath.weight, (double)result->listing.total.weight);
}

double summary_standard_error(const struct summary *summary)
{
	return percent(sqrt(summary->matched.variance) / 2, (double)summary->base_weight);
}

bool result_counts_cores(const struct result *result)
{
	return result->event.in_nanoseconds ||
	       (result->event.measures_time && result->event.frequency);
}

double result_rate(const struct result *result, const struct amount *amount, struct span span)
{
	double seconds = to_seconds(span_length(span));

	if (seconds <= 0)
		return 0;
	if (event_is_multiplexed(&result->event))
		seconds *= 1 - result->event.missed;
	if (result->event.in_nanoseconds)
		return to_seconds(amount->weight) / seconds;
	/* Cycles come at no fixed rate, but their samples do while a CPU is busy. */
	if (result_counts_cores(result))
		return (double)amount->samples / (double)result->event.frequency / seconds;
	return (double)amount->weight / seconds;
}

static double rate_variance(const struct amount *amount, double rate)
{
	double weight = (double)amount->weight;

	return weight > 0 ? amount->variance / (weight * weight) * rate * rate : 0;
}

struct change result_change(const struct result *result, const struct amount *now,
			    const struct amount *before)
{
	double new_rate = result_rate(result, now, result->window.span);
	double old_rate = result_rate(result, before, result->baseline.span);
	double variance = rate_variance(now, new_rate) + rate_variance(before, old_rate);
	double difference = new_rate - old_rate;

	return (struct change){ difference, difference * difference > 9 * variance };
}

struct ranking row_ranking(const struct query *query, const struct row *row)
{
	if (query_ranks_by_self(query, row->role))
		return (struct ranking){ &row->self, &row->self_before };
	return (struct ranking){ &row->total, &row->total_before };
}

struct change row_change(const struct result *result, const struct query *query,
			 const struct row *row)
{
	struct ranking ranking = row_ranking(query, row);

	return result_change(result, ranking.now, ranking.before);
}

void details_deinit(struct details *details)
{
	free(details->path);
	free(details->build_id);
	free(details->names_from);
	free(details->source);
	free(details->advice);
}
