/* A file that is rewritten in place after it was opened, but before its names were read. */
#include "tests/support/world.h"

#include <sys/stat.h>

#define CODE UINT64_C(0x100000)

enum {
	PID = 10
};

/* One sample in half(). The world runs no job for its name until it is asked. */
static struct world *sample_shares(void)
{
	struct world *world = world_create(usual_history());
	struct stat file;

	build("shares", "shares", "-pie -fPIE");
	build("shares", "impostor", "-pie -fPIE -DIMPOSTOR");
	shell("touch -d 2000-01-01 shares"); /* before the made-up time of the map */
	assert_int_equal(stat("shares", &file), 0);
	world_take(world,
		   (struct record){ RECORD_MAP, .pid = PID, .tid = PID,
				    .map = { CODE,
					     2 * CODE,
					     0,
					     format("%s/shares", scratch_path()),
					     { .device = file.st_dev, .inode = file.st_ino } } });
	world_sample_at(world, PID, CODE + strtoull(shell("nm shares | grep ' half$'"), NULL, 16));
	return world;
}

static void test_it_has_names_if_it_is_left_alone(void **state)
{
	struct world *world = sample_shares();
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	assert_string_equal(result->rows.items->facts.symbol, "half");
	world_destroy(world);
}

static void test_it_does_not_get_the_names_of_the_new_file(void **state)
{
	struct world *world = sample_shares();

	shell("cat impostor >shares");
	auto_result struct result *result = world_query(world, (struct query){ 0 });

	assert_lacks(result->rows.items->facts.symbol, "impostor");
	assert_int_equal(result->notices.count, 1);
	assert_matches(result->notices.items[0], "shares was replaced or removed");
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_it_has_names_if_it_is_left_alone),
		TEST(test_it_does_not_get_the_names_of_the_new_file),
	};

	return RUN_TESTS(tests);
}
