#include "ui/stored_spikes.h"

#include "base/number.h"
#include "ui/slices.h"

#include <math.h>

/* The usual height is found for each block, from this much recorded time on either side. */
#define BLOCK (30 * MINUTE)
#define SIDE (4 * HOUR)
#define LEAST_SIDE HOUR

#define RANKED_LENGTH (5 * MINUTE)
#define LEAST_LENGTH (SECOND / 2)
#define BRIEF_SLICE (10 * SECOND) /* one alone may be chance, so it counts for less */
#define BRIEF_DISCOUNT 4

/* In standard deviations of the noise: what a slice needs to count, and a whole spike. */
#define RAISED 1.5
#define SIGNIFICANT 6.0
#define DEVIATIONS_PER_MEDIAN 1.48 /* of a normal distribution's absolute values */

#define LEAST_PART_OF_LARGEST 0.005

enum {
	LEAST_STEPS = 8 /* between slices, to tell the noise by */
};

/* What a point is held against. */
struct norm {
	double height;
	double noise; /* the standard deviation of the height of a slice of one second */
};

struct series {
	const struct timeline_point *points;
	size_t count;
	struct norm *usual;   /* for each point */
	double sample_weight; /* or 0, if samples have no fixed one */
};

struct weighted {
	double value;
	uint64_t length;
};

typedef VEC(struct weighted) weighted_vec;

struct candidate {
	struct spike spike;
	double score;
};

typedef VEC(struct candidate) candidate_vec;

static int compare_values(const void *a, const void *b)
{
	return COMPARE(((const struct weighted *)a)->value, ((const struct weighted *)b)->value);
}

/* The value that half of the time is at or below. It sorts them. */
static double median(weighted_vec *values)
{
	uint64_t whole = 0, below = 0;

	vec_sort(values, compare_values);
	vec_foreach(item, values)
		whole += item->length;
	vec_foreach(item, values) {
		below += item->length;
		if (2 * below >= whole)
			return item->value;
	}
	return 0;
}

static uint64_t length_of(const struct series *series, size_t index)
{
	return span_length(series->points[index].span);
}

/*
 * The median height of the recorded time from a point on, forwards or backwards, or -1 if there is
 * too little. Slices go a minute at a time, so that short and long ones have the same median.
 */
static double usual_beside(const struct series *series, size_t edge, bool before)
{
	weighted_vec minutes = { 0 };
	uint64_t taken = 0, weight = 0, length = 0;

	for (size_t n = 0; n < (before ? edge : series->count - edge) && taken < SIDE; n++) {
		size_t index = before ? edge - 1 - n : edge + n;

		weight += series->points[index].amount.weight;
		length += length_of(series, index);
		if (length < MINUTE)
			continue;
		vec_push(&minutes, { (double)weight / (double)length, length });
		taken += length;
		weight = length = 0;
	}
	double usual = taken >= LEAST_SIDE ? median(&minutes) : -1;

	vec_free(&minutes);
	return usual;
}

/* Neighbours differ by the noise alone, whatever the load does over hours. */
static double noise_between(const struct series *series, size_t first, size_t end)
{
	weighted_vec steps = { 0 };

	for (size_t i = first + 1; i < MIN(end, series->count); i++) {
		double step = timeline_height(&series->points[i]) -
			      timeline_height(&series->points[i - 1]);
		double spread = sqrt(1 / to_seconds(length_of(series, i)) +
				     1 / to_seconds(length_of(series, i - 1)));

		vec_push(&steps, { fabs(step) / spread, length_of(series, i) });
	}
	double noise = steps.count >= LEAST_STEPS ? DEVIATIONS_PER_MEDIAN * median(&steps) : 0;

	vec_free(&steps);
	return noise;
}

static double overall_height(const struct series *series)
{
	weighted_vec heights = { 0 };

	for (size_t i = 0; i < series->count; i++)
		vec_push(&heights, { timeline_height(&series->points[i]), length_of(series, i) });
	double height = median(&heights);

	vec_free(&heights);
	return height;
}

/* The higher side counts, so that a lasting rise or fall is no spike, nor is its greater noise. */
static void find_usual(struct series *series)
{
	double overall = overall_height(series), noise_before = 0;

	for (size_t first = 0, end = 0; first < series->count; first = end) {
		for (uint64_t length = 0; end < series->count && length < BLOCK; end++)
			length += length_of(series, end);
		double height =
			fmax(usual_beside(series, first, true), usual_beside(series, end, false));
		double noise = noise_between(series, first, end),
		       noise_after = noise_between(series, end, end + (end - first));
		struct norm norm = { height < 0 ? overall : height,
				     fmax(noise, fmax(noise_before, noise_after)) };

		for (size_t i = first; i < end; i++)
			series->usual[i] = norm;
		noise_before = noise;
	}
}

static double rise_of(const struct series *series, size_t index)
{
	return timeline_height(&series->points[index]) - series->usual[index].height;
}

/* A point's weight above what is usual. */
static double excess_of(const struct series *series, size_t index)
{
	return rise_of(series, index) * (double)length_of(series, index);
}

/* The same, less what noise could explain. */
static double surplus_of(const struct series *series, size_t index)
{
	uint64_t length = length_of(series, index);
	double margin = fmax(RAISED * series->usual[index].noise / sqrt(to_seconds(length)),
			     (LEAST_SPIKE_FACTOR - 1) * series->usual[index].height);

	return (rise_of(series, index) - margin) * (double)length;
}

/* The last point of the run that begins at `first`. A short dip does not end it, but a gap does. */
static size_t end_of_run(const struct series *series, size_t first)
{
	const struct timeline_point *points = series->points;
	double sum = surplus_of(series, first), best = sum;
	size_t last = first;

	for (size_t i = first + 1; i < series->count && sum > 0; i++) {
		uint64_t length = points[last].span.to - points[first].span.from;

		if (points[i].span.from >= points[i - 1].span.to + LEAST_GAP ||
		    (i > last + 2 && points[i].span.from - points[last].span.to > length / 4))
			break;
		sum += surplus_of(series, i);
		if (sum > best) {
			best = sum;
			last = i;
		}
	}
	return last;
}

/* The most excess within RANKED_LENGTH, so that hours of a slight rise do not come first. */
static double score_of(const struct series *series, size_t first, size_t last)
{
	double sum = 0, best = 0;

	for (size_t from = first, to = first; to <= last; to++) {
		sum += excess_of(series, to);
		while (from < to &&
		       series->points[to].span.to - series->points[from].span.from > RANKED_LENGTH)
			sum -= excess_of(series, from++);
		best = fmax(best, sum);
	}
	return first == last && length_of(series, first) < BRIEF_SLICE ? best / BRIEF_DISCOUNT
								       : best;
}

static struct spike spike_of(const struct series *series, size_t first, size_t last)
{
	struct span span = { series->points[first].span.from, series->points[last].span.to };
	double weight = 0, excess = 0, length = (double)span_length(span);

	for (size_t i = first; i <= last; i++) {
		weight += (double)series->points[i].amount.weight;
		excess += excess_of(series, i);
	}
	return (struct spike){ span, weight / length, fmax(weight - excess, 0) / length,
			       (uint64_t)fmax(excess, 0) };
}

/* Rare samples leave most neighbours equal, so the chance in counting them is a floor. */
static double deviation_of_excess(const struct series *series, size_t first, struct spike spike)
{
	double length = (double)span_length(spike.span), one = series->sample_weight;

	return fmax(series->usual[first].noise * length / sqrt(length / SECOND),
		    sqrt(one * fmax(spike.usual * length, one)));
}

static void consider(const struct series *series, size_t first, size_t last, candidate_vec *found)
{
	struct spike spike = spike_of(series, first, last);
	double foot = (spike.height - spike.usual) / 4;

	/* Noise at the foot of a tall spike is not part of it. */
	while (first < last && rise_of(series, first) < foot)
		first++;
	while (first < last && rise_of(series, last) < foot)
		last--;
	spike = spike_of(series, first, last);
	if (span_length(spike.span) >= LEAST_LENGTH &&
	    (double)spike.excess > SIGNIFICANT * deviation_of_excess(series, first, spike))
		vec_push(found, { spike, score_of(series, first, last) });
}

static int compare_scores(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->score, ((const struct candidate *)a)->score);
}

static double sample_weight(const struct event_info *event)
{
	return event->frequency && event->in_nanoseconds ? (double)SECOND / (double)event->frequency
							 : (double)event->period;
}

void find_stored_spikes(const struct result *result, struct span span, spike_vec *spikes)
{
	size_t begin = slice_index(result, span.from), end = slice_index(result, span.to);

	if (begin >= end)
		return;
	auto_free struct norm *usual = xcalloc(end - begin, sizeof *usual);
	struct series series = { result->timeline.items + begin, end - begin, usual,
				 sample_weight(&result->event) };
	candidate_vec found = { 0 };

	find_usual(&series);
	for (size_t first = 0; first < series.count; first++) {
		if (surplus_of(&series, first) <= 0)
			continue;
		size_t last = end_of_run(&series, first);

		consider(&series, first, last, &found);
		first = last;
	}
	vec_sort(&found, compare_scores);
	vec_foreach(candidate, &found)
		if (spikes->count < MOST_SPIKES &&
		    candidate->score >= LEAST_PART_OF_LARGEST * found.items->score)
			vec_push(spikes, candidate->spike);
	vec_free(&found);
}
