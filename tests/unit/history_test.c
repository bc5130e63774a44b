/* Slices and thinning, on a made-up clock. */
#include "tests/support/world.h"

#include "arch/arch.h"
#include "profile/budget.h"
#include "ui/time_window.h"

#include <malloc.h>
#include <sys/stat.h>

enum {
	HOURS = 24,
	THREADS = 4,
	HOT_FUNCTIONS = 6,
	BUDGET = 2 * MIB,
};

struct truth {
	uint64_t samples, weight;
	uint64_t by_thread[THREADS], by_caller[HOT_FUNCTIONS];
};

static void live_one_second(struct world *world, struct truth *truth, uint64_t second)
{
	uint64_t load = second % 3600 < 20 ? 300 : second / 7200 % 2 ? 12 : 3;

	for (uint64_t i = 0; i < load; i++) {
		size_t thread = draw(2) ? 0 : draw(THREADS),
		       caller = draw(1 + (second / 3600 + thread) % HOT_FUNCTIONS);
		struct made_sample sample = { 10, 10 + (pid_t)thread, (uint32_t)draw(4),
					      0,  500 + draw(1000),   5 };

		for (size_t depth = 0; depth < 4; depth++)
			sample.functions[depth] =
				HOT_FUNCTIONS + (unsigned)draw(FUNCTIONS - HOT_FUNCTIONS);
		sample.functions[4] = (unsigned)caller;
		world_sample(world, &sample);
		truth->samples++;
		truth->weight += sample.period;
		truth->by_thread[thread] += sample.period;
		truth->by_caller[caller] += sample.period;
	}
}

static void check_shares(struct world *world, struct span span, const struct truth *truth)
{
	auto_result struct result *callers =
		world_query(world, (struct query){ .window = span, .totals = true });
	auto_result struct result *threads =
		world_query(world, (struct query){ .window = span, .keys = { { KEY_TID }, 1 } });

	assert_int_equal(callers->window.all.samples, truth->samples);
	assert_int_equal(callers->window.all.weight, truth->weight);
	assert_true(callers->window.thinned);
	/* The notice states this error. */
	assert_between(summary_standard_error(&callers->window), 0.1, 3);
	double error = 4 * summary_standard_error(&callers->window);
	for (unsigned caller = 0; caller < HOT_FUNCTIONS; caller++) {
		const struct row *row = find_row(callers, format("f%u", caller), 0);
		double expected = percent((double)truth->by_caller[caller], (double)truth->weight);

		assert_between(row ? result_percent(callers, &row->total) : 0, expected - error,
			       expected + error);
	}
	vec_foreach(row, &threads->rows) {
		double expected = percent((double)truth->by_thread[row->facts.tid - 10],
					  (double)truth->weight);

		assert_between(result_percent(threads, &row->self), expected - error,
			       expected + error);
	}
}

static size_t unused_heap(void)
{
#ifdef __GLIBC__
	return mallinfo2().fordblks;
#else
	return 0;
#endif
}

/* It comes first, before other tests leave holes of their own. */
static void test_thinning_leaves_few_holes_in_the_heap(void **state)
{
	skip_unless(unused_heap(), "it needs glibc's own allocator");
	struct profile_settings history = usual_history();
	pid_t pid = 10;

	tune_allocator();
	history.budget = 4 * MIB;
	struct world *world = world_create(history);

	for (uint64_t now = SECOND; now <= 40 * MINUTE; now += SECOND) {
		for (int i = 0; i < 80; i++, pid++) {
			world_sample(world, &(struct made_sample){ pid, pid, 0, 0, 1000, 1 });
			world_exit(world, pid, pid);
		}
		world_advance(world, now);
	}
	assert_between(unused_heap(), 0, 2 * MIB);
	world_destroy(world);
}

static void test_a_day_stays_within_the_budget_and_keeps_its_totals_and_shares(void **state)
{
	struct world *world =
		world_create((struct profile_settings){ BUDGET, SECOND, 12 * SECOND });
	const struct profile *profile = &world->model.profile;
	struct truth quarters[4] = { 0 };

	for (uint64_t second = 0; second < (uint64_t)HOURS * 3600; second++) {
		live_one_second(world, &quarters[second / 3600 * 4 / HOURS], second);
		world_advance(world, (second + 1) * SECOND);
		assert_true(profile_bytes(profile) <= BUDGET);
	}
	for (uint64_t i = 0; i < COUNT_OF(quarters); i++)
		check_shares(world,
			     (struct span){ i * HOURS / 4 * HOUR, (i + 1) * HOURS / 4 * HOUR },
			     &quarters[i]);
	vec_foreach(slice, &profile->slices) {
		uint64_t age = profile_now(profile) - slice->span.to;

		assert_true(span_length(slice->span) <= (age < 5 * MINUTE ? SECOND
							 : age < HOUR     ? 10 * SECOND
									  : 10 * MINUTE));
	}
	assert_between(profile->slices.count, 600, 1200);
	world_destroy(world);
}

static void test_thinning_is_unbiased_and_spares_heavy_cells(void **state)
{
	unsigned short random_state[3] = { 1, 2, 3 };
	double mean[40] = { 0 };

	for (int round = 0; round < 4000; round++) {
		cell_vec cells = { 0 };

		for (uint32_t i = 0; i < COUNT_OF(mean); i++)
			vec_push(&cells, { { .leaf = i }, 1, .weight = i == 7 ? 100000 : 10 + i });
		cells_thin(&cells, 10, random_state);
		assert_between(cells.count, 5, 11);
		vec_foreach(cell, &cells)
			mean[cell->key.leaf] += (double)cell->weight / 4000;
		vec_free(&cells);
	}
	for (size_t i = 0; i < COUNT_OF(mean); i++)
		assert_between(mean[i] / (double)(i == 7 ? 100000 : 10 + i), i == 7 ? 0.9999 : 0.7,
			       i == 7 ? 1.0001 : 1.3);
}

static void test_a_quick_query_keeps_totals_and_is_exact_under_a_narrow_filter(void **state)
{
	struct world *world = world_create(usual_history());
	struct truth truth = { 0 };

	for (uint64_t second = 0; second < 200; second++) {
		live_one_second(world, &truth, 3600);
		world_sample(world,
			     &(struct made_sample){ 10, 10, 0, 1, 1, 1 }); /* of another event */
		world_advance(world, (second + 1) * SECOND);
	}
	struct query query = { .totals = true, .quick = true };
	auto_result struct result *quick = world_query(world, query);
	double error = 4 * summary_standard_error(&quick->window),
	       expected = percent((double)truth.by_caller[0], (double)truth.weight);

	assert_true(quick->window.estimated && !quick->window.thinned);
	assert_true(quick->window.all.samples == truth.samples &&
		    quick->window.all.weight == truth.weight);
	assert_int_equal(quick->window.taken[1], 200);
	assert_between(error, 0.5, 3);
	assert_between(result_percent(quick, &find_row(quick, "f0", 0)->total), expected - error,
		       expected + error);
	filter_require(&query.filter, KEY_SYMBOL, (struct key_value){ "f77", "[module]" });
	auto_result struct result *narrow = world_query(world, query);

	query.quick = false;
	auto_result struct result *exact = world_query(world, query);

	assert_int_equal(find_row(narrow, "f77", 0)->self.weight,
			 find_row(exact, "f77", 0)->self.weight);
	world_destroy(world);
}

static void test_what_is_being_looked_at_does_not_age_away(void **state)
{
	struct world *world = world_create(usual_history());
	const struct span held = { 13 * SECOND, 15 * SECOND };

	world->model.profile.held[0] = held;
	for (uint64_t second = 0; second < 7200; second++) {
		world_sample(world, &(struct made_sample){ 10,
							   10,
							   .period = 1,
							   .depth = 1,
							   { second == 13 || second == 14 } });
		world_advance(world, (second + 1) * SECOND);
	}
	auto_result struct result *result = world_query(world, (struct query){ .window = held });

	assert_memory_equal(&result->window.span, &held, sizeof held);
	assert_int_equal(result->rows.count, 1);
	assert_string_equal(result->rows.items[0].facts.symbol, "f1");
	world_destroy(world);
}

static void test_the_dead_are_freed_with_the_last_slice_that_needs_them(void **state)
{
	struct world *world = world_create(usual_history());
	struct model *model = &world->model;

	for (pid_t pid = 100; pid < 2100; pid++) {
		world_name(world, pid, pid, format("job%d", pid), true);
		world_map(world, pid, pid, 0x1000, 0x2000, format("/absent/job%d", pid));
		world_take(world, (struct record){ RECORD_SAMPLE, .pid = pid, .tid = pid,
						   .sample = { 0x1000, 1 } });
		world_exit(world, pid, pid);
		world_advance(world, world->time + SECOND);
		profile_forget(&model->profile, subtract_or_zero(world->time, 20 * SECOND));
	}
	auto_result struct result *result =
		world_query(world, (struct query){ .keys = { { KEY_COMM, KEY_DSO }, 2 } });

	assert_int_equal(result->rows.count, 20);
	vec_foreach(row, &result->rows)
		assert_string_equal(row->facts.comm, row->facts.dso);
	assert_between(model->machine.threads.count, 0, 2);
	assert_between(model->dsos.by_id.count, 20, 100);
	assert_between(model->profile.strings.index.count, 20, 100);
	world_destroy(world);
}

/* Runs a file for a second, with one sample for every `step` bytes of it. */
static void run_file(struct world *world, pid_t pid, const char *path, uint64_t step)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	world_name(world, pid, pid, "job", true);
	world_take(world,
		   (struct record){
			   RECORD_MAP, .pid = pid, .tid = pid, .synthetic = true,
			   .map = { MIB, 1024 * MIB, 0, path, { status.st_dev, status.st_ino } } });
	for (uint64_t offset = 0; offset < (uint64_t)status.st_size; offset += step)
		world_take(world, (struct record){ RECORD_SAMPLE, .pid = pid, .tid = pid,
						   .sample = { MIB + offset, 1 } });
	world_exit(world, pid, pid);
	world_advance(world, world->time + SECOND);
}

static const char *list_functions(struct world *world, uint64_t second)
{
	auto_result struct result *result = world_query(
		world, (struct query){ .window = { second * SECOND, (second + 1) * SECOND },
				       .order = ORDER_BY_NAME });
	struct buffer names = { 0 };

	vec_foreach(row, &result->rows)
		buffer_printf(&names, "%s %d\n", row->facts.symbol, (int)row->self.samples);
	return keep(buffer_take(&names));
}

static void test_files_that_nothing_maps_keep_their_names_in_little_memory(void **state)
{
	enum {
		FILES = 30,
		STEP = 20011
	};
	struct world *world = world_create(usual_history());
	struct model *model = &world->model;
	size_t bytes = 0;

	shell("mkdir {1..%d} && tee {1..%d}/libc.so.6 <%s >/dev/null", FILES, FILES,
	      system_library("libc.so.6"));
	model->start_time = world->time = clock_now();
	model->unmapped_allowance = 1;
	run_file(world, 1, format("%s/1/libc.so.6", scratch_path()), STEP);
	const char *names = list_functions(world, 0);
	size_t whole = dso_bytes(dso_set_find(&model->dsos, model->dsos.last_id));

	assert_matches(names, "\n[a-z_]+ 1\n");
	/* The last is the first again. */
	for (pid_t pid = 2; pid <= FILES + 1; pid++)
		run_file(world, pid,
			 format("%s/%d/libc.so.6", scratch_path(), (pid - 1) % FILES + 1), STEP);
	for (uint64_t second = 0; second <= FILES; second++)
		assert_string_equal(list_functions(world, second), names);
	u64map_foreach(slot, &model->dsos.by_id)
		bytes += dso_bytes(slot->pointer);
	assert_between(bytes, whole, 5 * whole);
	assert_non_null(dso_tables(dso_set_find(&model->dsos, model->dsos.last_id))->cfi);
	world_destroy(world);
}

static void test_names_that_were_thinned_away_make_room_for_samples(void **state)
{
	enum {
		FILES = 40,
		FUNCTIONS_A_FILE = 200
	};
	struct profile_settings history = usual_history();

	history.budget = MIB;
	history.fine_for = 2 * SECOND;
	struct world *world = world_create(history);
	struct model *model = &world->model;

	/* Each file's names take a twentieth of the budget. */
	shell("for n in {1..%d}; do printf '.type f%%0250d, @function; f%%0250d: .skip 64; .size f%%0250d, 64\\n' $n $n $n; done >long.s",
	      FUNCTIONS_A_FILE);
	shell("gcc -shared -nostdlib long.s -o long.so && tee {1..%d}.so <long.so >/dev/null",
	      FILES);
	model->start_time = world->time = clock_now();
	model->unmapped_allowance = 1;
	for (pid_t pid = 1; pid <= FILES; pid++)
		run_file(world, pid, format("%s/%d.so", scratch_path(), pid), 64);
	uint32_t generation = model->profile.generation;
	auto_result struct result *last =
		world_query(world, (struct query){ .window.from = (FILES - 1) * SECOND });

	assert_int_equal(model->profile.generation, generation);
	assert_between(profile_bytes(&model->profile), 512 * KIB, MIB);
	assert_between(last->rows.count, FUNCTIONS_A_FILE / 4.0, FUNCTIONS_A_FILE + 1);
	world_destroy(world);
}

static void test_a_retired_go_program_keeps_its_lines(void **state)
{
	skip_without("go");
	shell("export HOME=${HOME:-$PWD}; go build -ldflags='-s -w' -o 1 $PROGRAMS/spin.go && tee 2 3 4 <1 >/dev/null");
	struct world *world = world_create(usual_history());

	world->model.start_time = world->time = clock_now();
	world->model.unmapped_allowance = 1;
	for (pid_t pid = 1; pid <= 4; pid++)
		run_file(world, pid, format("%s/%d", scratch_path(), pid), 4999);
	auto_result struct result *result = world_query(
		world, (struct query){ .window.to = SECOND, .keys = { { KEY_SRCLINE }, 1 } });

	assert_null(
		dso_tables(dso_set_find(&world->model.dsos, world->model.dsos.last_id - 3))->go);
	assert_between(result->rows.count, 50, 1000);
	world_destroy(world);
}

static void test_a_retired_file_keeps_its_functions_parts_together(void **state)
{
	build("parts", "1", "-freorder-blocks-and-partition");
	shell("tee 2 3 4 <1 >/dev/null");
	struct world *world = world_create(usual_history());

	world->model.start_time = world->time = clock_now();
	world->model.unmapped_allowance = 1;
	for (pid_t pid = 1; pid <= 4; pid++)
		run_file(world, pid, format("%s/%d", scratch_path(), pid), 4);
	assert_true(
		dso_is_retired(dso_set_find(&world->model.dsos, world->model.dsos.last_id - 3)));
	assert_matches(list_functions(world, 0), "parse [0-9]");
	assert_lacks(list_functions(world, 0), "\\.(cold|part)");
	world_destroy(world);
}

static void test_a_file_is_not_retired_while_it_is_annotated(void **state)
{
	skip_unless(arch.disassemble, "it needs a disassembler");
	build("shares", "1", "");
	shell("tee 2 3 4 5 <1 >/dev/null");
	struct world *world = world_create(usual_history());
	struct dso_set *dsos = &world->model.dsos;

	world->model.start_time = world->time = clock_now();
	world->model.unmapped_allowance = 1;
	run_file(world, 1, format("%s/1", scratch_path()), 8);
	uint64_t annotated = dsos->last_id;

	result_destroy(
		world_query(world, (struct query){ .listing = { LISTING_INSTRUCTIONS, "half" } }));
	for (pid_t pid = 2; pid <= 5; pid++)
		run_file(world, pid, format("%s/%d", scratch_path(), pid), 8);
	assert_false(dso_is_retired(dso_set_find(dsos, annotated)));
	assert_true(dso_is_retired(dso_set_find(dsos, annotated + 1)));
	world_destroy(world);
}

static void test_moving_through_time_and_finding_a_spike(void **state)
{
	struct world *world = world_create(usual_history());
	struct time_window window = { .length = 10 * SECOND, .tick = SECOND };
	const struct engine_status status = { .now = 100 * SECOND + 1,
					      .closed_until = 100 * SECOND };

	for (uint64_t second = 0; second < 100; second++) {
		world_sample(world, &(struct made_sample){ 10, 10,
							   .period = second / 2 == 20 ? SECOND
										      : MILLISECOND,
							   .depth = 1 });
		world_advance(world, (second + 1) * SECOND);
	}
	world_advance(world, status.now);
	auto_result struct result *result =
		world_query(world, (struct query){ .window = time_window_span(&window, &status),
						   .timeline = true });

	assert_false(time_window_move(&window, result, false));
	assert_true(time_window_move(&window, result, true));
	assert_true(window.pinned.from == 85 * SECOND && window.pinned.to == 95 * SECOND);
	spike_vec spikes = { 0 };

	time_window_find_spikes(&window, result, 0, &spikes);
	assert_int_equal(spikes.count, 1);
	time_window_choose(&window, result, spikes.items->span);
	vec_free(&spikes);
	assert_true(window.pinned.from == 40 * SECOND && window.pinned.to == 42 * SECOND);
	assert_true(time_window_resize(&window, result, true));
	assert_true(window.pinned.from == 39 * SECOND && window.pinned.to == 44 * SECOND);
	world_destroy(world);
}

static void test_cells_with_one_key_become_one(void **state)
{
	for (uint64_t round = 0; round < 40; round++) {
		CLEANUP(interner_clear) struct interner expected = INTERNER_OF(struct cell);
		uint32_t most = 2U << round % 31;
		cell_vec cells = { 0 };

		for (uint64_t count = 1 + draw(5000); count--;) {
			struct cell cell = {
				{ (uint32_t)draw(most), (uint32_t)draw(3) << round % 30,
				  (uint32_t)draw(most), (uint16_t)(draw(3) << round % 14),
				  (uint8_t)draw(2), .resampled = draw(2) },
				1,
				.weight = 1 + draw(99)
			};

			cell_add(intern_entry(&expected, &cell.key, sizeof cell.key), &cell);
			vec_push(&cells, cell);
		}
		cells_combine(&cells);
		assert_int_equal(cells.count, interner_count(&expected));
		vec_foreach(cell, &cells) {
			assert_memory_equal(cell,
					    intern_entry(&expected, &cell->key, sizeof cell->key),
					    sizeof *cell);
			assert_true(cell == cells.items || cell[-1].key.event < cell->key.event ||
				    cell[-1].key.context <= cell->key.context);
		}
		vec_free(&cells);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_cells_with_one_key_become_one),
		TEST(test_thinning_leaves_few_holes_in_the_heap),
		TEST(test_a_day_stays_within_the_budget_and_keeps_its_totals_and_shares),
		TEST(test_thinning_is_unbiased_and_spares_heavy_cells),
		TEST(test_a_quick_query_keeps_totals_and_is_exact_under_a_narrow_filter),
		TEST(test_what_is_being_looked_at_does_not_age_away),
		TEST(test_the_dead_are_freed_with_the_last_slice_that_needs_them),
		TEST(test_files_that_nothing_maps_keep_their_names_in_little_memory),
		TEST(test_names_that_were_thinned_away_make_room_for_samples),
		TEST(test_a_retired_go_program_keeps_its_lines),
		TEST(test_a_retired_file_keeps_its_functions_parts_together),
		TEST(test_a_file_is_not_retired_while_it_is_annotated),
		TEST(test_moving_through_time_and_finding_a_spike),
	};

	return RUN_TESTS(tests);
}
