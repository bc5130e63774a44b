/* Recordings that are put together here, word by word. */
#include "tests/support/streams.h"

#include "perfdata/perf_data.h"
#include "perfdata/replay.h"
#include "record/encode.h"

#include <inttypes.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

static void describe(void *text, const struct record *record)
{
	const struct sample *sample = &record->sample;

	if (record->type != RECORD_SAMPLE)
		return;
	buffer_printf(text, "%d:%" PRIx64 "@%" PRIu64, sample->event, sample->ip, record->time);
	if (sample->chain_length || sample->cgroup)
		buffer_printf(text, "(%u,%d,%" PRIu64 ")", sample->chain_length, sample->ending,
			      sample->cgroup);
	buffer_add(text, " ");
}

/* The events, the samples as "event:ip@time(chain,ending,cgroup)" and the notices; or why not. */
static const char *replayed(const struct buffer *bytes, size_t size)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct buffer text = { 0 };
	struct error error;

	write_file("data", "");
	append_file("data", bytes->bytes, size);
	const struct scope everything = { 0 };
	struct workers *workers =
		workers_create((struct workers_settings){ .concurrency = 1, .patience = FOREVER });
	struct replay *replay = replay_open("data", &everything, &notices, workers, &error);

	if (!replay) {
		workers_destroy(workers);
		return format("%s", error.message);
	}
	vec_foreach(event, replay_events(replay))
		buffer_printf(&text, "%s ", event->name);
	while (replay_pump(replay, FOREVER, (struct record_sink){ describe, &text }))
		;
	vec_foreach(notice, &notices.list)
		buffer_printf(&text, "! %s", notice->text);
	replay_close(replay);
	workers_destroy(workers);
	return keep(buffer_take(&text));
}

static void test_attrs_of_any_age_and_records_out_of_order(void **state)
{
	auto_buffer struct buffer file = { 0 };

	add_event(&file,
		  (struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
					    .sample_type = PLAIN },
		  64, 1);
	add_event(&file, (struct perf_event_attr){ .config = PAIR(0, 4), .sample_type = PLAIN },
		  400, 2);
	add_event(&file, (struct perf_event_attr){ .config = PAIR(0, 8), .sample_type = PLAIN }, 96,
		  3);
	add_event(&file, (struct perf_event_attr){ .config = 1, .sample_type = PLAIN }, 96, 4);
	add_sample(&file, 2, 0xc, 130);
	add_sample(&file, 4, 0xa, 100);
	add_record(&file, TOOL_END_OF_ROUND, 0, "", 0);
	ADD(&file, TOOL_HARDWARE_TRACE, 0, 8);
	encode_u64(&file, UINT64_MAX);
	add_sample(&file, 3, 0xb, 120);
	assert_matches(replayed(&file, file.length),
		       "^cycles instructions 1:a@0 0:b@20 0:c@30 ! .*hardware trace");
}

static void test_every_field_of_a_sample(void **state)
{
	auto_buffer struct buffer file = { 0 };
	struct perf_event_attr attr = {
		.sample_type = ((PERF_SAMPLE_CGROUP << 3) - 1) & ~(uint64_t)PERF_SAMPLE_AUX,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
		.branch_sample_type = 1 << 17,
		.sample_regs_user = 3,
		.sample_regs_intr = 7,
	};

	add_event(&file, attr, 128, 9);
	ADD(&file, PERF_RECORD_SAMPLE, 2, 9, 0xa, PAIR(7, 7), 100, 0, 9, 9, 0, 1, /* counts */ 2, 0,
	    0, 0, 0, 0, /* chain */ 2, 0, 0, /* raw */ 12, 0, /* branches */ 1, 0, 0, 0, 0,
	    /* registers */ 2, 0, 0, /* stack */ 8, 0, 8, /* weight, source, transaction */ 0, 0, 0,
	    /* registers */ 2, 0, 0, 0, /* physical address */ 0, 4242, /* page sizes */ 0, 0);
	assert_string_equal(replayed(&file, file.length), "cycles 0:a@0(2,0,4242) ");
}

static void test_a_compressed_stream_that_splits_its_records(void **state)
{
#ifdef HAVE_ZSTD
	auto_buffer struct buffer file = { 0 }, plain = { 0 }, second = { 0 };
	char packed[512];

	add_event(&file, (struct perf_event_attr){ .sample_type = PLAIN }, 96, 1);
	for (uint64_t i = 0; i < 20000; i++)
		add_sample(&plain, 1, 0xa, 100);
	add_sample(&plain, 1, 0xb, 101);
	size_t size = ZSTD_compress(packed, sizeof packed, plain.bytes, plain.length, 1);

	assert_false(ZSTD_isError(size));
	add_record(&file, TOOL_COMPRESSED, 0, packed, 21);
	encode_u64(&second, size - 21);
	buffer_append(&second, packed + 21, size - 21);
	buffer_add(&second, "padding");
	add_record(&file, TOOL_COMPRESSED_ALIGNED, 0, second.bytes, second.length);
	const char *text = replayed(&file, file.length);

	assert_int_equal(strlen(text), strlen("cycles ") + 20001 * strlen("0:a@0 "));
	assert_true(text_ends_with(text, "0:b@1 "));
#else
	skip_unless(false, "heattop is built without libzstd");
#endif
}

/* Version 1 of heattop's own form, spelt out so that no change to the writer can change it. */
static void make_own_recording(struct buffer *file, uint64_t version)
{
	const uint64_t id = 0x6865617474000000 | version << 8;
	const uint64_t head[] = {
		0x32454c4946524550,
		104,
		112,
		112,
		112,
		224,
		160,
		0,
		0,
		1 << 21,
		0,
		0,
		0,
		id,
		/* the attr, and where its ids are */
		PAIR(1, 96),
		0,
		997,
		0x101a7,
		0,
		0x2842700,
		0,
		0,
		0,
		0,
		0,
		PAIR(0, 1),
		104,
		8,
	};

	buffer_append(file, (const char *)head, sizeof head);
	ADD(file, 9, 2 | 1 << 3, id, 0xa, PAIR(7, 7), 1005, 0, 1, 2, PERF_CONTEXT_USER, 0xa);
	ADD(file, 9, 2 | 4 << 3, id, 0xb, PAIR(7, 7), 1009, 0, 1, 2, PERF_CONTEXT_USER, 0xb);
	buffer_append(file, (const char *)(const uint64_t[]){ 400, 16, 1000, 2000 }, 32);
}

static void test_version_1_of_our_own_recordings(void **state)
{
	auto_buffer struct buffer file = { 0 }, later = { 0 };

	make_own_recording(&file, 1);
	assert_string_equal(replayed(&file, file.length), "cpu-clock 0:a@5(2,1,0) 0:b@9(2,4,0) ");
	make_own_recording(&later, OWN_VERSION + 1);
	assert_matches(replayed(&later, later.length), "from a later heattop");
}

static void test_a_cut_or_damaged_file_gives_what_it_holds(void **state)
{
	auto_buffer struct buffer file = { 0 };

	make_own_recording(&file, 1);
	for (size_t size = 0; size < 384; size++)
		assert_matches(replayed(&file, size), size < 224 ? "is empty|cut off"
						      : size < 304
							      ? "^cpu-clock ! .*cut off"
							      : "^cpu-clock 0:a[^ ]* ! .*cut off");
	memset(file.bytes + 304, 0, 8);
	assert_matches(replayed(&file, file.length), "^cpu-clock 0:a[^ ]* ! data is damaged");
}

static void test_what_is_no_recording_is_named(void **state)
{
	static const char *const cases[][2] = {
		{ "\x1f\x8b gzipped, and long enough", "take it out with gunzip" },
		{ "2ELIFREP and long enough", "other byte order" },
		{ "# a text report of some length", "is no perf.data recording$" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_matches(
			replayed(&(struct buffer){ (char *)cases[i][0] }, strlen(cases[i][0])),
			cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_attrs_of_any_age_and_records_out_of_order),
		TEST(test_every_field_of_a_sample),
		TEST(test_a_compressed_stream_that_splits_its_records),
		TEST(test_version_1_of_our_own_recordings),
		TEST(test_a_cut_or_damaged_file_gives_what_it_holds),
		TEST(test_what_is_no_recording_is_named),
	};

	return RUN_TESTS(tests);
}
