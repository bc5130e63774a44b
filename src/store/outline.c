#include "store/outline.h"

#include "base/number.h"

enum {
	MOST_NOTICES = 20,
	MOST_CELLS = 1 << 28,

	USER_ONLY = 1,
	IN_NANOSECONDS = 2,
	MEASURES_TIME = 4,
	TIMED = 8,
	LACKS_TIMES = 16,
	LACKS_PERIODS = 32,
};

struct stored_run stored_run_copy(const struct stored_run *run)
{
	struct stored_run copy = *run;

	memset(&copy.events, 0, sizeof copy.events);
	vec_foreach(event, &run->events)
		vec_push(&copy.events, *event);
	return copy;
}

void outline_deinit(struct outline *outline)
{
	vec_free(&outline->run.events);
	string_vec_free(&outline->notices);
	vec_free(&outline->slices);
	vec_free(&outline->busy);
	*outline = (struct outline){ 0 };
}

void outline_add_slice(struct outline *outline, const struct slice *slice,
		       const struct context *contexts)
{
	size_t first = outline->busy.count;

	vec_push(&outline->slices, { slice->span, slice_cell_count(slice) });
	vec_extend(&outline->busy, first + outline->run.events.count);
	vec_foreach(cell, &slice->cells[MEASURE_SAMPLES]) {
		if (contexts[cell->key.context].is_idle)
			continue;
		outline->busy.items[first + cell->key.event].samples += cell->count;
		outline->busy.items[first + cell->key.event].weight += cell->weight;
	}
}

void outline_add_notice(struct outline *outline, const char *text)
{
	if (outline->notices.count < MOST_NOTICES)
		string_vec_add_once(&outline->notices, text);
}

static void encode_run(const struct stored_run *run, struct buffer *out)
{
	put_number(out, run->id);
	put_text(out, run->hostname);
	put_number(out, run->cpus);
	put_number(out, run->stacks);
	put_number(out, run->waits);
	put_number(out, run->events.count);
	vec_foreach(event, &run->events) {
		put_text(out, event->name);
		put_number(out, event->frequency);
		put_number(out, event->period);
		put_number(out, (event->user_only ? USER_ONLY : 0) |
					(event->in_nanoseconds ? IN_NANOSECONDS : 0) |
					(event->measures_time ? MEASURES_TIME : 0) |
					(event->timed ? TIMED : 0) |
					(event->lacks_times ? LACKS_TIMES : 0) |
					(event->lacks_periods ? LACKS_PERIODS : 0));
	}
}

void outline_encode(const struct outline *outline, size_t first, struct buffer *out)
{
	size_t events = outline->run.events.count;

	encode_run(&outline->run, out);
	put_number(out, outline->is_aged);
	put_number(out, outline->notices.count);
	vec_foreach(notice, &outline->notices)
		put_text(out, *notice);
	put_number(out, first);
	put_number(out, outline->slices.count - first);
	for (size_t at = first; at < outline->slices.count; at++) {
		const struct outline_slice *slice = &outline->slices.items[at];

		put_number(out, slice->span.from - (at ? slice[-1].span.to : 0));
		put_number(out, span_length(slice->span));
		put_number(out, slice->cells);
		for (size_t i = at * events; i < (at + 1) * events; i++) {
			put_number(out, outline->busy.items[i].samples);
			put_number(out, outline->busy.items[i].weight);
		}
	}
}

static struct event_info take_event(struct cursor *in)
{
	struct event_info event = { 0 };

	snprintf(event.name, sizeof event.name, "%s", cursor_string(in));
	event.frequency = take_number(in);
	event.period = take_number(in);
	uint64_t flags = take_number(in);

	event.user_only = flags & USER_ONLY;
	event.in_nanoseconds = flags & IN_NANOSECONDS;
	event.measures_time = flags & MEASURES_TIME;
	event.timed = flags & TIMED;
	event.lacks_times = flags & LACKS_TIMES;
	event.lacks_periods = flags & LACKS_PERIODS;
	return event;
}

static void decode_run(struct stored_run *run, struct cursor *in)
{
	run->id = take_number(in);
	snprintf(run->hostname, sizeof run->hostname, "%s", cursor_string(in));
	run->cpus = take_below(in, UNKNOWN_CPU);
	run->stacks = take_number(in);
	run->waits = take_number(in);
	for (size_t left = take_below(in, MAX_EVENTS + 1); left; left--)
		vec_push(&run->events, take_event(in));
}

static void decode_slices(struct outline *piece, uint64_t end, struct cursor *in)
{
	for (size_t left = take_count(in); left && !in->failed; left--) {
		struct outline_slice slice = { .span.from = end + take_below(in, MAX_STORED_TIME) };

		end = slice.span.to = slice.span.from + take_below(in, YEAR + 1);
		require(in, span_length(slice.span) && end < MAX_STORED_TIME);
		slice.cells = take_below(in, MOST_CELLS);
		vec_push(&piece->slices, slice);
		for (size_t event = 0; event < piece->run.events.count; event++) {
			uint64_t samples = take_number(in);

			vec_push(&piece->busy, { samples, take_number(in) });
		}
	}
}

bool outline_decode(struct outline *outline, const struct buffer *encoded)
{
	struct cursor in = cursor_over(encoded->bytes, encoded->length);
	CLEANUP(outline_deinit) struct outline piece = { 0 };
	size_t known = outline->slices.count;

	decode_run(&piece.run, &in);
	piece.is_aged = take_number(&in);
	for (size_t left = take_below(&in, MOST_NOTICES + 1); left; left--)
		outline_add_notice(&piece, cursor_string(&in));
	require(&in, take_number(&in) == known);
	decode_slices(&piece, known ? outline_span(outline).to : 0, &in);
	if (in.failed || !piece.slices.count ||
	    (known && piece.run.events.count != outline->run.events.count))
		return false;
	vec_free(&outline->run.events);
	outline->run = stored_run_copy(&piece.run);
	outline->is_aged = piece.is_aged;
	vec_foreach(notice, &piece.notices)
		outline_add_notice(outline, *notice);
	vec_foreach(slice, &piece.slices)
		vec_push(&outline->slices, *slice);
	vec_foreach(amount, &piece.busy)
		vec_push(&outline->busy, *amount);
	return true;
}
