#include "ui/slices.h"

#include "base/number.h"

static struct span span_of(const struct result *result, size_t index)
{
	return result->timeline.items[index].span;
}

size_t slice_index(const struct result *result, uint64_t time)
{
	size_t low = 0, high = result->timeline.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (span_of(result, middle).to > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct span slice_near(const struct result *result, uint64_t time)
{
	if (!result->timeline.count)
		return (struct span){ 0 };
	size_t index = slice_index(result, time);

	return span_of(result, MIN(index, result->timeline.count - 1));
}

/* From the slice `first` to the one before `end`. */
static struct span join(const struct result *result, size_t first, size_t end)
{
	if (first >= end)
		return (struct span){ 0 };
	return (struct span){ span_of(result, first).from, span_of(result, end - 1).to };
}

struct span slices_extent(const struct result *result)
{
	return join(result, 0, result->timeline.count);
}

/* The number of slices that begin before that time. */
static size_t count_before(const struct result *result, uint64_t time)
{
	size_t index = slice_index(result, time);

	return index + (index < result->timeline.count && span_of(result, index).from < time);
}

struct span slices_touched(const struct result *result, struct span span)
{
	return join(result, slice_index(result, span.from), count_before(result, span.to));
}

struct span slices_nearest(const struct result *result, struct span span)
{
	size_t first = slice_index(result, span.from), end = count_before(result, span.to);

	if (first >= end)
		return (struct span){ 0 };
	struct span rounded =
		join(result, first + (span_middle(span_of(result, first)) < span.from),
		     end - (span_middle(span_of(result, end - 1)) >= span.to));

	return span_length(rounded) ? rounded : join(result, first, end);
}

struct span gap_at(const struct result *result, uint64_t time)
{
	size_t next = slice_index(result, time);

	if (!next || next == result->timeline.count || span_of(result, next).from <= time)
		return (struct span){ 0 };
	return (struct span){ span_of(result, next - 1).to, span_of(result, next).from };
}

uint64_t time_in_gaps(const struct result *result, struct span span)
{
	uint64_t covered = 0;

	for (size_t i = slice_index(result, span.from), end = count_before(result, span.to);
	     i < end; i++)
		covered += span_overlap(span_of(result, i), span);
	return subtract_or_zero(span_length(span), covered);
}
