/* What tells of waits: the tracer's reports, the names of functions, cgroups' files, recordings. */
#include "tests/support/reports.h"
#include "tests/support/streams.h"

#include "query/wait_names.h"
#include "record/clip.h"
#include "sampling/proc/cpu_limits.h"
#include "sampling/waits/reports.h"

#define MS MILLISECOND

static void take_resource(void *context, const struct record *record)
{
	*(const char **)context = format("%s", record->wait.resource);
}

static const char *spelled(struct traced_resource resource)
{
	const char *text = NULL;

	report_to_records(&(struct traced_wait){ .left_at = 1, .resource = resource },
			  (struct record){ 0 }, (struct record_sink){ take_resource, &text });
	return text;
}

#define WITH_TEXT(kind_of, bytes)                                                \
	(struct traced_resource)                                                 \
	{                                                                        \
		.kind = (kind_of), .text_size = sizeof(bytes) - 1, .text = bytes \
	}

static void test_resources_are_spelled_as_people_know_them(void **state)
{
	const struct traced_end loopback = { { [15] = 1 }, 80 },
				mapped = { { [10] = 0xff, 0xff, 10, 0, 0, 7 }, 5432 };

	assert_string_equal(spelled(WITH_TEXT(AWAITED_PATH_PARTS, "wal\0db\0var\0")),
			    "/var/db/wal");
	assert_string_equal(spelled(WITH_TEXT(AWAITED_PATH_PARTS, "")), "/");
	assert_string_equal(spelled(WITH_TEXT(AWAITED_CUT_PATH, "wal\0db\0")), ".../db/wal");
	assert_string_equal(spelled(WITH_TEXT(AWAITED_UNIX, "\0bus")), "unix:@bus");
	assert_string_equal(spelled((struct traced_resource){ 7, .kind = AWAITED_UNIX }),
			    "unix:[7]");
	assert_string_equal(
		spelled((struct traced_resource){ .kind = AWAITED_IPV6, .local = loopback }),
		"[::1]:80");
	assert_string_equal(spelled((struct traced_resource){
				    .kind = AWAITED_IPV6, .local = loopback, .remote = mapped }),
			    "[::1]:80->10.0.0.7:5432");
}

static void test_kernels_of_any_age_and_cpu_give_the_same_reasons(void **state)
{
	static const struct {
		const char *name;
		enum wait_reason reason;
	} cases[] = {
		{ "futex_wait_queue_me", REASON_LOCK },
		{ "futex_do_wait", REASON_LOCK },
		{ "__x64_sys_futex", REASON_LOCK },
		{ "__arm64_sys_futex", REASON_LOCK },
		{ "__se_sys_flock", REASON_LOCK },
		{ "wait_on_page_bit", REASON_DISK },
		{ "folio_wait_bit_common", REASON_DISK },
		{ "pipe_read", REASON_PIPE },
		{ "anon_pipe_read", REASON_PIPE },
		{ "do_poll.constprop.0", REASON_POLL },
		{ "do_mem_abort", REASON_FAULT },
		{ "do_signal_stop", REASON_OTHER },
		{ "vfs_read", REASON_NONE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(traits_of_kernel_name(cases[i].name).reason, cases[i].reason);
}

static void test_a_telling_caller_is_one_that_says_more_than_how_to_wait(void **state)
{
	static const char *const generic[] = {
		"WaitEventSetWait",
		"WaitLatch",
		"ProcSleep",
		"LockAcquireExtended",
		"aeApiPoll",
		"Thread::Mutex#synchronize",
		"std::condition_variable::wait(std::unique_lock<std::mutex>&)",
		"sync.(*Mutex).Lock",
		"java.util.concurrent.locks.LockSupport.park",
	};
	static const char *const telling[] = { "XactLockTableWait", "secure_read", "debugCommand",
					       "block in Shop#pay", "main.(*Store).Flush" };

	for (size_t i = 0; i < COUNT_OF(generic); i++)
		assert_true(traits_of_user_name(generic[i], false).is_generic);
	for (size_t i = 0; i < COUNT_OF(telling); i++)
		assert_false(traits_of_user_name(telling[i], false).is_generic);
	assert_int_equal(traits_of_user_name("XactLockTableWait", false).intent, INTENT_LOCK);
	assert_int_equal(traits_of_user_name("read_block_clock", false).intent, INTENT_UNKNOWN);
}

static const struct host made_up = { "proc", "sys" };

static void assert_quota_of_web(void)
{
	struct cpu_hierarchy hierarchy = cpu_hierarchy_find(&made_up);
	struct cpu_quota quota;

	keep(hierarchy.mount);
	assert_string_equal(keep(cpu_cgroup_of(&made_up, &hierarchy, 7)), "/web");
	assert_false(cpu_quota_read(&hierarchy, "/free", &quota));
	assert_false(cpu_quota_read(&hierarchy, "/gone", &quota));
	assert_true(cpu_quota_read(&hierarchy, "/web", &quota));
	assert_memory_equal(&quota, (&(struct cpu_quota){ 20 * MS, 100 * MS, 3 * SECOND, 40 }),
			    sizeof quota);
}

static void test_quotas_under_both_versions_of_cgroups(void **state)
{
	write_file("proc/mounts", "none v2 cgroup2 rw 0 0\nnone sets cgroup rw,cpuset 0 0\n");
	write_file("proc/7/cgroup", "3:cpuset:/other\n0::/web\n");
	write_file("v2/free/cpu.max", "max 100000\n");
	write_file("v2/web/cpu.max", "20000 100000\n");
	write_file("v2/web/cpu.stat",
		   "usage_usec 9\nnr_periods 50\nnr_throttled 40\nthrottled_usec 3000000\n");
	assert_quota_of_web();
	write_file("proc/mounts", "none v2 cgroup2 rw 0 0\nnone v1 cgroup rw,cpu,cpuacct 0 0\n");
	write_file("proc/7/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/web\n0::/\n");
	write_file("v1/free/cpu.cfs_quota_us", "-1\n");
	write_file("v1/web/cpu.cfs_quota_us", "20000\n");
	write_file("v1/web/cpu.cfs_period_us", "100000\n");
	write_file("v1/web/cpu.stat",
		   "nr_periods 50\nnr_throttled 40\nthrottled_time 3000000000\n");
	assert_quota_of_web();
}

static void test_steal_time_is_of_the_time_that_was_wanted(void **state)
{
	struct steal_time time;

	write_file("proc/stat", "cpu  400 0 200 9000 500 0 100 300 50 0\ncpu0 1 1 1 1 1 1 1 1\n");
	assert_true(steal_time_read(&made_up, &time));
	assert_int_equal(time.stolen, 3 * SECOND);
	assert_int_equal(time.wanted, 10 * SECOND);
	write_file("proc/stat", "cpu  400 0 200 9000\n");
	assert_false(steal_time_read(&made_up, &time));
}

static void test_a_wait_is_cut_at_the_end_of_the_run_with_its_weight(void **state)
{
	struct record record = { RECORD_WAIT, .time = 200, .wait = { 1, { 100, 200 }, 1000 } };

	assert_true(record_clip(&record, 125));
	assert_int_equal(record.wait.span.to, 125);
	assert_int_equal(record.wait.weight, 250);
	assert_false(record_clip(&record, 100));
}

static const struct perf_event_attr switches = {
	PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1,
	.sample_type = PLAIN | PERF_SAMPLE_ADDR, .context_switch = 1
};

static json_t *report_on(const struct buffer *file, const char *keys)
{
	append_file("data", file->bytes, file->length);
	return parse_report(shell("$HEATTOP -i data --format json --sort %s", keys));
}

/* The words are written out, so that this fails if a format changes. */
static void test_waits_in_a_recording_of_version_1(void **state)
{
	const uint64_t id = 0x6865617474000140;
	auto_buffer struct buffer file = { 0 };

	add_event(&file, switches, 128, id);
	ADD(&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, id, 0xabc, PAIR(7, 7), SECOND, 0x99);
	ADD(&file, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, PAIR(7, 7), SECOND, id);
	ADD(&file, PERF_RECORD_SWITCH, 0, PAIR(7, 7), 3 * SECOND, id);
	json_t *json = report_on(&file, "tid,state,symbol");

	assert_between(share(json, "period=2000000000;.*tid=7;.*state=sleeping;symbol=.unknown.;"),
		       100, 100);
}

static void test_waits_in_a_recording_of_version_2(void **state)
{
	const uint64_t id = 0x6865617474000240, bob = 0x626f62, wal = 0x6c61772f;
	auto_buffer struct buffer file = { 0 };

	add_event(&file, switches, 128, id);
	ADD(&file, PERF_RECORD_READ, 2 << 3, 0, 1, 0, 0, SECOND, id);
	ADD(&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, id, 0xdef, PAIR(7, 7), SECOND, 5);
	ADD(&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, id, 0xabc, PAIR(7, 7), 3 * SECOND,
	    SECOND);
	ADD(&file, PERF_RECORD_READ, 1 << 3, PAIR(7, 7), SECOND, SECOND, 3 * SECOND, 2 * SECOND, 0,
	    PAIR(8, 9), PAIR(1 << 16 | 2, 0), bob, wal, PAIR(7, 7), 3 * SECOND, id);
	json_t *json = report_on(&file, "reason,resource,waker,symbol");

	assert_between(
		share(json,
		      "period=2000000000;.*reason=disk;.*resource=/wal;waker=bob;waker_pid=8;waker_tid=9;"),
		100, 100);
	assert_between(share(json, "symbol=.unknown.;"), 100, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_resources_are_spelled_as_people_know_them),
		TEST(test_kernels_of_any_age_and_cpu_give_the_same_reasons),
		TEST(test_a_telling_caller_is_one_that_says_more_than_how_to_wait),
		TEST(test_quotas_under_both_versions_of_cgroups),
		TEST(test_steal_time_is_of_the_time_that_was_wanted),
		TEST(test_a_wait_is_cut_at_the_end_of_the_run_with_its_weight),
		TEST(test_waits_in_a_recording_of_version_1),
		TEST(test_waits_in_a_recording_of_version_2),
	};

	return RUN_TESTS(tests);
}
