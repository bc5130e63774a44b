/* The tables of generated functions, while a JIT goes on compiling and reusing its addresses. */
#include "tests/support/support.h"

#include "runtime/jit/sampled_code.h"

#include <inttypes.h>

#define CODE_AT UINT64_C(0x10000000)

struct tables {
	struct jit_code code;
	struct sampled_code sampled;
};

static void tables_deinit(struct tables *tables)
{
	jit_code_deinit(&tables->code);
	sampled_code_deinit(&tables->sampled);
}

static void prune(struct tables *tables, uint64_t time, uint64_t polled_at)
{
	sampled_code_name_late(&tables->sampled, &tables->code, polled_at);
	jit_code_prune(&tables->code, time);
}

static void announce(struct tables *tables, uint64_t start, uint64_t size, const char *name,
		     uint64_t time)
{
	jit_code_add(&tables->code, start, size, name, time, time);
	if (jit_code_should_prune(&tables->code))
		prune(tables, time, time);
}

static uint64_t sample(struct tables *tables, uint64_t address, uint64_t time)
{
	return sampled_code_offset(&tables->sampled, &tables->code, address, time, true);
}

/* "" for none. */
static const char *name_of(const struct tables *tables, uint64_t offset)
{
	struct sampled_function function;
	uint64_t address;

	return sampled_code_find(&tables->sampled, &tables->code, offset, FOREVER, &function,
				 &address)
		       ? function.name
		       : "";
}

static void test_a_function_that_returns_replaces_one_in_its_middle(void **state)
{
	CLEANUP(tables_deinit) struct tables tables = { 0 };

	announce(&tables, CODE_AT, 0x8000, "outer", 10);
	announce(&tables, CODE_AT + 0x4000, 0x10, "inner", 20);
	announce(&tables, CODE_AT, 0x8000, "outer", 30);
	assert_string_equal(name_of(&tables, sample(&tables, CODE_AT + 0x4000, 25)), "inner");
	assert_string_equal(name_of(&tables, sample(&tables, CODE_AT + 0x4000, 35)), "outer");
	/* Without anything in between, a repetition takes no room. */
	announce(&tables, CODE_AT, 0x8000, "outer", 40);
	assert_int_equal(tables.code.additions, 3);
}

static void test_a_late_name_is_given_only_if_the_address_had_no_other(void **state)
{
	CLEANUP(tables_deinit) struct tables tables = { 0 };
	uint64_t before_both =
		sampled_code_offset(&tables.sampled, &tables.code, CODE_AT, 15, false);
	uint64_t after_both =
		sampled_code_offset(&tables.sampled, &tables.code, CODE_AT + 8, 25, false);

	announce(&tables, CODE_AT, 0x10, "first", 10);
	announce(&tables, CODE_AT, 0x10, "second", 20);
	for (int pruned = 0; pruned <= 1; pruned++) {
		assert_string_equal(name_of(&tables, before_both), "first");
		assert_string_not_equal(name_of(&tables, after_both), "first");
		prune(&tables, 30, 30);
	}
}

static void test_a_late_name_is_not_fixed_before_all_that_preceded_the_sample_is_read(void **state)
{
	CLEANUP(tables_deinit) struct tables tables = { 0 };
	uint64_t offset = sampled_code_offset(&tables.sampled, &tables.code, CODE_AT, 25, false);

	announce(&tables, CODE_AT, 0x10, "first", 10);
	prune(&tables, 15, 15);
	announce(&tables, CODE_AT, 0x10, "second", 20);
	assert_string_not_equal(name_of(&tables, offset), "first");
}

static void test_a_full_table_forgets_the_oldest_and_takes_new_names(void **state)
{
	const uint64_t size = 512, total = MAX_JIT_ENTRIES + 1000;
	const uint64_t hot = CODE_AT, cold = CODE_AT + size, last = CODE_AT + (total - 1) * size;
	CLEANUP(tables_deinit) struct tables tables = { 0 };

	announce(&tables, hot, size, "hot", 1);
	uint64_t early = sample(&tables, hot, 1);

	for (uint64_t address = cold; address <= last; address += size) {
		announce(&tables, address, size, "filler", 2);
		assert_true(tables.code.entries.count <= MAX_JIT_ENTRIES);
	}
	assert_true(tables.code.has_forgotten);
	assert_int_equal(sample(&tables, hot, 3), early);
	uint64_t of_forgotten = sample(&tables, cold, 3);

	for (size_t i = 0; i < 3; i++) {
		uint64_t address = (const uint64_t[]){ hot, cold, last }[i];

		announce(&tables, address, size, "new", 4);
		assert_string_equal(name_of(&tables, sample(&tables, address, 5)), "new");
	}
	assert_string_equal(name_of(&tables, early), "hot");
	assert_string_equal(name_of(&tables, of_forgotten), "");
}

static void test_announcements_that_overflow_a_table_leave_no_old_name(void **state)
{
	CLEANUP(tables_deinit) struct tables tables = { 0 };

	announce(&tables, CODE_AT, 0x10, "old", 1);
	uint64_t early = sample(&tables, CODE_AT, 2);

	for (int i = 0; !tables.code.has_overflowed; i++)
		jit_code_add(&tables.code, 2 * CODE_AT, MAX_JIT_FUNCTION, i % 2 ? "a" : "b", 3, 3);
	announce(&tables, CODE_AT, 0x10, "missed", 3);
	assert_string_equal(name_of(&tables, sample(&tables, CODE_AT, 4)), "");
	announce(&tables, CODE_AT, 0x10, "new", 5);
	assert_string_equal(name_of(&tables, sample(&tables, CODE_AT, 6)), "new");
	assert_string_equal(name_of(&tables, early), "old");
}

enum {
	CELLS = 12,
	CELL_SIZE = 3000, /* so that functions straddle the table's blocks */
	POLL_EVERY = 10,
};

struct announcement {
	uint64_t cell, cells, time;
	const char *name;
};

struct taken_sample {
	uint64_t cell, time, offset;
};

/* A JIT, and heattop's view of it. Nothing is ever dropped from `announced`. */
struct trial {
	struct tables tables;
	VEC(struct announcement) announced;
	VEC(struct taken_sample) samples;
	size_t read, taken; /* of those two */
	uint64_t time, polled_at;
	bool has_times; /* as a jitdump file does */
};

static const char *true_name(const struct trial *trial, const struct taken_sample *taken)
{
	const char *name = NULL;

	vec_foreach(each, &trial->announced)
		if (taken->cell - each->cell < each->cells && (each->time <= taken->time || !name))
			name = each->name;
	return name ? name : "";
}

static void run_jit(struct trial *trial)
{
	static const char *const names[] = { "a", "b", "c" };

	for (uint64_t end = trial->time + POLL_EVERY; trial->time < end;) {
		uint64_t cell = draw(CELLS), cells = 1 + draw(4);

		trial->time++;
		if (draw(5))
			vec_push(&trial->samples, { cell, trial->time });
		else
			vec_push(&trial->announced,
				 { cell, cells, trial->time, names[draw(COUNT_OF(names))] });
	}
}

static void poll_announcements(struct trial *trial)
{
	for (; trial->read < trial->announced.count; trial->read++) {
		const struct announcement *each = &trial->announced.items[trial->read];

		jit_code_add(&trial->tables.code, CODE_AT + each->cell * CELL_SIZE,
			     each->cells * CELL_SIZE, each->name,
			     trial->has_times ? each->time : trial->polled_at,
			     trial->has_times ? each->time : trial->time);
	}
	trial->polled_at = trial->time;
}

static void take_samples(struct trial *trial, size_t count)
{
	for (; count--; trial->taken++) {
		struct taken_sample *taken = &trial->samples.items[trial->taken];

		taken->offset = sampled_code_offset(&trial->tables.sampled, &trial->tables.code,
						    CODE_AT + taken->cell * CELL_SIZE +
							    draw(2) * (CELL_SIZE - 1),
						    taken->time, taken->time <= trial->polled_at);
	}
}

/* As the history does when it is thinned. */
static void drop_some_samples(struct trial *trial)
{
	CLEANUP(u64map_deinit) struct u64map offsets = { 0 };

	for (size_t i = trial->taken; i-- > 0;) {
		if (draw(3)) {
			u64map_set(&offsets, trial->samples.items[i].offset, 1);
		} else {
			vec_remove(&trial->samples, i, 1);
			trial->taken--;
		}
	}
	sampled_code_keep_only(&trial->tables.sampled, &offsets);
}

/* Returns the share of the samples that have a name. */
static double run_trial(int number)
{
	struct trial trial = { .has_times = number % 2 };
	size_t named = 0;

	for (int round = 0; round < 30; round++) {
		run_jit(&trial);
		if (draw(8) || round == 29)
			poll_announcements(&trial);
		/* Even a time that samples have yet to reach must give no wrong name. */
		if (!draw(4))
			prune(&trial.tables, draw(trial.time), trial.polled_at);
		take_samples(&trial, draw(trial.samples.count - trial.taken + 1));
		if (!draw(10))
			drop_some_samples(&trial);
	}
	for (size_t i = 0; i < trial.taken; i++) {
		const struct taken_sample *taken = &trial.samples.items[i];
		const char *name = name_of(&trial.tables, taken->offset);

		if (*name && !text_equal(name, true_name(&trial, taken)))
			give_up("trial %d: cell %" PRIu64 " at %" PRIu64 " is '%s', not '%s'",
				number, taken->cell, taken->time, true_name(&trial, taken), name);
		named += *name != '\0';
	}
	tables_deinit(&trial.tables);
	vec_free(&trial.announced);
	vec_free(&trial.samples);
	return (double)named / (double)trial.taken;
}

static void test_a_sample_gets_the_right_name_or_none(void **state)
{
	const int trials = 2000;
	double named = 0;

	for (int number = 0; number < trials; number++)
		named += run_trial(number);
	assert_between(named / trials, 0.7, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_function_that_returns_replaces_one_in_its_middle),
		TEST(test_a_late_name_is_given_only_if_the_address_had_no_other),
		TEST(test_a_late_name_is_not_fixed_before_all_that_preceded_the_sample_is_read),
		TEST(test_a_full_table_forgets_the_oldest_and_takes_new_names),
		TEST(test_announcements_that_overflow_a_table_leave_no_old_name),
		TEST(test_a_sample_gets_the_right_name_or_none),
	};

	return RUN_TESTS(tests);
}
