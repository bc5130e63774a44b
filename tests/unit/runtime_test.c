/* A process that generates code, as the model sees it: its runtime, and its names over time. */
#include "tests/support/world.h"

#include "dso/retire.h"
#include "profile/budget.h"
#include "runtime/generated_state.h"

#include <inttypes.h>
#include <sys/stat.h>

#define MAP "proc/900/root/tmp/perf-900.map"
#define CODE_AT UINT64_C(0x10000000)

enum {
	PID = 900,
	LIVE_FUNCTIONS = 101,
	FUNCTION_SIZE = 0x100,
};

/* Its time is ahead of the real clock, so each sample is later than all that has been announced. */
static struct world *start_jit(const char *name, size_t budget)
{
	struct profile_settings history = usual_history();

	history.budget = budget;
	struct world *world = world_create(history);

	write_process(PID, PID, 0);
	write_file(MAP, "");
	world->model.start_time = world->time = clock_now() + HOUR;
	world_name(world, PID, PID, name, false);
	world_map(world, PID, PID, CODE_AT, 2 * CODE_AT, ANONYMOUS_MAP_NAME);
	return world;
}

static const struct dso *generated_dso(struct world *world)
{
	return machine_find_process(&world->model.machine, PID)->generated;
}

static void announce(const char *lines)
{
	append_file(MAP, lines, strlen(lines));
}

static uint64_t samples_of(struct world *world, const char *symbol)
{
	auto_result struct result *result = world_query(world, (struct query){ 0 });
	const struct row *row = find_row(result, symbol, 0);

	return row ? row->self.samples : 0;
}

static uint64_t address_of(unsigned function, unsigned version)
{
	return CODE_AT + (uint64_t)(function + version) % LIVE_FUNCTIONS * FUNCTION_SIZE;
}

/* Each function moves to the place of another. */
static void compile_all(unsigned version)
{
	auto_buffer struct buffer lines = { 0 };

	for (unsigned i = 0; i < LIVE_FUNCTIONS; i++)
		buffer_printf(&lines, "%" PRIx64 " %x f%u.v%u\n", address_of(i, version),
			      FUNCTION_SIZE, i, version);
	announce(lines.bytes);
}

static void test_functions_that_are_compiled_again_and_again_stay_bounded(void **state)
{
	const unsigned versions = 1000;
	struct world *world = start_jit("vm", 64 * MIB);
	size_t most = 0;

	for (unsigned version = 0; version < versions; version++) {
		compile_all(version);
		world_sample_at(world, PID, address_of(version % 7, version));
		world_advance(world, world->time + SECOND);
		most = MAX(most, dso_bytes(generated_dso(world)));
	}
	/* All of them would take over 10 MiB. */
	assert_between(most, 256 * KIB, 2 * MIB);
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	assert_int_equal(result->rows.count, versions);
	for (unsigned version = 0; version < versions; version++)
		assert_non_null(find_row(result, format("f%u.v%u", version % 7, version), 0));
	world_destroy(world);
}

static void test_the_names_of_sampled_functions_count_towards_the_history(void **state)
{
	const size_t budget = MIB;
	const unsigned versions = 300;
	struct world *world = start_jit("vm", budget);
	struct model *model = &world->model;

	for (unsigned version = 0; version < versions; version++) {
		compile_all(version);
		for (unsigned i = 0; i < LIVE_FUNCTIONS; i++)
			world_sample_at(world, PID, address_of(i, version));
		world_advance(world, world->time + SECOND);
		model_tend(model); /* the first has only weighed the names */
		assert_int_equal(model->profile.dso_bytes, dso_set_history_bytes(&model->dsos));
		assert_true(profile_bytes(&model->profile) <= budget);
	}
	assert_between(model->profile.dso_bytes, 10 * KIB, (double)budget);
	assert_between(dso_bytes(generated_dso(world)), 0, 2 * MIB);
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	assert_true(result->window.thinned);
	vec_foreach(row, &result->rows)
		assert_matches(row->facts.symbol, "^f[0-9]+\\.v[0-9]+$");
	world_destroy(world);
}

static void test_a_late_name_survives_the_pruning_of_its_function(void **state)
{
	struct world *world = start_jit("vm", 64 * MIB);

	/* Before any announcement was read. */
	world->model.start_time = world->time = clock_now();
	world_sample_at(world, PID, address_of(5, 0));
	world->time += MINUTE;
	for (unsigned version = 0; version < 100; version++) {
		compile_all(version);
		world_advance(world, world->time + SECOND);
		world_sample_at(world, PID, address_of(0, version));
	}
	assert_int_equal(samples_of(world, "f5.v0"), 1);
	world_destroy(world);
}

static void do_nothing(struct job *job)
{
}

static void free_job(struct job *job)
{
	free(job);
}

static void test_no_old_name_is_given_while_the_map_cannot_be_polled(void **state)
{
	struct world *world = start_jit("vm", 64 * MIB);
	struct workers *opener = world->model.pools[POOL_OPENER];

	announce("10000000 10 old\n");
	world_sample_at(world, PID, CODE_AT);
	announce("10000000 10 new\n");
	while (workers_accept(opener, 0))
		workers_submit(opener,
			       xcopy(&(struct job){ do_nothing, free_job }, sizeof(struct job)));
	world_sample_at(world, PID, CODE_AT);
	world_advance(world, world->time + SECOND);
	world_sample_at(world, PID, CODE_AT);
	assert_int_equal(samples_of(world, "old"), 1);
	assert_int_equal(samples_of(world, "new"), 1);
	world_destroy(world);
}

/* Ends a line of zeros at that size. The file is sparse. */
static void pad_map_to(uint64_t size)
{
	assert_int_equal(truncate(MAP, (off_t)size - 1), 0);
	announce("\n");
}

static void test_a_poll_that_began_before_a_sample_is_not_enough_for_it(void **state)
{
	struct world *world = start_jit("vm", 64 * MIB);

	world_sample_at(world, PID, CODE_AT + 0x100); /* which stays without a name */
	announce("10000000 10 old\n");
	pad_map_to(MIB);
	/* This begins a poll of several steps, and the first runs at once. */
	dso_set_refresh(&world->model.dsos);
	assert_true(workers_await(world->model.pools[POOL_OPENER],
				  as_generated(generated_dso(world))->aside, FOREVER));
	announce("10000000 10 new\n");
	world_sample_at(world, PID, CODE_AT);
	assert_int_equal(samples_of(world, "new"), 1);
	world_destroy(world);
}

static void test_a_map_is_followed_beyond_the_size_that_is_read_at_once(void **state)
{
	struct world *world = start_jit("vm", 64 * MIB);

	pad_map_to(16 * MIB);
	announce("10000000 10 old\n");
	world_sample_at(world, PID, CODE_AT);
	pad_map_to(MAX_JIT_MAP_SIZE + MIB);
	announce("10000000 10 new\n");
	world_sample_at(world, PID, CODE_AT);
	shell("touch -d '1 second' " MAP); /* as in the middle of a write */
	world_sample_at(world, PID, CODE_AT);
	assert_int_equal(samples_of(world, "old"), 1);
	assert_int_equal(samples_of(world, "new"), 2);
	world_destroy(world);
}

static void test_no_old_name_is_given_once_a_map_is_refused(void **state)
{
	struct world *world = start_jit("vm", 64 * MIB);

	announce("10000000 10 old\n");
	world_sample_at(world, PID, CODE_AT);
	announce("10000000 10 new\n");
	pad_map_to(2 * MAX_JIT_MAP_SIZE);
	world_sample_at(world, PID, CODE_AT);
	assert_int_equal(samples_of(world, "old"), 1);
	assert_int_equal(samples_of(world, "[unknown]"), 1);
	world_destroy(world);
}

static void map_built_file(struct world *world, const char *name, const char *source,
			   const char *flags)
{
	static uint64_t start = 0x400000;
	struct stat status;

	write_file("source.c", source);
	shell("gcc source.c -o %s %s", name, flags);
	assert_int_equal(stat(name, &status), 0);
	start += 0x10000;
	world_take(world, (struct record){ RECORD_MAP, .pid = PID, .tid = PID,
					   .map = { start,
						    start + 0x1000,
						    0,
						    format("%s/%s", scratch_path(), name),
						    { status.st_dev, status.st_ino } } });
}

static const char *advice_after_a_sample(struct world *world)
{
	struct buffer text = { 0 };

	world_sample_at(world, PID, CODE_AT);
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	vec_foreach(notice, &result->notices)
		buffer_printf(&text, "%s\n", *notice);
	return keep(buffer_take(&text));
}

#define GENERAL_ADVICE "Have its runtime write"
#define MAIN "int main(void) { return 0; }\n"

static void test_a_runtime_is_not_known_by_its_name(void **state)
{
	static const char *const names[] = { "node", "node_exporter", "java", "python3" };

	skip_without("gcc");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct world *world = start_jit(names[i], 64 * MIB);

		map_built_file(world, names[i], MAIN, "");
		assert_matches(advice_after_a_sample(world), GENERAL_ADVICE);
		world_destroy(world);
	}
}

static void test_a_runtime_is_known_by_a_symbol_that_it_defines(void **state)
{
	static const struct {
		const char *source, *flags, *advice;
	} files[] = {
		{ MAIN "void node_module_register(void) {}", "-rdynamic -s", "Start node" },
		{ MAIN "void Py_Initialize(void) {}", "-rdynamic", "Start python" },
		{ "void *gHotSpotVMStructs;", "-shared -s", "--jvm-attach" },
		{ "int DotNetRuntimeInfo = 1;", "-shared", "DOTNET_PerfMapEnabled" },
		{ "void enif_make_atom(void) {}", "-shared", "Start erl" },
		{ "void Py_Initialize(void); void f(void) { Py_Initialize(); }", "-shared -fPIC",
		  GENERAL_ADVICE },
		{ "void Py_InitializeEx(void) {}", "-shared", GENERAL_ADVICE },
	};

	skip_without("gcc");
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct world *world = start_jit("service", 64 * MIB);

		map_built_file(world, "service", files[i].source, files[i].flags);
		assert_matches(advice_after_a_sample(world), files[i].advice);
		world_destroy(world);
	}
}

static void test_a_runtime_that_is_loaded_later_is_found_and_outranks_python(void **state)
{
	skip_without("gcc");
	struct world *world = start_jit("service", 64 * MIB);

	assert_matches(advice_after_a_sample(world), GENERAL_ADVICE);
	map_built_file(world, "first.so", "void Py_Initialize(void) {}", "-shared");
	assert_matches(advice_after_a_sample(world), "Start python");
	map_built_file(world, "second.so", "void *gHotSpotVMStructs;", "-shared");
	map_built_file(world, "third.so", "void Py_Initialize(void) {}", "-shared");
	assert_matches(advice_after_a_sample(world), "--jvm-attach");
	world_destroy(world);
}

static void test_so_is_one_in_a_process_that_maps_files_without_end(void **state)
{
	skip_without("gcc");
	struct world *world = start_jit("service", 64 * MIB);

	for (uint64_t i = 0; i < 20000; i++) {
		world->time += MICROSECOND;
		world_map(world, PID, PID, 2 * CODE_AT + i * KIB, 2 * CODE_AT + (i + 1) * KIB,
			  "/gone");
		world_sample_at(world, PID, CODE_AT);
		if (i == 10000)
			map_built_file(world, "jvm.so", "void *gHotSpotVMStructs;", "-shared");
	}
	world->time += SECOND;
	assert_matches(advice_after_a_sample(world), "--jvm-attach");
	world_map(world, PID, PID, 0x1000, 0x2000, "/gone");
	world->time += SECOND;
	assert_matches(advice_after_a_sample(world), "--jvm-attach");
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_functions_that_are_compiled_again_and_again_stay_bounded),
		TEST(test_the_names_of_sampled_functions_count_towards_the_history),
		TEST(test_a_late_name_survives_the_pruning_of_its_function),
		TEST(test_no_old_name_is_given_while_the_map_cannot_be_polled),
		TEST(test_a_poll_that_began_before_a_sample_is_not_enough_for_it),
		TEST(test_a_map_is_followed_beyond_the_size_that_is_read_at_once),
		TEST(test_no_old_name_is_given_once_a_map_is_refused),
		TEST(test_a_runtime_is_not_known_by_its_name),
		TEST(test_a_runtime_is_known_by_a_symbol_that_it_defines),
		TEST(test_a_runtime_that_is_loaded_later_is_found_and_outranks_python),
		TEST(test_so_is_one_in_a_process_that_maps_files_without_end),
	};

	return RUN_TESTS(tests);
}
