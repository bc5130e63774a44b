/* The files in which JITs announce their code. */
#include "tests/support/world.h"

#include "runtime/jit/jit_files.h"
#include "runtime/jit/jit_formats.h"

#define MAP "proc/900/root/tmp/perf-7.map"

static const struct host host = { "proc", "sys" };

static const char *name_at(const struct jit_code *code, uint64_t address, uint64_t time)
{
	uint32_t number = jit_code_find(code, address, time);

	if (!number || number == JIT_AMBIGUOUS)
		return number ? "ambiguous" : "nothing";
	return strpool_text(&code->names, jit_code_function(code, number)->name);
}

static void test_an_address_has_the_name_that_it_had_at_the_time(void **state)
{
	CLEANUP(jit_code_deinit) struct jit_code code = { 0 };

	jit_code_add(&code, 0x1000, 0x9000, "old", 10, 20);
	jit_code_add(&code, 0x2000, 0x100, "new", 50, 60);
	assert_string_equal(name_at(&code, 0x2000, 5), "old");
	assert_string_equal(name_at(&code, 0x2000, 30), "old");
	assert_string_equal(name_at(&code, 0x2000, 55), "ambiguous");
	assert_string_equal(name_at(&code, 0x2000, 70), "new");
	assert_string_equal(name_at(&code, 0x9fff, 70), "old");
	assert_string_equal(name_at(&code, 0xa000, 70), "nothing");
}

struct jit {
	struct jit_files files;
	struct jit_code code;
};

static void jit_destroy(struct jit *jit)
{
	jit_code_deinit(&jit->code);
	free(jit);
}

/* Process 900, which is 7 in its own namespace and started at that tick. */
static struct jit *make_process(uint64_t start_tick)
{
	struct jit *jit = xcalloc(1, sizeof *jit);

	jit->files.pid = jit->files.tid = 900;
	write_process(900, 7, start_tick);
	return jit;
}

static const char *latest(struct jit *jit, uint64_t address)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	do
		jit_files_read(&jit->files, &host);
	while (jit_files_parse(&jit->files, &jit->code, &notices));
	return name_at(&jit->code, address, FOREVER);
}

static void test_a_map_in_every_spelling_as_it_grows(void **state)
{
	struct jit *jit = make_process(0);

	write_file(
		MAP, BYTE_ORDER_MARK
		"1000 10 plain\n\n0x00002A00 0X1F  void Upper.case(int, long) \r\nnonsense\n3000\t10\ttabs\n"
		"4000 0 empty\nffffffffffffffff 10 wraps\n5000 10\n6000 10 half");
	assert_string_equal(latest(jit, 0x1000), "plain");
	assert_string_equal(latest(jit, 0x2a1e), "void Upper.case(int, long)");
	assert_string_equal(latest(jit, 0x3000), "tabs");
	assert_string_equal(latest(jit, 0x6000), "nothing");
	assert_int_equal(jit->code.functions.count, 3);
	append_file(MAP, " written\n", 9);
	assert_string_equal(latest(jit, 0x6000), "half written");
	shell("printf '1000 10 rewritten\\n%%0300d\\n' 0 >" MAP);
	assert_string_equal(latest(jit, 0x1000), "rewritten");
	jit_destroy(jit);
}

static void test_the_last_line_is_dated_by_the_files_time(void **state)
{
	struct jit *jit = make_process(0);

	write_file(MAP, "1000 10 old\n");
	latest(jit, 0);
	uint64_t before = clock_now() + 30 * MILLISECOND;

	shell("sleep 0.1; echo 1000 10 new >>" MAP "; sleep 0.1");
	uint64_t after = clock_now() - 30 * MILLISECOND;

	latest(jit, 0);
	assert_string_equal(name_at(&jit->code, 0x1000, before), "old");
	assert_string_equal(name_at(&jit->code, 0x1000, after), "new");
	jit_destroy(jit);
}

static void test_lines_written_during_a_poll_are_not_dated_before_it(void **state)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct jit *jit = make_process(0);

	write_file(MAP, "");
	shell("seq -f '%%08.0f 1 old' 30000 >" MAP);
	jit_files_read(&jit->files, &host);
	assert_true(jit_files_parse(&jit->files, &jit->code, &notices));
	shell("sleep 0.05");
	uint64_t rewritten_after = clock_now();

	shell("seq -f '%%08.0f 1 new' 30000 >" MAP);
	assert_string_equal(latest(jit, 0x30000), "new");
	assert_true(jit_code_function(&jit->code, jit_code_find(&jit->code, 0x30000, FOREVER))->by >
		    rewritten_after);
	jit_destroy(jit);
}

static void test_the_timeline_follows_names_that_come_late(void **state)
{
	struct world *world = world_create(usual_history());
	struct query query = { .filter = { { { KEY_SYMBOL, { "late", "[jit]" } } }, 1 },
			       .timeline = true };

	jit_destroy(make_process(0));
	world->model.start_time = world->time = clock_now();
	world_map(world, 900, 900, 0x1000, 0x2000, "//anon");
	for (size_t announced = 0; announced <= 1; announced++) {
		world_sample_at(world, 900, 0x1000);
		world_advance(world, world->time + SECOND);
		auto_result struct result *result = world_query(world, query);

		assert_int_equal(result->window.shown.samples, 2 * announced);
		assert_int_equal(result->timeline.items[0].amount.samples, announced);
		write_file(MAP, "1000 10 late\n");
	}
	world_destroy(world);
}

static void test_a_map_that_an_earlier_process_left_is_not_used(void **state)
{
	struct jit *jit = make_process(100);

	write_file(MAP, "1000 10 stale\n");
	shell("touch -d 2001-01-01 " MAP);
	assert_string_equal(latest(jit, 0x1000), "nothing");
	append_file(MAP, "2000 10 fresh\n", 14);
	assert_string_equal(latest(jit, 0x2000), "fresh");
	assert_string_equal(latest(jit, 0x1000), "nothing");
	jit_destroy(jit);
}

static void test_a_link_a_fifo_or_a_giant_in_place_of_a_map_gives_nothing(void **state)
{
	static const char *const traps[] = { "ln -s $PWD/outside " MAP, "mkfifo " MAP,
					     "cp outside " MAP " && truncate -s 1G " MAP };

	write_file("outside", "1000 10 secret\n");
	write_file(MAP, "");
	for (size_t i = 0; i < COUNT_OF(traps); i++) {
		struct jit *jit = make_process(0);

		shell("rm " MAP " && %s", traps[i]);
		assert_string_equal(latest(jit, 0x1000), "nothing");
		jit_destroy(jit);
	}
}

static void test_a_jitdump_cut_at_any_byte(void **state)
{
	const uint64_t words[] = {
		UINT64_C(0x14a695444),
		40,
		0,
		0,
		0,
		UINT64_C(80) << 32,
		100,
		0,
		0x1000,
		0x1000,
		16,
		1,
		0x6f6f66,
		0x90,
		0x90, /* "foo" is loaded */
		UINT64_C(24) << 32 | 2,
		150,
		0, /* debug information */
		UINT64_C(64) << 32 | 1,
		200,
		0,
		0x5000,
		0x1000,
		0x5000,
		16,
		1, /* and moved */
	};

	for (size_t cut = 0; cut <= sizeof words; cut++) {
		CLEANUP(jit_code_deinit) struct jit_code code = { 0 };
		auto_free char *first = xcopy(words, cut);
		size_t done = jit_parse_dump(&code, &(struct jit_piece){ first, cut, 0, 0, 1000 });

		done += jit_parse_dump(&code,
				       &(struct jit_piece){ (char *)words + done,
							    sizeof words - done, done, 0, 1000 });
		assert_int_equal(done, sizeof words);
		assert_string_equal(name_at(&code, 0x100f, 100), "foo");
		assert_string_equal(name_at(&code, 0x5000, 200), "foo");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_address_has_the_name_that_it_had_at_the_time),
		TEST(test_a_map_in_every_spelling_as_it_grows),
		TEST(test_the_last_line_is_dated_by_the_files_time),
		TEST(test_lines_written_during_a_poll_are_not_dated_before_it),
		TEST(test_the_timeline_follows_names_that_come_late),
		TEST(test_a_map_that_an_earlier_process_left_is_not_used),
		TEST(test_a_link_a_fifo_or_a_giant_in_place_of_a_map_gives_nothing),
		TEST(test_a_jitdump_cut_at_any_byte),
	};

	return RUN_TESTS(tests);
}
