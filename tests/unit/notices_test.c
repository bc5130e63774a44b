/* Notices, as their causes come and go. */
#include "tests/support/world.h"

static const char *joined(const string_vec *texts)
{
	struct buffer text = { 0 };

	vec_foreach(each, texts)
		buffer_printf(&text, "%s;", *each);
	return keep(buffer_take(&text));
}

static const char *listed(struct notices *notices, uint64_t since)
{
	CLEANUP(string_vec_free) string_vec texts = { 0 };

	notices_list(notices, since, false, &texts);
	return joined(&texts);
}

static void test_a_topic_has_one_notice_which_ends_and_may_return(void **state)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	notices_set(&notices, "disk", "%d%% full", 90);
	notices_set(&notices, "other", "stays");
	notices_set(&notices, "disk", "%d%% full", 99);
	assert_string_equal(listed(&notices, 0), "99% full;stays;");
	notices_end(&notices, "disk", 10);
	notices_end(&notices, "disk", 50);
	notices_end(&notices, "never set", 10);
	assert_string_equal(listed(&notices, 9), "99% full;stays;");
	assert_string_equal(listed(&notices, 10), "stays;");
	notices_set(&notices, "disk", "full again");
	assert_string_equal(listed(&notices, YEAR), "full again;stays;");
}

static void test_those_that_have_ended_make_room_first(void **state)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	notices_set(&notices, "disk", "disk full");
	for (uint64_t i = 1; i <= UINT64_C(10) * MAX_NOTICES; i++) {
		const char *topic = format("%d", (int)i);

		notices_set(&notices, topic, "%s", topic);
		notices_end(&notices, topic, i);
	}
	assert_int_equal(notices.list.count, MAX_NOTICES);
	assert_string_equal(listed(&notices, UINT64_C(10) * MAX_NOTICES - 2),
			    "disk full;999;1000;");
}

static void test_a_late_one_is_never_dropped(void **state)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	for (int i = 0; i < 2 * MAX_NOTICES; i++)
		notices_set(&notices, format("%d", i), "%d", i);
	notices_set(&notices, "disk", "disk full");
	assert_matches(listed(&notices, 0), "^101;.*;199;disk full;$");
}

static const char *shown_from(struct world *world, uint64_t from)
{
	auto_result struct result *result =
		world_query(world, (struct query){ .window.from = from });

	return joined(&result->notices);
}

static void test_a_result_has_those_that_affected_its_window(void **state)
{
	struct world *world = world_create(usual_history());

	world->model.start_time = HOUR;
	notices_set(&world->model.notices, "passing", "passing");
	notices_set(&world->model.notices, "lasting", "lasting");
	notices_end(&world->model.notices, "passing", HOUR + 3 * SECOND);
	world_advance(world, HOUR + 10 * SECOND);
	assert_string_equal(shown_from(world, 2 * SECOND), "passing;lasting;");
	assert_string_equal(shown_from(world, 4 * SECOND), "lasting;");
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_topic_has_one_notice_which_ends_and_may_return),
		TEST(test_those_that_have_ended_make_room_first),
		TEST(test_a_late_one_is_never_dropped),
		TEST(test_a_result_has_those_that_affected_its_window),
	};

	return RUN_TESTS(tests);
}
