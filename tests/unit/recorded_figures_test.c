/* What a replay makes of losses, missing fields, late chains and the names of events. */
#include "tests/support/reports.h"
#include "tests/support/streams.h"

#include "perfdata/replay.h"
#include "record/encode.h"

#include <inttypes.h>

#define USER PERF_RECORD_MISC_USER
#define KERNEL PERF_RECORD_MISC_KERNEL
#define DEFERRED ((uint64_t)-640)

enum {
	RECORD_DEFERRED_CHAIN = 22,
	PROBE = 0x531,
};

static const struct perf_event_attr probe = { PERF_TYPE_TRACEPOINT, .config = PROBE,
					      .sample_period = 1, .sample_type = PLAIN };

static struct perf_event_attr clock_with(uint64_t fields)
{
	return (struct perf_event_attr){ PERF_TYPE_SOFTWARE, .sample_period = MILLISECOND,
					 .sample_type = fields, .read_format = FORMAT_LOST };
}

static void save(const struct buffer *file)
{
	write_file("data", "");
	append_file("data", file->bytes, file->length);
}

static json_t *report_on(const struct buffer *file, const char *options)
{
	save(file);
	return parse_report(shell("$HEATTOP -i data --format json %s", options));
}

static const json_t *in_first_row(const json_t *report, const char *member)
{
	return json_object_get(json_array_get(json_object_get(report, "rows"), 0), member);
}

static void end_round(struct buffer *file)
{
	add_record(file, TOOL_END_OF_ROUND, 0, "", 0);
}

static void test_the_totals_at_the_end_include_the_losses_before(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(PLAIN), 128, 1);
	add_sample(&file, 1, 0xa, SECOND);
	ADD(&file, PERF_RECORD_LOST, 0, 1, 3456, PAIR(7, 7), 2 * SECOND, 1);
	add_sample(&file, 1, 0xa, 2 * SECOND);
	assert_int_equal(number_in(report_on(&file, ""), "lost"), 3456);
	ADD(&file, PERF_RECORD_LOST_SAMPLES, 0, 3987, 0, 0, 1);
	assert_int_equal(number_in(report_on(&file, ""), "lost"), 3987);
	/* Those that the hardware dropped come on top, and those that a filter dropped do not. */
	ADD(&file, PERF_RECORD_LOST_SAMPLES, 0, 13, PAIR(7, 7), 2 * SECOND, 1);
	ADD(&file, PERF_RECORD_LOST_SAMPLES, 1 << 15, 500, 0, 0, 1);
	assert_int_equal(number_in(report_on(&file, ""), "lost"), 4000);
}

static void test_a_loss_belongs_to_the_time_before_its_record(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(PLAIN), 128, 1);
	add_sample(&file, 1, 0xa, SECOND);
	end_round(&file);
	ADD(&file, PERF_RECORD_LOST, 0, 1, 2000, PAIR(7, 7), 3 * SECOND, 1);
	add_sample(&file, 1, 0xa, 3 * SECOND);
	assert_between(number_in(report_on(&file, "--to 1"), "lost"), 950, 1050);
	assert_matches(notices_of(report_on(&file, "")), "If maps were among them");
}

static void test_a_missing_cpu_is_unknown(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(PLAIN), 128, 1);
	add_sample(&file, 1, 0xa, SECOND);
	assert_true(json_is_null(in_first_row(report_on(&file, "--sort cpu"), "cpu")));
	assert_matches(shell("$HEATTOP -i data --stdio --sort cpu"), "100.0+%.*\\[unknown]");
	assert_matches(attempt("$HEATTOP -i data --stdio -C 0").err, "on which CPU");
}

static void test_without_times_there_are_no_rates(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(PERF_SAMPLE_IP), 128, 1);
	for (int i = 0; i < 338; i++)
		ADD(&file, PERF_RECORD_SAMPLE, USER, 0xa);
	json_t *json = report_on(&file, "--sort pid");

	assert_int_equal(number_in(json, "samples"), 338);
	assert_true(json_is_null(json_object_get(json, "seconds")));
	assert_true(json_is_null(in_first_row(json, "cores")));
	assert_true(json_is_null(in_first_row(json, "pid")));
	assert_matches(shell("$HEATTOP -i data --stdio"), "# \\? cores.* 338 samples in \\? s");
	assert_matches(attempt("$HEATTOP -i data --stdio --from 1").err, "only be shown whole");
	assert_matches(attempt("$HEATTOP -i data --stdio --every 1").err, "only be shown whole");
	assert_matches(attempt("$HEATTOP -i data --stdio -p 7").err, "of which task");
}

static json_t *report_on_a_second_at_100_hz(uint32_t type)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file,
		  (struct perf_event_attr){ type, .freq = 1, .sample_freq = 100,
					    .sample_type = PLAIN },
		  128, 1);
	for (uint64_t i = 0; i <= 100; i++)
		add_sample(&file, 1, 0xa, SECOND + i * 10 * MILLISECOND);
	return report_on(&file, "");
}

static void test_only_a_clocks_period_follows_from_its_frequency(void **state)
{
	json_t *json = report_on_a_second_at_100_hz(PERF_TYPE_SOFTWARE);

	assert_between(json_number_value(in_first_row(json, "cores")), 1, 1.02);
	json = report_on_a_second_at_100_hz(PERF_TYPE_HARDWARE);
	assert_true(json_is_null(in_first_row(json, "cores")));
	assert_true(json_is_null(in_first_row(json, "period")));
	assert_matches(notices_of(json), "without periods");
}

static void test_a_clock_ticks_no_faster_than_the_kernel_lets_it(void **state)
{
	auto_buffer struct buffer file = { 0 };
	struct perf_event_attr attr = clock_with(PLAIN);

	attr.sample_period = 500;
	add_event(&file, attr, 128, 1);
	for (uint64_t i = 0; i < 1000; i++)
		add_sample(&file, 1, 0xa, SECOND + i * 10000);
	json_t *json = report_on(&file, "");

	assert_between(sum_of_rows(json, "cores"), 0.99, 1.01);
	assert_matches(notices_of(json), "can skip ticks");
}

static void describe(void *text, const struct record *record)
{
	if (record->type == RECORD_LOST)
		buffer_printf(text, "gap %" PRIu64 "-%" PRIu64 "%s;", record->time,
			      record->lost.until, record->lost.kernel_code ? " kernel" : "");
	if (record->type != RECORD_SAMPLE)
		return;
	for (size_t i = 0; i < record->sample.chain_length; i++) {
		uint64_t address = record->sample.chain[i];

		if (address >= PERF_CONTEXT_MAX)
			buffer_add(text, address == PERF_CONTEXT_USER ? "u" : "k");
		else
			buffer_printf(text, "%" PRIx64, address);
	}
	buffer_add(text, record->sample.lacks_user_part ? "?;" : ";");
}

/* Each sample's chain, with a ? if it lacks its user part, and each gap. */
static const char *replayed(const struct buffer *file)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	const struct scope everything = { 0 };
	struct buffer text = { 0 };
	struct workers *workers =
		workers_create((struct workers_settings){ .concurrency = 1, .patience = FOREVER });

	save(file);
	struct replay *replay =
		replay_open("data", &everything, &notices, workers, &(struct error){ 0 });

	assert_non_null(replay);
	while (replay_pump(replay, FOREVER, (struct record_sink){ describe, &text }))
		;
	replay_close(replay);
	workers_destroy(workers);
	return keep(buffer_take(&text));
}

static void add_deferring_sample(struct buffer *file, pid_t tid, uint64_t time, uint64_t ip,
				 uint64_t cookie)
{
	ADD(file, PERF_RECORD_SAMPLE, KERNEL, 1, ip, PAIR(7, tid), time, 4, PERF_CONTEXT_KERNEL, ip,
	    DEFERRED, cookie);
}

static void test_deferred_chains_join_their_own_samples(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(PLAIN | PERF_SAMPLE_CALLCHAIN), 128, 1);
	add_deferring_sample(&file, 7, 100, 1, 55);
	add_deferring_sample(&file, 8, 101, 2, 55);
	add_deferring_sample(&file, 9, 102, 3, 56);
	for (uint64_t round = 0; round < 3; round++) {
		add_deferring_sample(&file, 7, 110 + round, 4, 55);
		end_round(&file);
	}
	ADD(&file, RECORD_DEFERRED_CHAIN, USER, 55, 1, 0xc, PAIR(7, 8), 120, 1);
	ADD(&file, RECORD_DEFERRED_CHAIN, USER, 55, 2, 0xa, 0xb, PAIR(7, 7), 121, 1);
	assert_string_equal(replayed(&file), "k1uab;k2uc;k3?;k4uab;k4uab;k4uab;");
}

static void test_a_user_sample_among_kernel_chains_has_a_cut_stack(void **state)
{
	auto_buffer struct buffer file = { 0 };
	struct perf_event_attr attr = clock_with(PLAIN | PERF_SAMPLE_CALLCHAIN);

	attr.exclude_callchain_user = 1;
	add_event(&file, attr, 128, 1);
	ADD(&file, PERF_RECORD_SAMPLE, USER, 1, 0x1000, PAIR(7, 7), 100, 0);
	save(&file);
	assert_matches(shell("$HEATTOP -i data --format folded"), ";\\[truncated];");
}

static void test_our_own_recordings_keep_their_gaps(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, clock_with(ENCODED_FIELDS), 128, OWN_ID(0));
	record_encode(&file, ENCODED_FIELDS, &(struct record){ RECORD_SAMPLE, .time = 1000 });
	for (int kernel = 0; kernel < 2; kernel++)
		record_encode(&file, ENCODED_FIELDS,
			      &(struct record){ RECORD_LOST, .time = 1005,
						.lost = { 0, true, kernel, 1020 } });
	assert_string_equal(replayed(&file), ";gap 5-20;gap 5-20 kernel;");
}

static void add_named(struct buffer *file, uint32_t type, const uint64_t *words, size_t count)
{
	auto_buffer struct buffer body = { 0 };

	buffer_append(&body, (const char *)words, count * sizeof *words);
	encode_padded(&body, "probe_app:work");
	add_record(file, type, 0, body.bytes, body.length);
}

static void assert_probe_is_named(struct buffer *file)
{
	add_sample(file, 1, 0xa, 200);
	assert_string_equal(json_string_value(json_object_get(report_on(file, ""), "event")),
			    "probe_app:work");
	buffer_truncate(file, 0);
}

static void test_an_event_is_named_by_a_record_at_any_place(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file, probe, 128, 1);
	add_sample(&file, 1, 0xa, 100);
	add_named(&file, TOOL_EVENT_UPDATE, (const uint64_t[]){ 2, 1 }, 2);
	assert_probe_is_named(&file);

	add_event(&file, probe, 128, 1);
	add_named(&file, TOOL_EVENT_TYPE, (const uint64_t[]){ PROBE }, 1);
	assert_probe_is_named(&file);

	/* One event with an empty attr and no ids, and a name of 16 bytes. */
	add_pipe_header(&file);
	add_named(&file, TOOL_FEATURE,
		  (const uint64_t[]){ FEATURE_EVENT_NAMES, PAIR(1, 0), PAIR(0, 16) }, 3);
	add_event(&file, probe, 128, 1);
	assert_probe_is_named(&file);
}

static void add_sized(struct buffer *out, const char *text)
{
	encode_u64(out, strlen(text));
	buffer_add(out, text);
}

static void test_an_event_is_named_by_its_format(void **state)
{
	static const char head[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0header_page";
	auto_buffer struct buffer file = { 0 }, data = { 0 };

	buffer_append(&data, head, sizeof head);
	add_sized(&data, "\tfield: u64 timestamp;\n");
	buffer_append(&data, "header_event", sizeof "header_event");
	add_sized(&data, "");
	encode_u32(&data, 0); /* ftrace's own formats */
	encode_u32(&data, 1);
	buffer_append(&data, "probe_app", sizeof "probe_app");
	encode_u32(&data, 2);
	add_sized(&data, "name: other\nID: 132\nformat:\n");
	add_sized(&data, "name: work\nID: 1329\nformat:\n");
	buffer_printf(&data, "%*s", (int)(8 - data.length % 8), "");

	add_event(&file, probe, 128, 1);
	ADD(&file, TOOL_TRACING_DATA, 0, data.length);
	buffer_append(&file, data.bytes, data.length);
	assert_probe_is_named(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_totals_at_the_end_include_the_losses_before),
		TEST(test_a_loss_belongs_to_the_time_before_its_record),
		TEST(test_a_missing_cpu_is_unknown),
		TEST(test_without_times_there_are_no_rates),
		TEST(test_only_a_clocks_period_follows_from_its_frequency),
		TEST(test_a_clock_ticks_no_faster_than_the_kernel_lets_it),
		TEST(test_deferred_chains_join_their_own_samples),
		TEST(test_a_user_sample_among_kernel_chains_has_a_cut_stack),
		TEST(test_our_own_recordings_keep_their_gaps),
		TEST(test_an_event_is_named_by_a_record_at_any_place),
		TEST(test_an_event_is_named_by_its_format),
	};

	return RUN_TESTS(tests);
}
