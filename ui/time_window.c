#include "ui/time_window.h"

#include "base/number.h"

#include <math.h>

/* For this long after a start, the slice that is still filling is shown too. */
#define WARM_UP (2 * SECOND)

#define LEAST_SPIKE_FACTOR 1.1

enum {
	MOST_SPIKES = 20
};

struct span time_window_span(const struct time_window *window, const struct engine_status *status)
{
	uint64_t end = status->closed_until / window->tick * window->tick;

	if (!time_window_is_live(window))
		return window->pinned;
	if (status->ended || end < window->floor + MIN(WARM_UP, window->length))
		end = status->now;
	return (struct span){ MAX(window->floor, subtract_or_zero(end, window->length)), end };
}

/* These two return the nearest boundary between slices, on either side of `time` or at it. */
static uint64_t edge_before(const struct result *result, uint64_t time)
{
	uint64_t edge = result->timeline.items[0].span.from;

	vec_foreach(point, &result->timeline)
		if (point->span.to <= time)
			edge = point->span.to;
	return edge;
}

static uint64_t edge_after(const struct result *result, uint64_t time)
{
	vec_foreach(point, &result->timeline)
		if (point->span.to >= time)
			return point->span.to;
	return vec_last(&result->timeline).span.to;
}

static void pin_ending_at(struct time_window *window, const struct result *result, uint64_t end)
{
	window->pinned =
		(struct span){ edge_before(result, subtract_or_zero(end, window->length)), end };
}

bool time_window_move(struct time_window *window, const struct result *result, bool earlier)
{
	uint64_t step = MAX(window->length / 2 / SECOND * SECOND, MIN(window->length, SECOND));
	struct span now = result->window.span;

	if (!result->timeline.count)
		return false;
	uint64_t start = result->timeline.items[0].span.from,
		 present = vec_last(&result->timeline).span.from;

	if (earlier ? now.from <= start : time_window_is_live(window))
		return false;
	uint64_t end = earlier ? MAX(edge_before(result, subtract_or_zero(now.to, step)),
				     edge_after(result, start + window->length))
			       : edge_after(result, now.to + step);

	if (end > present && !earlier)
		window->pinned = (struct span){ 0 };
	else
		pin_ending_at(window, result, end);
	return true;
}

uint64_t next_length(const uint64_t *lengths, size_t count, uint64_t now, bool wider)
{
	uint64_t length = 0;

	for (size_t i = 0; i < count; i++)
		if (wider ? lengths[i] > now && !length : lengths[i] < now)
			length = lengths[i];
	return length;
}

bool time_window_resize(struct time_window *window, const struct result *result, bool wider)
{
	static const uint64_t lengths[] = {
		SECOND,   2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 30 * SECOND,
		MINUTE,   2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,
		3 * HOUR, 6 * HOUR,   DAY,        7 * DAY,
	};
	uint64_t length = next_length(lengths, COUNT_OF(lengths), window->length, wider);

	if (!length)
		return false;
	window->length = length;
	/* A pinned window keeps its middle, which is what the user was looking at. */
	if (!time_window_is_live(window) && result->timeline.count) {
		uint64_t middle = window->pinned.from + span_length(window->pinned) / 2;

		pin_ending_at(window, result, edge_after(result, MAX(middle + length / 2, length)));
	}
	return true;
}

void time_window_choose(struct time_window *window, const struct result *result, struct span span)
{
	if (!result->timeline.count)
		return;
	uint64_t to = edge_after(result, MAX(span.to, span.from + 1));

	window->pinned = (struct span){ edge_before(result, MIN(span.from, to - 1)), to };
	window->length = span_length(window->pinned);
}

static int compare_heights(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Some points of a timeline. Those that a spike has taken have a negative height. */
struct heights_over_time {
	const struct timeline_point *points;
	double *heights;
	size_t count;
	double usual;
};

/* Returns false if nothing stands out any more. */
static bool take_spike(struct heights_over_time *line, uint64_t tick, struct spike *spike)
{
	size_t first = line->count;

	/* A slice that is shorter than a tick is too noisy to be the peak. */
	for (size_t i = 0; i < line->count; i++)
		if (span_length(line->points[i].span) >= tick &&
		    (first == line->count || line->heights[i] > line->heights[first]))
			first = i;
	if (first == line->count || line->heights[first] <= LEAST_SPIKE_FACTOR * line->usual)
		return false;
	double peak = line->heights[first], threshold = (peak + line->usual) / 2;
	size_t last = first;

	while (first && line->heights[first - 1] > threshold)
		first--;
	while (last + 1 < line->count && line->heights[last + 1] > threshold)
		last++;
	*spike = (struct spike){ { line->points[first].span.from, line->points[last].span.to },
				 line->usual > 0 ? peak / line->usual : INFINITY };
	for (size_t i = first; i <= last; i++) {
		spike->excess += (uint64_t)((line->heights[i] - line->usual) *
					    (double)span_length(line->points[i].span));
		line->heights[i] = -1;
	}
	return true;
}

void time_window_find_spikes(const struct time_window *window, const struct result *result,
			     uint64_t since, spike_vec *spikes)
{
	struct heights_over_time line = { result->timeline.items, .count = result->timeline.count };

	for (; line.count && line.points->span.from < since; line.count--)
		line.points++;
	if (!line.count)
		return;
	auto_free double *heights = line.heights = xcalloc(line.count, sizeof *heights);

	for (size_t i = 0; i < line.count; i++)
		heights[i] = timeline_height(&line.points[i]);
	auto_free double *sorted = xcopy(heights, line.count * sizeof *heights);

	qsort(sorted, line.count, sizeof *sorted, compare_heights);
	line.usual = sorted[(line.count - 1) / 2];
	for (struct spike spike;
	     spikes->count < MOST_SPIKES && take_spike(&line, window->tick, &spike);)
		vec_push(spikes, spike);
}
