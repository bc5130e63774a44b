/* Queries against a plain list of the samples. */
#include "tests/support/world.h"

#include "api/task_names.h"
#include "report/report.h"

enum {
	SAMPLES = 3000,
	USED_FUNCTIONS = 12,
	RUN_SECONDS = 30,
};

static struct made_sample samples[SAMPLES];

static uint64_t time_of(size_t index)
{
	return index * RUN_SECONDS * SECOND / SAMPLES;
}

static const char *comm_of(pid_t tid)
{
	return tid % 2 ? "odd" : "even";
}

static struct world *begin_run(void)
{
	struct world *world = world_create(usual_history());

	for (pid_t tid = 10; tid < 16; tid++)
		world_name(world, tid < 13 ? 10 : 13, tid, comm_of(tid), false);
	return world;
}

static void run_for_a_second(struct world *world, size_t second)
{
	for (size_t i = second * SAMPLES / RUN_SECONDS; i < (second + 1) * SAMPLES / RUN_SECONDS;
	     i++) {
		pid_t tid = 10 + (pid_t)draw(6);

		samples[i] = (struct made_sample){ tid < 13 ? 10 : 13, tid,
						   (uint32_t)draw(3),  (uint8_t)draw(2),
						   1 + draw(1000),     1 + draw(6) };
		for (size_t depth = 0; depth < samples[i].depth; depth++)
			samples[i].functions[depth] = (unsigned)draw(USED_FUNCTIONS);
		world->time = time_of(i);
		world_sample(world, &samples[i]);
	}
	world_advance(world, (second + 1) * SECOND);
}

static struct world *make_run(void)
{
	struct world *world = begin_run();

	for (size_t second = 0; second < RUN_SECONDS; second++)
		run_for_a_second(world, second);
	return world;
}

static const char *dso_of(unsigned function)
{
	return function < MODULE_FROM ? "[kernel.kallsyms]" : "[module]";
}

static bool is_named(unsigned function, const char *symbol)
{
	return strtoul(symbol + 1, NULL, 10) == function;
}

/* Whether the filter has no term for the key, or one with this value. */
static bool term_allows(const struct filter *filter, enum sort_key key, const char *text,
			uint64_t number)
{
	for (const struct filter_term *term = filter->terms;
	     term < filter->terms + filter->term_count; term++)
		if (term->key == key)
			return text ? text_equal(term->value.text, text)
				    : term->value.number == number;
	return true;
}

static bool task_passes(const struct query *query, size_t index)
{
	const struct made_sample *sample = &samples[index];

	return sample->event == query->event && time_of(index) >= query->window.from &&
	       time_of(index) < query->window.to &&
	       term_allows(&query->filter, KEY_COMM, comm_of(sample->tid), 0) &&
	       term_allows(&query->filter, KEY_CPU, NULL, sample->cpu);
}

static bool frame_passes(const struct filter *filter, unsigned function)
{
	return term_allows(filter, KEY_DSO, dso_of(function), 0) &&
	       (!filter->text || function == 1 || function >= 10);
}

static bool belongs_to(const struct row *row, const struct made_sample *sample, unsigned function)
{
	const bool agrees[KEY_COUNT] = {
		[KEY_COMM] = text_equal(row->facts.comm, comm_of(sample->tid)),
		[KEY_TID] = row->facts.tid == sample->tid,
		[KEY_TGID] = row->facts.pid == sample->pid,
		[KEY_DSO] = text_equal(row->facts.dso, dso_of(function)),
		[KEY_SYMBOL] = is_named(function, row->facts.symbol),
		[KEY_CPU] = row->facts.cpu == sample->cpu,
	};

	for (size_t i = 0; i < row->keys.count; i++)
		if (!agrees[row->keys.keys[i]])
			return false;
	return true;
}

static void check_row(const struct query *query, const struct row *row)
{
	uint64_t self = 0, count = 0, total = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		const struct made_sample *sample = &samples[i];
		size_t frames = sort_keys_tell_code(&query->keys) ? sample->depth : 1, at = 0;

		if (!task_passes(query, i))
			continue;
		while (at < frames && !(frame_passes(&query->filter, sample->functions[at]) &&
					belongs_to(row, sample, sample->functions[at])))
			at++;
		count += !at;
		self += at ? 0 : sample->period;
		total += at < frames ? sample->period : 0;
	}
	assert_int_equal(row->self.samples, count);
	assert_int_equal(row->self.weight, self);
	assert_int_equal(row->total.weight, total);
}

static struct query random_query(void)
{
	uint64_t from = draw(RUN_SECONDS - 1);
	struct query query = {
		.shape = draw(2) ? SHAPE_LIST : SHAPE_HIERARCHY,
		.window = { from * SECOND, (from + 1 + draw(RUN_SECONDS - from)) * SECOND },
		.event = (unsigned)draw(2),
		.filter = { .text = draw(3) ? NULL : "f1", .text_in_code = true },
		.totals = true,
		.timeline = true,
	};

	if (!draw(3))
		filter_require(&query.filter, KEY_COMM, (struct key_value){ "odd" });
	if (!draw(3))
		filter_require(&query.filter, KEY_CPU, (struct key_value){ .number = draw(3) });
	if (!draw(3))
		filter_require(&query.filter, KEY_DSO, (struct key_value){ "[module]" });
	for (uint64_t keys = 1 + draw(3); keys; keys--)
		sort_keys_add(&query.keys, (enum sort_key)draw(KEY_CPU + 1));
	return query;
}

static void test_lists_and_hierarchies_agree_with_a_plain_list(void **state)
{
	struct world *world = make_run();

	for (int round = 0; round < 150; round++) {
		struct query query = random_query();
		auto_result struct result *result = world_query(world, query);
		uint64_t expected = 0, in_rows = 0, in_timeline = 0, previous = UINT64_MAX;

		for (size_t i = 0; i < SAMPLES; i++)
			expected += task_passes(&query, i) && frame_passes(&query.filter,
									   samples[i].functions[0])
					    ? samples[i].period
					    : 0;
		vec_foreach(row, &result->rows) {
			check_row(&query, row);
			if (row->depth)
				continue;
			assert_true(row->self.weight <= previous);
			in_rows += previous = row->self.weight;
		}
		vec_foreach(point, &result->timeline)
			in_timeline += point->span.from >= query.window.from &&
						       point->span.to <= query.window.to
					       ? point->amount.weight
					       : 0;
		assert_int_equal(in_rows, expected);
		assert_int_equal(in_timeline, expected);
		assert_int_equal(result->window.shown.weight, expected);
	}
	world_destroy(world);
}

static uint64_t weight_of_path(const struct query *query, const char *const *path, size_t length)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		const struct made_sample *sample = &samples[i];
		bool has_match = false;
		size_t same = 0;

		for (size_t at = 0; at < sample->depth; at++)
			has_match |= frame_passes(&query->filter, sample->functions[at]);
		while (same < length && same < sample->depth &&
		       is_named(sample->functions[query->shape == SHAPE_BOTTOM_UP
							  ? same
							  : sample->depth - 1 - same],
				path[same]))
			same++;
		weight += same == length && has_match && task_passes(query, i) ? sample->period : 0;
	}
	return weight;
}

static void change_one_thing(struct query *query)
{
	struct query other = random_query();
	uint64_t thing = draw(8);

	query->keys = thing == 0 ? other.keys : query->keys;
	query->filter = thing == 1 ? other.filter : query->filter;
	query->event = thing == 2 ? other.event : query->event;
}

static void test_a_moving_window_is_right_though_it_reuses_earlier_work(void **state)
{
	struct world *world = begin_run();
	struct query query = random_query();

	query.quick = true;
	for (size_t step = 0; step < (size_t)4 * RUN_SECONDS; step++) {
		uint64_t expected = 0, in_rows = 0;

		if (step % 4 == 0)
			run_for_a_second(world, step / 4);
		change_one_thing(&query);
		query.window =
			(struct span){ subtract_or_zero(world->time, 5 * SECOND), world->time };
		auto_result struct result *result = world_query(world, query);

		for (size_t i = 0; i < SAMPLES; i++)
			expected += task_passes(&query, i) &&
				    frame_passes(&query.filter, samples[i].functions[0]);
		vec_foreach(row, &result->rows) {
			check_row(&query, row);
			in_rows += row->depth ? 0 : row->self.samples;
		}
		assert_int_equal(in_rows, expected);
		assert_int_equal(result->window.shown.samples, expected);
	}
	world_destroy(world);
}

static void test_trees_agree_with_a_plain_list(void **state)
{
	struct world *world = make_run();

	for (int round = 0; round < 10; round++) {
		struct query query = random_query();
		const char *path[8] = { 0 };
		uint64_t in_roots = 0;

		query.shape = round % 2 ? SHAPE_TOP_DOWN : SHAPE_BOTTOM_UP;
		auto_result struct result *result = world_query(world, query);

		vec_foreach(row, &result->rows) {
			path[row->depth] = row->facts.symbol;
			assert_int_equal(row->total.weight,
					 weight_of_path(&query, path, row->depth + 1));
			in_roots += row->depth ? 0 : row->total.weight;
		}
		assert_int_equal(in_roots, weight_of_path(&query, path, 0));
	}
	world_destroy(world);
}

/* f1 is called by f2, which is recursive, and by f3. */
static struct world *make_small_run(void)
{
	static const struct made_sample stacks[] = {
		{ 10, 10, 0, 0, 600 * MILLISECOND, 4, { 1, 2, 2, 4 } },
		{ 10, 10, 0, 0, 300 * MILLISECOND, 3, { 1, 3, 4 } },
		{ 10, 10, 0, 0, 100 * MILLISECOND, 2, { 3, 4 } },
		{ 0, 0, 1, 0, 1000 * MILLISECOND, 1, { IDLE_FUNCTION } },
	};
	struct world *world = world_create(usual_history());

	world_name(world, 10, 10, "a;b", false);
	for (size_t i = 0; i < COUNT_OF(stacks); i++)
		world_sample(world, &stacks[i]);
	world_advance(world, SECOND);
	return world;
}

static const char *written(struct world *world, enum format format, struct query query)
{
	struct buffer out = { 0 };

	sort_keys_add(&query.keys, KEY_SYMBOL);
	report_fit_query(format, &query);
	auto_result struct result *result = world_query(world, query);

	report_write(&(struct report){ format, &(struct scope){ 0 },
				       &(struct engine_status){ .now = 0 }, &query, result },
		     &out);
	return keep(buffer_take(&out));
}

static void test_neighbours_count_a_recursive_call_once(void **state)
{
	struct world *world = make_small_run();
	struct query query = { SHAPE_NEIGHBOURS, .focus_dso = "[kernel.kallsyms]",
			       .focus_symbol = "f2" };

	assert_matches(
		written(world, FORMAT_TEXT, query),
		"60.00% .* f2  .caller.\n.*60.00% .* f4  .caller.\n.*60.00% .* f2  .function.\n"
		" +60.00% +60.00% .* f1  .callee.\n.*60.00% .* f2  .callee.\n$");
	world_destroy(world);
}

static const char *table_of(struct query query, struct columns columns)
{
	struct world *world = world_create(usual_history());
	struct buffer text = { 0 };

	world_sample(world,
		     &(struct made_sample){ 10, 10, .period = 1000, .depth = 3, { 1, 2, 3 } });
	world_sample(world,
		     &(struct made_sample){ 10, 10, .period = 1000, .depth = 3, { 4, 2, 3 } });
	world_sample(world, &(struct made_sample){ 10, 10, .period = 500, .depth = 2, { 5, 3 } });
	world_advance(world, SECOND);
	query.keys = sort_keys_default(false);
	auto_result struct result *result = world_query(world, query);

	report_write(&(struct report){ FORMAT_TEXT, &(struct scope){ 0 },
				       &(struct engine_status){ .now = 0 }, &query, result,
				       columns },
		     &text);
	world_destroy(world);
	return strstr(keep(buffer_take(&text)), "#\n") + 2;
}

static void test_columns_and_callees_as_perfs_users_choose_them(void **state)
{
	struct columns columns = { { { FIGURE_PERIOD, FIGURE_SELF }, 2 }, .widths = { 6, 7, 9 } };
	regex_t f2;

	assert_int_equal(regcomp(&f2, "^f2$", REG_EXTENDED | REG_NOSUB), 0);
	assert_string_equal(table_of((struct query){ .last_frames = &f2 }, columns),
			    "#Period    Self  Shared ob  Symbol\n"
			    "   2000  80.00%  [kernel.k  [k] f2\n"
			    "    500  20.00%  [kernel.k  [k] f5\n\n");
	assert_lacks(table_of((struct query){ .last_frames = &f2, .least_samples = 2 }, columns),
		     "f5");
	regfree(&f2);
}

static void test_each_format(void **state)
{
	struct world *world = make_small_run();

	assert_string_equal(
		written(world, FORMAT_FOLDED, (struct query){ 0 }),
		"a:b;f4_[k];f2_[k];f2_[k];f1_[k] 1\na:b;f4_[k];f3_[k] 1\na:b;f4_[k];f3_[k];f1_[k] 1\n");
	assert_matches(
		written(world, FORMAT_JSON, (struct query){ .totals = true }),
		"\"seconds\": 1.000, \"samples\": 3, .*\"idle\": 1, .*\\{\"samples\": 1, \"self\": 10.00, \"total\": 40.00, \"cores\": 0.100, .*\"symbol\": \"f3\", \"kernel\": true\\}");
	assert_matches(written(world, FORMAT_JSON, (struct query){ .filter.show_idle = true }),
		       "\"self\": 50.00, [^}]*do_idle");
	assert_non_null(
		strstr(written(world, FORMAT_TEXT, (struct query){ .chains = CHAINS_OF_CALLERS }),
		       "   90.00%     0.90  [k] f1\n"
		       "            |\n"
		       "            |--60.00%--f2\n"
		       "            |          f2\n"
		       "            |          f4\n"
		       "            |\n"
		       "             --30.00%--f3\n"
		       "                       f4\n"
		       "\n"
		       "   10.00%     0.10  [k] f3\n"
		       "            |\n"
		       "            ---f4\n"));
	world_destroy(world);
}

static void test_a_comparison_has_new_and_vanished_rows_and_knows_noise(void **state)
{
	static const unsigned counts[2][4] = { { 500, 300, 0, 100 }, { 510, 0, 400, 200 } };
	struct world *world = world_create(usual_history());

	for (size_t part = 0; part < 2; part++) {
		for (unsigned function = 0; function < 4; function++)
			for (unsigned i = 0; i < counts[part][function];
			     i++) /* by a process that has been restarted */
				world_sample(world, &(struct made_sample){ 10 + (pid_t)part,
									   10 + (pid_t)part,
									   0,
									   0,
									   MILLISECOND,
									   1,
									   { function } });
		world_advance(world, (part + 1) * SECOND);
	}
	const char *text = written(
		world, FORMAT_TEXT,
		(struct query){ .window = { SECOND, 2 * SECOND }, .baseline = { 0, SECOND } });

	assert_matches(
		text,
		" \\+0.40 +0.00 .* f2\n +-0.30 +0.30 .* f1\n +\\+0.10 +0.10 .* f3\n +~\\+0.01 +0.50 .* f0\n");
	world_destroy(world);
}

static void test_cgroups_go_by_their_container_or_unit(void **state)
{
	static const char *const cases[][2] = {
		{ "/system.slice/docker-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.scope/init",
		  "0123456789ab" },
		{ "/user.slice/user@1000.service/app.slice/web.service/payload", "web.service" },
		{ "/batch/job7", "/batch/job7" },
		{ "", "[unknown]" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(cgroup_name(cases[i][0]).text, cases[i][1]);
}

/* This holds for any key, so it covers those that are added later too. */
static void test_a_filter_on_a_rows_value_selects_exactly_that_row(void **state)
{
	struct world *world = make_run();

	for (enum sort_key key = 0; key < KEY_COUNT; key++) {
		struct query query = { .keys = { { key }, 1 } };
		auto_result struct result *all = world_query(world, query);

		assert_int_not_equal(all->rows.count, 0);
		if (key_descriptor(key)->flags & KEY_FILTERS_ONLY_WAITS)
			continue;
		vec_foreach(row, &all->rows) {
			filter_require(&query.filter, key, key_descriptor(key)->value(&row->facts));
			auto_result struct result *one = world_query(world, query);

			assert_int_equal(one->rows.count, 1);
			assert_int_equal(one->rows.items->id, row->id);
			assert_int_equal(one->window.shown.weight, row->self.weight);
		}
	}
	world_destroy(world);
}

static void test_every_key_has_its_own_names_and_is_offered(void **state)
{
	struct error error;

	assert_false(sort_keys_parse("qqqqqqqqqq", &(struct sort_keys){ 0 }, &error));
	for (enum sort_key key = 0; key < KEY_COUNT; key++) {
		const struct key_descriptor *descriptor = key_descriptor(key);

		assert_int_equal(sort_key_named(descriptor->name, &(struct nearest){ "" }), key);
		assert_int_equal(sort_key_named(descriptor->alias, &(struct nearest){ "" }), key);
		assert_matches(error.message,
			       format("choose from.* %s(,| and|$)", descriptor->name));
	}
}

static void test_json_gives_a_member_once_and_in_a_fixed_order(void **state)
{
	struct world *world = make_small_run();

	assert_matches(
		written(world, FORMAT_JSON,
			(struct query){ .keys = { { KEY_DSO, KEY_CPU, KEY_TGID, KEY_TID }, 4 } }),
		"\"longest\": null, \"comm\": \"a;b\", \"pid\": 10, \"tid\": 10, \"tgid\": 10, \"cpu\": 0, \"dso\": [^,]*, \"symbol\": \"f1\", \"kernel\": true}");
	world_destroy(world);
}

static void test_a_copy_of_a_query_outlives_what_the_original_points_to(void **state)
{
	char name[] = "name";
	struct u64map unfolded = { 0 };
	struct query query = { .filter.text = name, .focus_symbol = name, .unfolded = &unfolded };

	filter_require(&query.filter, KEY_SYMBOL, (struct key_value){ name, name });
	u64map_set(&unfolded, 7, 1);
	struct query *copy = query_copy(&query);

	*name = '\0';
	u64map_deinit(&unfolded);
	assert_string_equal(copy->filter.text, "name");
	assert_string_equal(copy->focus_symbol, "name");
	assert_true(
		key_value_equal(copy->filter.terms[0].value, (struct key_value){ "name", "name" }));
	assert_true(u64map_get(copy->unfolded, 7));
	query_destroy(copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_lists_and_hierarchies_agree_with_a_plain_list),
		TEST(test_a_moving_window_is_right_though_it_reuses_earlier_work),
		TEST(test_trees_agree_with_a_plain_list),
		TEST(test_neighbours_count_a_recursive_call_once),
		TEST(test_columns_and_callees_as_perfs_users_choose_them),
		TEST(test_each_format),
		TEST(test_a_filter_on_a_rows_value_selects_exactly_that_row),
		TEST(test_every_key_has_its_own_names_and_is_offered),
		TEST(test_json_gives_a_member_once_and_in_a_fixed_order),
		TEST(test_a_copy_of_a_query_outlives_what_the_original_points_to),
		TEST(test_a_comparison_has_new_and_vanished_rows_and_knows_noise),
		TEST(test_cgroups_go_by_their_container_or_unit),
	};

	return RUN_TESTS(tests);
}
