#include "ui/time_window.h"

#include "base/number.h"

/* For this long after a start, the slice that is still filling is shown too. */
#define WARM_UP (2 * SECOND)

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

bool time_window_resize(struct time_window *window, const struct result *result, bool wider)
{
	static const uint64_t lengths[] = {
		SECOND,   2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 30 * SECOND,
		MINUTE,   2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,
		3 * HOUR, 6 * HOUR,   24 * HOUR,  168 * HOUR,
	};
	uint64_t length = 0;

	for (size_t i = 0; i < COUNT_OF(lengths); i++)
		if (wider ? lengths[i] > window->length && !length : lengths[i] < window->length)
			length = lengths[i];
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

static double median_height(const struct result *result)
{
	auto_free double *heights = xcalloc(result->timeline.count, sizeof *heights);

	for (size_t i = 0; i < result->timeline.count; i++)
		heights[i] = timeline_height(&result->timeline.items[i]);
	qsort(heights, result->timeline.count, sizeof *heights, compare_heights);
	return heights[(result->timeline.count - 1) / 2];
}

bool time_window_find_spike(struct time_window *window, const struct result *result)
{
	const struct timeline_point *first = NULL;

	/* A slice that is shorter than a tick is too noisy to be the peak. */
	vec_foreach(point, &result->timeline)
		if (span_length(point->span) >= window->tick &&
		    (!first || timeline_height(point) > timeline_height(first)))
			first = point;
	if (!first || timeline_height(first) <= 1.1 * median_height(result))
		return false;
	double threshold = (timeline_height(first) + median_height(result)) / 2;
	const struct timeline_point *last = first;

	while (first > result->timeline.items && timeline_height(first - 1) > threshold)
		first--;
	while (last < &vec_last(&result->timeline) && timeline_height(last + 1) > threshold)
		last++;
	time_window_choose(window, result, (struct span){ first->span.from, last->span.to });
	return true;
}
