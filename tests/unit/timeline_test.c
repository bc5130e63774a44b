/*
 * The screen's window, scale, ruler, spikes and baseline, on made-up timelines of stores. The
 * zone's clocks change on 29 March and 25 October.
 */
#include "tests/support/support.h"

#include "ui/baseline.h"
#include "ui/ruler.h"
#include "ui/slices.h"
#include "ui/stored_spikes.h"

#include <math.h>

#define MARCH_1 (UINT64_C(1772323200) * SECOND) /* a Sunday of 2026, at midnight in UTC */
#define MARCH_29 (MARCH_1 + 28 * DAY)
#define OCTOBER_25 (MARCH_1 + 238 * DAY)
#define SLICE (5 * SECOND)

#define assert_span(found, from, to) \
	assert_string_equal(in_seconds(found), in_seconds((struct span){ from, to }))

static const char *in_seconds(struct span span)
{
	return format("%.3f-%.3f", to_seconds(span.from), to_seconds(span.to));
}

static struct result *empty_result(void)
{
	return xcalloc(1, sizeof(struct result));
}

static void record(struct result *result, uint64_t from, uint64_t to, uint64_t slice, double cores)
{
	for (uint64_t time = from; time < to; time += slice) {
		struct span span = { time, MIN(time + slice, to) };

		vec_push(&result->timeline,
			 { span, { .weight = (uint64_t)(cores * (double)span_length(span)) } });
	}
}

static void add_load(struct result *result, uint64_t from, uint64_t length, double cores)
{
	vec_foreach(point, &result->timeline)
		point->amount.weight +=
			(uint64_t)(cores *
				   (double)span_overlap(point->span,
							(struct span){ from, from + length }));
}

/* A slice of 5 s is off by up to that much, and a longer one by less. */
static void add_noise(struct result *result, double part)
{
	vec_foreach(point, &result->timeline) {
		double off = ((double)draw(1001) + (double)draw(1001)) / 1000 - 1;

		off *= part * sqrt((double)SLICE / (double)span_length(point->span));
		point->amount.weight = (uint64_t)((double)point->amount.weight * (1 + off));
	}
}

/* Ten minutes, a gap of an hour, and ten minutes that begin with a short slice. */
static struct result *store_with_gap(void)
{
	struct result *result = empty_result();

	record(result, 0, 2 * SECOND, SLICE, 1);
	record(result, 2 * SECOND, 602 * SECOND, SLICE, 1);
	record(result, 4200 * SECOND, 4202 * SECOND, SLICE, 1);
	record(result, 4202 * SECOND, 4802 * SECOND, SLICE, 1);
	return result;
}

static struct result *store_of_two_weeks(void)
{
	struct result *result = empty_result();

	record(result, 0, 5 * DAY, MINUTE, 1);
	record(result, 6 * DAY, 13 * DAY, MINUTE, 1);
	record(result, 13 * DAY, 13 * DAY + 10 * HOUR, SLICE, 1);
	record(result, 13 * DAY + 12 * HOUR, 14 * DAY, SLICE, 1);
	return result;
}

/* Rounds the window as a query would. */
static struct span show(const struct time_window *window, struct result *result)
{
	struct engine_status status = { .is_stored = true };

	status.now = status.closed_until = slices_extent(result).to;
	return result->window.span = slices_nearest(result, time_window_span(window, &status));
}

static struct time_window stored_window(uint64_t length)
{
	return (struct time_window){ .length = length, .tick = SECOND, .is_stored = true };
}

static struct wall_clock clock_from(uint64_t wall)
{
	return (struct wall_clock){ { { 0, wall } }, 1 };
}

static void test_slices_and_gaps_are_found(void **state)
{
	auto_result struct result *result = store_with_gap();
	struct span across = { 596 * SECOND, 4203 * SECOND }, brief = { 3 * SECOND, 4 * SECOND };

	assert_span(slices_touched(result, across), 592 * SECOND, 4207 * SECOND);
	assert_span(slices_nearest(result, across), 597 * SECOND, 4202 * SECOND);
	assert_span(slices_nearest(result, brief), 2 * SECOND, 7 * SECOND);
	assert_span(slices_touched(result, gap_at(result, HOUR)), 0, 0);
	assert_span(gap_at(result, 602 * SECOND), 602 * SECOND, 4200 * SECOND);
	assert_span(gap_at(result, 4200 * SECOND), 0, 0);
	assert_span(gap_at(result, DAY), 0, 0);
	assert_int_equal(time_in_gaps(result, across), 3598 * SECOND);
}

/* Goes as far as it can. Returns how much of the recorded time it has shown. */
static uint64_t walk(struct time_window *window, struct result *result, bool earlier)
{
	auto_free bool *seen = xcalloc(result->timeline.count, sizeof *seen);
	uint64_t shown = 0;
	struct span before = { 0 };

	do {
		struct span span = show(window, result);

		assert_true(span_length(span) && !span_equal(span, before));
		before = span;
		for (size_t i = slice_index(result, span.from); i < slice_index(result, span.to);
		     i++) {
			shown += seen[i] ? 0 : span_length(result->timeline.items[i].span);
			seen[i] = true;
		}
	} while (time_window_move(window, result, earlier));
	return shown;
}

static void test_moving_shows_every_slice_and_never_rests_in_a_gap(void **state)
{
	static const uint64_t lengths[] = { SLICE, 10 * SECOND, MINUTE, 10 * MINUTE, HOUR };
	auto_result struct result *result = empty_result();

	record(result, 0, 3 * SECOND, SLICE, 1);
	record(result, 120 * SECOND, 1200 * SECOND, MINUTE, 1);
	record(result, 1200 * SECOND, 1402 * SECOND, SLICE, 1);
	record(result, 1409 * SECOND, 1500 * SECOND, SECOND, 1);
	record(result, 3 * HOUR, 3 * HOUR + 302 * SECOND, SLICE, 1);
	struct span all = slices_extent(result);
	uint64_t recorded = span_length(all) - time_in_gaps(result, all);

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		struct time_window window = stored_window(lengths[i]);

		assert_int_equal(walk(&window, result, true), recorded);
		assert_int_equal(window.pinned.from, 0);
		assert_int_equal(walk(&window, result, false), recorded);
		assert_true(time_window_is_live(&window));
		assert_int_equal(window.length, lengths[i]);
	}
}

static void test_a_window_leaves_a_gap_and_a_time_that_is_gone(void **state)
{
	auto_result struct result *result = store_with_gap();
	struct time_window window = stored_window(MINUTE);

	time_window_open_at(&window, (struct span){ 2000 * SECOND, FOREVER }, (struct span){ 0 });
	assert_span(window.pinned, 2000 * SECOND, 2060 * SECOND);
	struct time_window other = window;

	assert_span(show(&window, result), 0, 0);
	assert_true(time_window_move(&window, result, true));
	assert_span(window.pinned, 542 * SECOND, 602 * SECOND);
	assert_true(time_window_move(&other, result, false));
	assert_span(other.pinned, 4202 * SECOND, 4262 * SECOND);

	vec_remove(&result->timeline, 0, slice_index(result, 4302 * SECOND));
	show(&window, result);
	assert_false(time_window_move(&window, result, true));
	assert_true(time_window_move(&window, result, false));
	assert_span(window.pinned, 4302 * SECOND, 4362 * SECOND);
}

static void test_a_window_is_from_one_slice_to_the_whole_store(void **state)
{
	auto_result struct result *result = store_of_two_weeks();
	struct time_window window = stored_window(MINUTE);

	for (show(&window, result); time_window_resize(&window, result, false);)
		show(&window, result);
	assert_span(result->window.span, 14 * DAY - SLICE, 14 * DAY);
	time_window_choose(&window, result, (struct span){ 2 * DAY + SECOND, 2 * DAY + SECOND });
	assert_span(show(&window, result), 2 * DAY, 2 * DAY + MINUTE);
	assert_false(time_window_resize(&window, result, false));
	while (time_window_resize(&window, result, true))
		assert_true(span_overlap(show(&window, result),
					 (struct span){ 2 * DAY, 2 * DAY + MINUTE }));
	assert_span(result->window.span, 0, 14 * DAY);
	while (time_window_resize(&window, result, false))
		assert_true(span_length(show(&window, result)));
	assert_int_equal(span_length(result->window.span), MINUTE);
}

static void test_steps_keep_their_size_though_slices_are_cut_off_the_second(void **state)
{
	auto_result struct result *result = empty_result();
	struct time_window window = stored_window(MINUTE);

	for (uint64_t from = 0, to = SLICE; to <= HOUR; to += SLICE) {
		uint64_t cut = to + draw(20) * MILLISECOND;

		record(result, from, cut, MINUTE, 1);
		from = cut;
	}
	for (uint64_t end = HOUR; end > 30 * MINUTE; end -= 30 * SECOND) {
		assert_int_equal(show(&window, result).to / SECOND, end / SECOND);
		assert_true(time_window_move(&window, result, true));
	}
	for (uint64_t end = 30 * MINUTE; end < 50 * MINUTE; end += MINUTE) {
		assert_int_equal(show(&window, result).to / SECOND, end / SECOND);
		assert_true(time_window_move_by(&window, result, MINUTE, false));
	}
	window.length = MINUTE + MILLISECOND;
	assert_true(time_window_resize(&window, result, false));
	assert_int_equal(window.length, 30 * SECOND);
}

static void test_the_command_line_pins_the_window(void **state)
{
	struct time_window window = stored_window(MINUTE);

	time_window_open_at(&window, (struct span){ 0, FOREVER }, (struct span){ 0 });
	assert_true(time_window_is_live(&window) && !span_length(window.baseline));
	time_window_open_at(&window, (struct span){ HOUR, 2 * HOUR },
			    (struct span){ DAY, FOREVER });
	assert_span(window.pinned, HOUR, 2 * HOUR);
	assert_span(window.baseline, DAY, DAY + HOUR);
}

static struct scale scale_for(struct span window, uint64_t zoom, struct scale before)
{
	return scale_choose(
		&(struct scale_request){
			67, zoom, { 0, 14 * DAY }, window, window, SLICE, .phase = 17 * SECOND },
		&before);
}

static void test_the_scale_goes_from_seconds_to_weeks_around_the_window(void **state)
{
	struct span window = { 3 * DAY, 3 * DAY + MINUTE };
	struct scale scale = scale_for(window, ZOOM_TO_WINDOW, (struct scale){ 0 });
	int presses = 0;

	assert_int_equal(scale.per_column, SLICE);
	assert_int_equal(scale_next_zoom(scale.per_column, SLICE, false), 0);
	assert_between(scale_columns_of(&scale, window).first, 26, 29);
	for (; span_length(scale_span(&scale)) < 14 * DAY; presses++) {
		scale = scale_for(window, scale_next_zoom(scale.per_column, SLICE, true), scale);
		assert_int_equal(span_overlap(scale_span(&scale), window), MINUTE);
		assert_int_equal((scale.start + 17 * (int64_t)SECOND) % (int64_t)scale.per_column,
				 0);
	}
	assert_int_equal(presses, 6);
	assert_int_equal(scale_for(window, ZOOM_TO_ALL, scale).per_column, 6 * HOUR);
	assert_int_equal(scale_for((struct span){ DAY, 2 * DAY }, SLICE, scale).per_column,
			 30 * MINUTE);
}

static void test_the_timeline_stands_still_until_the_window_leaves_it(void **state)
{
	struct scale first =
		scale_for((struct span){ DAY, DAY + MINUTE }, MINUTE, (struct scale){ 0 });
	struct span near = { DAY + 20 * MINUTE, DAY + 21 * MINUTE },
		    far = { DAY + HOUR, DAY + 61 * MINUTE }, last = { 14 * DAY - MINUTE, 14 * DAY };

	assert_int_equal(scale_for(near, MINUTE, first).start, first.start);
	assert_int_equal(scale_for(far, MINUTE, first).start, first.start + (int64_t)HOUR);
	first = scale_for(last, MINUTE, first);
	assert_int_equal(scale_span(&first).to, 14 * DAY + 43 * SECOND);
}

/* A digit for each column's height in cores; "/" for a gap, and "," after one that has a gap. */
static const char *picture(const struct result *result, struct scale scale, uint64_t watched_since)
{
	auto_free struct column *columns = xcalloc((size_t)scale.columns, sizeof *columns);
	struct buffer text = { 0 };

	scale_measure(&scale, result, (struct column_rules){ SECOND / 2, true, watched_since },
		      columns);
	for (int i = 0; i < scale.columns; i++) {
		if (columns[i].cover == COLUMN_IS_GAP)
			buffer_add(&text, "/");
		else
			buffer_printf(&text, "%.0f%s", columns[i].height,
				      columns[i].cover == COLUMN_HAS_GAP ? "," : "");
	}
	return keep(buffer_take(&text));
}

static void test_a_gap_is_not_idleness_at_any_scale(void **state)
{
	auto_result struct result *result = empty_result();

	record(result, 0, 2 * HOUR, MINUTE, 0);
	record(result, 4 * HOUR, 5 * HOUR, MINUTE, 1);
	record(result, 5 * HOUR + 20 * MINUTE, 8 * HOUR, SLICE, 1);
	add_load(result, 6 * HOUR + 5 * MINUTE, MINUTE, 4);
	add_load(result, 7 * HOUR, SLICE, 3);
	assert_string_equal(picture(result, (struct scale){ 8, 0, HOUR }, 0), "00//11,51");
	assert_string_equal(picture(result, (struct scale){ 8, 0, HOUR }, HOUR), "/0//11,51");
	assert_string_equal(picture(result, (struct scale){ 1, 0, DAY }, 0), "5,");
	assert_string_equal(picture(result, (struct scale){ 4, 2 * HOUR - 2 * SLICE, SLICE }, 0),
			    "00//");
	assert_string_equal(
		picture(result, (struct scale){ 3, 7 * HOUR - SLICE - SECOND, SLICE }, 0), "141");
}

static const char *ruler(uint64_t wall, struct scale scale)
{
	struct wall_clock clock = clock_from(wall);
	ruler_mark_vec marks = { 0 };
	struct buffer text = { 0 };

	ruler_find_marks(&scale, &clock, scale.columns, &marks);
	vec_foreach(mark, &marks)
		buffer_printf(&text, "%d=%s;", mark->column, mark->label);
	vec_free(&marks);
	return keep(buffer_take(&text));
}

static void test_the_ruler_has_round_local_times(void **state)
{
	assert_string_equal(ruler(MARCH_1 + 7 * SECOND, (struct scale){ 30, 0, SECOND }),
			    "8=01:00:15;23=01:00:30;");
	assert_string_equal(ruler(MARCH_1 + 12 * HOUR, (struct scale){ 40, 0, 30 * MINUTE }),
			    "10=18:00;22=Mon 2;34=06:00;");
	assert_string_equal(ruler(MARCH_1, (struct scale){ 20, 0, 12 * HOUR }),
			    "1=03-02;15=03-09;");
	assert_string_equal(ruler(MARCH_29, (struct scale){ 30, 0, 5 * MINUTE }),
			    "0=01:00;12=03:00 CEST;24=04:00;");
	assert_string_equal(ruler(OCTOBER_25, (struct scale){ 30, 0, 5 * MINUTE }),
			    "0=02:00;12=02:00 CET;24=03:00;");
}

static const char *spelt(uint64_t from, uint64_t length, uint64_t now)
{
	return format("%s", local_span((struct wall_span){ from, from + length }, now).text);
}

static void test_a_time_has_its_date_and_zone_where_they_matter(void **state)
{
	uint64_t noon = OCTOBER_25 + 11 * HOUR;

	assert_string_equal(spelt(noon - HOUR, MINUTE, noon), "11:00:00-11:01:00");
	assert_string_equal(spelt(noon, MINUTE, noon + DAY), "2026-10-25 12:00:00-12:01:00");
	assert_string_equal(spelt(noon, 2 * DAY, noon), "2026-10-25 12:00 - 10-27 12:00");
	assert_string_equal(spelt(OCTOBER_25 + 30 * MINUTE, 40 * MINUTE, noon),
			    "02:30:00 CEST-02:10:00 CET");
	assert_string_equal(local_moment(OCTOBER_25 + 90 * MINUTE, noon).text, "02:30:00 CET");
	assert_string_equal(local_moment(OCTOBER_25 + 2 * HOUR, noon).text, "03:00:00");
	assert_string_equal(local_exact_moment(noon - DAY + MILLISECOND, noon).text,
			    "2026-10-24 13:00:00.001 CEST");
	assert_string_equal(local_moment(MINUTE, noon).text, "01:01:00"); /* without a clock */
}

static struct span day_before(const struct result *result, uint64_t start, uint64_t from,
			      uint64_t length)
{
	struct wall_clock clock = clock_from(start);

	return baseline_a_day_earlier(&clock, result, (struct span){ from, from + length });
}

static void test_the_day_before_has_the_same_time_of_day(void **state)
{
	auto_result struct result *result = store_of_two_weeks();
	uint64_t noon = 2 * DAY + 12 * HOUR;

	assert_span(day_before(result, MARCH_1, noon, HOUR), noon - DAY, noon - DAY + HOUR);
	assert_span(day_before(result, MARCH_29 - 2 * DAY, noon, HOUR), noon - 23 * HOUR,
		    noon - 22 * HOUR);
	assert_span(day_before(result, OCTOBER_25 - 2 * DAY, noon, HOUR), noon - 25 * HOUR,
		    noon - 24 * HOUR);
	/* From 02:50 to 02:10, as the clocks go back. */
	assert_span(day_before(result, OCTOBER_25 - 2 * DAY, 2 * DAY + 50 * MINUTE, 20 * MINUTE),
		    DAY + 50 * MINUTE, DAY + 70 * MINUTE);
	/* That day's slices are longer than the window. */
	assert_span(day_before(result, MARCH_1, 13 * DAY + SLICE, SLICE), 12 * DAY,
		    12 * DAY + MINUTE);
	assert_span(day_before(result, MARCH_1, 6 * DAY + HOUR, HOUR), 0, 0);
	assert_span(day_before(result, MARCH_1, HOUR, HOUR), 0, 0);
}

static void test_the_nights_spikes_come_before_noise_and_the_days_load(void **state)
{
	auto_result struct result *result = store_of_two_weeks();
	uint64_t night = 13 * DAY + 3 * HOUR, old = 8 * DAY + 2 * HOUR;
	spike_vec spikes = { 0 };

	for (uint64_t day = 0; day < 14 * DAY; day += DAY)
		add_load(result, day + 8 * HOUR + 10 * MINUTE, 10 * HOUR, 4);
	add_noise(result, 0.2);
	add_load(result, night, 90 * SECOND, 2);
	add_load(result, night + HOUR, 20 * SECOND, 2);
	add_load(result, night + 2 * HOUR, SLICE, 12);
	add_load(result, old, 10 * MINUTE, 3);
	find_stored_spikes(result, (struct span){ 13 * DAY, 14 * DAY }, &spikes);
	assert_int_equal(spikes.count, 3);
	assert_span(spikes.items[0].span, night, night + 90 * SECOND);
	assert_between(spikes.items[0].height, 2.9, 3.1);
	assert_between(spikes.items[0].usual, 0.95, 1.05);
	assert_span(spikes.items[1].span, night + HOUR, night + HOUR + 20 * SECOND);
	assert_span(spikes.items[2].span, night + 2 * HOUR, night + 2 * HOUR + SLICE);
	spikes.count = 0;
	find_stored_spikes(result, slices_extent(result), &spikes);
	assert_span(spikes.items[0].span, old, old + 10 * MINUTE);
	assert_span(spikes.items[1].span, night, night + 90 * SECOND);
	vec_free(&spikes);
}

static void test_gaps_and_short_slices_do_not_lower_the_usual_height(void **state)
{
	auto_result struct result *result = empty_result();
	spike_vec spikes = { 0 };

	record(result, 0, 20 * MINUTE, MINUTE, 2);
	record(result, 20 * HOUR, 20 * HOUR + 5 * MINUTE, SECOND, 0.5);
	record(result, 21 * HOUR, 21 * HOUR + MILLISECOND, SLICE, 50);
	add_noise(result, 0.005);
	find_stored_spikes(result, slices_extent(result), &spikes);
	assert_int_equal(spikes.count, 0);
	add_load(result, 10 * MINUTE, MINUTE, 2);
	find_stored_spikes(result, slices_extent(result), &spikes);
	assert_int_equal(spikes.count, 1);
	assert_between(spikes.items->usual, 1.98, 2.02);
	vec_free(&spikes);
}

static void test_a_few_samples_more_of_a_rare_function_are_no_spike(void **state)
{
	auto_result struct result *result = empty_result();
	spike_vec spikes = { 0 };

	result->event = (struct event_info){ .frequency = 49, .in_nanoseconds = true };
	record(result, 0, DAY, SLICE, 0);
	vec_foreach(point, &result->timeline)
		point->amount.weight = draw(10) ? 0 : SECOND / 49;
	add_load(result, 3 * HOUR, 30 * SECOND, 0.2);
	find_stored_spikes(result, slices_extent(result), &spikes);
	assert_int_equal(spikes.count, 1);
	assert_span(spikes.items->span, 3 * HOUR, 3 * HOUR + 30 * SECOND);
	vec_free(&spikes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_slices_and_gaps_are_found),
		TEST(test_moving_shows_every_slice_and_never_rests_in_a_gap),
		TEST(test_a_window_leaves_a_gap_and_a_time_that_is_gone),
		TEST(test_a_window_is_from_one_slice_to_the_whole_store),
		TEST(test_steps_keep_their_size_though_slices_are_cut_off_the_second),
		TEST(test_the_command_line_pins_the_window),
		TEST(test_the_scale_goes_from_seconds_to_weeks_around_the_window),
		TEST(test_the_timeline_stands_still_until_the_window_leaves_it),
		TEST(test_a_gap_is_not_idleness_at_any_scale),
		TEST(test_the_ruler_has_round_local_times),
		TEST(test_a_time_has_its_date_and_zone_where_they_matter),
		TEST(test_the_day_before_has_the_same_time_of_day),
		TEST(test_the_nights_spikes_come_before_noise_and_the_days_load),
		TEST(test_gaps_and_short_slices_do_not_lower_the_usual_height),
		TEST(test_a_few_samples_more_of_a_rare_function_are_no_spike),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return RUN_TESTS(tests);
}
