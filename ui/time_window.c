#include "ui/time_window.h"

#include "base/number.h"
#include "ui/slices.h"

/* For this long after a start, the slice that is still filling is shown too. */
#define WARM_UP (2 * SECOND)

static const uint64_t usual_lengths[] = {
	SECOND,   2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 30 * SECOND,
	MINUTE,   2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,
	3 * HOUR, 6 * HOUR,   DAY,        7 * DAY,
};

struct span time_window_span(const struct time_window *window, const struct engine_status *status)
{
	uint64_t end = status->closed_until / window->tick * window->tick;

	if (!time_window_is_live(window))
		return window->pinned;
	if (status->ended || status->is_stored ||
	    end < window->floor + MIN(WARM_UP, window->length))
		end = status->now;
	return (struct span){ MAX(window->floor, subtract_or_zero(end, window->length)), end };
}

/* The end of the last slice that has ended by that time; or the start of the first. */
static uint64_t end_before(const struct result *result, uint64_t time)
{
	size_t index = slice_index(result, time);

	return index ? result->timeline.items[index - 1].span.to : slices_extent(result).from;
}

/* The end of the slice that goes on until that time or beyond; in a gap, of the one before it. */
static uint64_t end_around(const struct result *result, uint64_t time)
{
	struct span gap = gap_at(result, subtract_or_zero(time, 1));

	return span_length(gap) ? gap.from : slice_near(result, subtract_or_zero(time, 1)).to;
}

static void pin_ending_at(struct time_window *window, const struct result *result, uint64_t end)
{
	struct span span = { subtract_or_zero(end, window->length), end };

	window->pinned =
		window->is_stored ? slices_nearest(result, span) : slices_touched(result, span);
}

/* Where the window ends that is that much later. It stops at a gap once, and then crosses it. */
static uint64_t later_end(const struct time_window *window, const struct result *result,
			  struct span now, uint64_t distance)
{
	uint64_t end = end_around(result, now.to + distance);
	struct span next = slice_near(result, now.to);

	if (now.to <= slices_extent(result).from || (end <= now.to && next.to > now.to))
		return end_around(result, next.from + window->length);
	return end;
}

bool time_window_move_by(struct time_window *window, const struct result *result, uint64_t distance,
			 bool earlier)
{
	struct span now = span_length(result->window.span) || time_window_is_live(window)
				  ? result->window.span
				  : window->pinned;
	struct span kept = slices_extent(result);

	if (!result->timeline.count ||
	    (earlier ? now.from <= kept.from : time_window_is_live(window)))
		return false;
	/* A recorder cuts its slices a little off the second, which must not cost a further one. */
	if (window->is_stored)
		distance -= MIN(distance, SECOND) / 4;
	if (earlier) {
		uint64_t end = end_before(result, subtract_or_zero(now.to, distance));
		uint64_t first_end = end_around(result, kept.from + window->length);

		pin_ending_at(window, result, MAX(end, first_end));
		/* Slices of uneven length may have rounded the first one away. */
		if (end <= first_end)
			window->pinned.from = kept.from;
		return true;
	}
	uint64_t end = later_end(window, result, now, distance);

	if (end >= kept.to)
		window->pinned = (struct span){ 0 };
	else
		pin_ending_at(window, result, end);
	return true;
}

bool time_window_move(struct time_window *window, const struct result *result, bool earlier)
{
	uint64_t step = MAX(window->length / 2 / SECOND * SECOND, MIN(window->length, SECOND));

	return time_window_move_by(window, result, step, earlier);
}

uint64_t next_length(const uint64_t *lengths, size_t count, uint64_t now, bool wider)
{
	uint64_t length = 0;

	for (size_t i = 0; i < count; i++)
		if (wider ? lengths[i] > now && !length : lengths[i] < now)
			length = lengths[i];
	return length;
}

uint64_t time_window_usual_length(uint64_t limit)
{
	uint64_t length = next_length(usual_lengths, COUNT_OF(usual_lengths), limit + 1, false);

	return MAX(length, SECOND);
}

void time_window_centre(struct time_window *window, const struct result *result, uint64_t time)
{
	if (time_window_is_live(window) || !result->timeline.count)
		return;
	struct span gap = gap_at(result, time);
	uint64_t half = window->length / 2, first_end = slices_extent(result).from + window->length;

	/* A window that would have nothing but the gap goes to its nearer side. */
	if (span_length(gap) && time >= gap.from + half && time + half <= gap.to)
		time = time < span_middle(gap) ? gap.from : gap.to + half;
	pin_ending_at(window, result, end_around(result, MAX(time + half, first_end)));
}

/* A store's window is from one of its slices to all of them. Returns 0 beyond that. */
static uint64_t next_stored_length(const struct time_window *window, const struct result *result,
				   bool wider)
{
	uint64_t all = span_length(slices_extent(result));
	uint64_t slice = span_length(slice_near(result, span_middle(result->window.span)));
	uint64_t now = CLAMP(window->length, slice, all);
	/* A length that is nearly the present one would be rounded to the same slices. */
	uint64_t unlike = wider ? now + now / 8 : now - now / 8;
	uint64_t length = next_length(usual_lengths, COUNT_OF(usual_lengths), unlike, wider);

	if (wider)
		return now >= all ? 0 : length ? length : YEAR;
	return unlike <= slice ? 0 : MAX(length, slice);
}

bool time_window_resize(struct time_window *window, const struct result *result, bool wider)
{
	uint64_t length = window->is_stored ? next_stored_length(window, result, wider)
					    : next_length(usual_lengths, COUNT_OF(usual_lengths),
							  window->length, wider);

	if (!length)
		return false;
	window->length = length;
	/* A pinned window keeps its middle, which is what the user was looking at. */
	time_window_centre(window, result, span_middle(window->pinned));
	return true;
}

void time_window_choose(struct time_window *window, const struct result *result, struct span span)
{
	if (!result->timeline.count)
		return;
	span.to = MAX(span.to, span.from + 1);
	window->pinned =
		window->is_stored ? slices_nearest(result, span) : slices_touched(result, span);
	if (time_window_is_live(window))
		window->pinned = slice_near(result, span.from);
	/* What a gap takes off the window is given back when it moves on. */
	window->length = span_length(window->pinned);
	if (window->is_stored)
		window->length = MAX(window->length, span_length(span));
}

void time_window_open_at(struct time_window *window, struct span range, struct span baseline)
{
	if (range.to != FOREVER && span_length(range)) {
		window->pinned = range;
		window->length = span_length(range);
	} else if (range.from) {
		window->pinned = (struct span){ range.from, range.from + window->length };
	}
	if (baseline.to == FOREVER)
		baseline.to = baseline.from + window->length;
	window->baseline = baseline;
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
				 peak,
				 line->usual };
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
