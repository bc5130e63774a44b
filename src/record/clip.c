#include "record/clip.h"

#include "base/number.h"

/* Gives a wait that has ended a shorter span, and the weight that goes with that. */
static void shorten(struct wait_record *wait, struct span span)
{
	uint64_t length = span_length(wait->span);

	if (wait->weight <= length)
		wait->weight = span_length(span);
	else if (span_length(span) < length)
		wait->weight = (uint64_t)((double)wait->weight * (double)span_length(span) /
					  (double)length);
	wait->span = span;
}

static bool clip_wait(struct wait_record *wait, uint64_t end)
{
	if (wait->span.to != FOREVER)
		shorten(wait, (struct span){ wait->span.from, MIN(wait->span.to, end) });
	return wait->span.from < end;
}

void wait_record_shift(struct wait_record *wait, uint64_t start)
{
	uint64_t from = subtract_or_zero(wait->span.from, start);

	if (wait->span.to == FOREVER)
		wait->span.from = from;
	else
		shorten(wait, (struct span){ from, subtract_or_zero(wait->span.to, start) });
}

bool record_clip(struct record *record, uint64_t end)
{
	record->time = end;
	if (record->type == RECORD_WAIT)
		return clip_wait(&record->wait, end);
	return record->type == RECORD_SAMPLE && sample_wait_id(&record->sample) &&
	       sample_wait_id(&record->sample) < end;
}
