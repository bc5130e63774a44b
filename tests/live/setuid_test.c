/* Programs that gain privileges at exec, which makes the kernel take their events away. */
#include "tests/support/reports.h"

#include <sys/statvfs.h>

static bool honours_setuid(void)
{
	struct statvfs status;

	return statvfs(".", &status) == 0 && !(status.f_flag & ST_NOSUID) &&
	       !matches(shell("cat /proc/self/status"), "NoNewPrivs:.1");
}

#define need_setuid()                                                  \
	do {                                                           \
		need_root();                                           \
		skip_unless(honours_setuid(), "setuid has no effect"); \
	} while (0)

/* It becomes a user and a group that own nothing. */
static void build_shares(const char *mode)
{
	build("shares", "shares", "");
	shell("chown 65533:65533 shares && chmod %s shares", mode);
}

static void test_a_setuid_command_is_sampled(void **state)
{
	need_setuid();
	build_shares("4755");
	json_t *json = report("--duration 60 -- ./shares 5000");

	assert_shares(json);
	assert_between(share(json, "comm=shares;dso=shares;"), 80, 100);
	assert_matches(notices_of(json), "ms at the start of shares .* setuid");
}

static void test_a_setgid_program_that_a_command_starts_has_its_stacks(void **state)
{
	need_setuid();
	build_shares("2755");
	assert_between(
		stack_share(folded("--duration 60 -- sh -c 'sleep 0.1; ./shares 5000; true'"),
			    "^shares;_start;.*;main;(half|third|sixth);"),
		70, 100);
}

static void test_many_brief_ones_are_sampled_on_the_cpus(void **state)
{
	need_setuid();
	need_containers();
	make_pid_namespace();
	build_shares("4755");
	json_t *json = report("--duration 60 -- sh -c 'for i in $(seq 100); do ./shares 70; done'");

	assert_between(share(json, "comm=shares;dso=shares;symbol=(half|third|sixth);"), 50, 100);
}

static void test_an_ordinary_user_is_told_why_there_are_no_samples(void **state)
{
	need_setuid();
	need_nobody();
	skip_unless(!nobody_may_sample(SAMPLING_ALL_CPUS), "ordinary users may sample all CPUs");
	build_shares("4755");
	const char *text = shell(AS_NOBODY "./heattop --stdio -- ./shares 10000");

	assert_matches(text, "shares \\([0-9]+\\) is not sampled, because it is setuid.*sudo");
	assert_lacks(text, "hardly ran");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_setuid_command_is_sampled),
		TEST(test_a_setgid_program_that_a_command_starts_has_its_stacks),
		TEST(test_many_brief_ones_are_sampled_on_the_cpus),
		TEST(test_an_ordinary_user_is_told_why_there_are_no_samples),
	};

	return RUN_TESTS(tests);
}
