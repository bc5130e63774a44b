#include "api/result.h"

#include "base/number.h"

#include <math.h>

void result_destroy(struct result *result)
{
	if (!result)
		return;
	vec_free(&result->rows);
	vec_free(&result->lanes.all);
	vec_free(&result->stalls);
	vec_free(&result->listing.lines);
	vec_free(&result->traces.mappings);
	vec_free(&result->traces.frames);
	vec_free(&result->traces.sites);
	vec_free(&result->traces.steps);
	vec_free(&result->traces.all);
	vec_free(&result->timeline);
	buffer_deinit(&result->snapshot);
	string_vec_free(&result->notices);
	arena_deinit(&result->strings);
	free(result);
}

void result_add_headline(struct result *result, char *notice)
{
	vec_push(&result->notices, notice);
	if (!result->headline)
		result->headline = notice;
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
	return result->event.in_nanoseconds || result->event.timed;
}

double result_value(const struct result *result, const struct summary *of,
		    const struct amount *amount)
{
	const struct event_info *event = &result->event;
	/* Another run's cycles, if they were not timed, are taken to come as fast as ours. */
	struct timing timing =
		of->timing.cpu_time || event->in_nanoseconds ? of->timing : result->window.timing;

	if (event->timed && timing.cpu_time && timing.weight)
		return (double)amount->weight * (double)timing.cpu_time / (double)timing.weight;
	/* Cycles that ran between two ticks of the timer took next to no time. */
	return event->timed && !event->in_nanoseconds ? 0 : (double)amount->weight;
}

double result_rate(const struct result *result, const struct summary *of,
		   const struct amount *amount)
{
	uint64_t length = span_length(of->span);
	uint64_t unknown = MAX(of->unwatched, of->unrecorded);
	double seconds = to_seconds(unknown < length ? length - unknown : length);

	if (seconds <= 0)
		return 0;
	if (event_is_multiplexed(&result->event) && !result->event.timed)
		seconds *= 1 - result->event.missed;
	return result_value(result, of, amount) / seconds /
	       (result_counts_cores(result) ? SECOND : 1);
}

static double rate_variance(const struct amount *amount, double rate)
{
	double weight = (double)amount->weight;

	return weight > 0 ? amount->variance / (weight * weight) * rate * rate : 0;
}

struct change result_change(const struct result *result, const struct amount *now,
			    const struct amount *before)
{
	double new_rate = result_rate(result, &result->window, now);
	double old_rate = result_rate(result, &result->baseline, before);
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
