/* Naming and opening events, on made-up machines. */
#include "tests/support/support.h"

#include "sampling/events/event_list.h"
#include "sampling/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>

/* What the made-up kernel does. */
static struct {
	int refusal;
	bool old, unprivileged, has_pmu;
} kernel;

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	errno = kernel.refusal;
	if (!errno && kernel.unprivileged && (!attr->exclude_kernel || pid == -1))
		errno = EACCES;
	if (!errno && kernel.old && (attr->cgroup || attr->ksymbol))
		errno = EINVAL;
	if (!errno && attr->type == PERF_TYPE_HARDWARE && (!kernel.has_pmu || attr->precise_ip > 1))
		errno = kernel.has_pmu ? EOPNOTSUPP : ENOENT;
	return errno ? -1 : open("/dev/null", O_RDONLY);
}

static const struct host host = { "proc", "sys", open_event };

static void make_machine(void)
{
	memset(&kernel, 0, sizeof kernel);
	write_file("proc/mounts", "none tracing tracefs rw 0 0\n");
	write_file("proc/sys/kernel/perf_event_max_sample_rate", "5000\n");
	write_file("tracing/events/sched/sched_switch/id", "316\n");
	write_file("sys/devices/system/cpu/online", "0-3\n");
	write_file("sys/bus/event_source/devices/cpu/type", "4\n");
	write_file("sys/bus/event_source/devices/cpu/format/event", "config:0-7,32-35\n");
	write_file("sys/bus/event_source/devices/cpu/format/edge", "config:18\n");
	write_file("sys/bus/event_source/devices/cpu/format/ldlat", "config1:0-15\n");
	write_file("sys/bus/event_source/devices/cpu/events/mem-loads", "event=0xcd,ldlat=3\n");
}

static void test_every_form_of_event(void **state)
{
	event_spec_vec events = { 0 };
	struct error error;

	make_machine();
	assert_true(event_list_parse(
		&host,
		"Cycles:upp, LLC-store-misses,r1a8:k ,cpu/event=0x1c2,edge,period=7/u,mem-loads,"
		"sched:sched_switch,mem:0x1000/8:w,faults/freq=9,name=mine/G,"
		"sched:sched_switch/period=10/,",
		&events, &error));
	assert_int_equal(events.count, 9);
	const struct event_spec *e = events.items;

	assert_true(e[0].attr.type == PERF_TYPE_HARDWARE && e[0].attr.precise_ip == 2 &&
		    e[0].attr.exclude_kernel && !e[0].attr.exclude_user);
	assert_true(e[1].attr.type == PERF_TYPE_HW_CACHE && e[1].attr.config == 0x10102);
	assert_true(e[2].attr.type == PERF_TYPE_RAW && e[2].attr.config == 0x1a8 &&
		    e[2].attr.exclude_user);
	assert_true(e[3].attr.type == 4 && e[3].attr.config == 0x1000400c2 &&
		    e[3].attr.sample_period == 7 && e[3].attr.exclude_kernel);
	assert_true(e[4].attr.config == 0xcd && e[4].attr.config1 == 3);
	assert_true(e[5].attr.type == PERF_TYPE_TRACEPOINT && e[5].attr.config == 316);
	assert_true(e[6].attr.bp_addr == 0x1000 && e[6].attr.bp_len == 8 &&
		    e[6].attr.bp_type == HW_BREAKPOINT_W);
	assert_true(e[7].attr.config == PERF_COUNT_SW_PAGE_FAULTS && e[7].attr.freq &&
		    e[7].attr.exclude_host);
	assert_string_equal(e[7].name, "mine");
	assert_true(e[8].attr.type == PERF_TYPE_TRACEPOINT && e[8].attr.config == 316 &&
		    e[8].attr.sample_period == 10);
	vec_free(&events);
}

static void test_bad_events_are_refused_with_their_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "cycels", "unknown event" },
		{ "cycles:x", "bad modifier" },
		{ "cycles:pppp", "bad modifier" },
		{ "gpu/event=1/", "no PMU named" },
		{ "cpu/event=1", "closing /" },
		{ "cpu/evnt=1/", "'evnt' is unknown" },
		{ "cpu/event=0x1000/", "does not fit" },
		{ "cpu/event=x/", "not a number" },
		{ "sched:nothing", "unknown event" },
		{ "sched:nothing/period=2/", "unknown event" },
		{ "mem:", "bad breakpoint" },
		{ "mem:1:", "bad breakpoint" },
		{ " ,", "empty" },
		{ "{cycles,cs}", "groups" },
		{ "/", "closing /" },
	};

	make_machine();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		event_spec_vec events = { 0 };
		struct error error;

		assert_false(event_list_parse(&host, cases[i][0], &events, &error));
		assert_matches(error.message, cases[i][1]);
		assert_true(error.usage);
		vec_free(&events);
	}
}

/* What would be opened, or why not, and then the notices. */
static const char *plan(struct sampling_settings settings, const char *events)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	CLEANUP(planner_deinit) struct planner planner;
	struct buffer text = { 0 };
	struct error error;

	assert_true(!events || event_list_parse(&host, events, &settings.events, &error));
	if (planner_init(&planner, &host, &settings, &notices, &error)) {
		struct perf_event_attr attr = plan_samples(&planner, 0).attrs[0];

		buffer_printf(&text, "%s %ju%s precise=%d%s%s", planner.events.items[0].name,
			      (uintmax_t)attr.sample_period, attr.freq ? "Hz" : "",
			      (int)attr.precise_ip, attr.exclude_kernel ? " user" : "",
			      plan_side_band(&planner).attrs[0].cgroup ? " cgroups" : "");
	} else {
		buffer_add(&text, error.message);
	}
	vec_foreach(notice, &notices.list)
		buffer_printf(&text, " / %s", notice->text);
	vec_free(&settings.events);
	return keep(buffer_take(&text));
}

static void test_fallbacks_and_rates(void **state)
{
	const struct sampling_settings usual = { 0 };

	make_machine();
	assert_string_equal(plan(usual, NULL), "cpu-clock 997Hz precise=0 cgroups");
	assert_matches(plan(usual, "cycles"), "cannot count cycles.*-e cpu-clock");
	assert_string_equal(plan(usual, "sched:sched_switch"),
			    "sched:sched_switch 1 precise=0 cgroups");
	assert_string_equal(plan((struct sampling_settings){ .frequency = FREQUENCY_MAX }, NULL),
			    "cpu-clock 5000Hz precise=0 cgroups");
	assert_matches(plan((struct sampling_settings){ .frequency = 9000 }, NULL),
		       " 5000Hz .*max_sample_rate=9000");
	kernel.has_pmu = kernel.old = true;
	assert_string_equal(plan(usual, NULL), "cycles 997Hz precise=0");
	assert_string_equal(plan(usual, "cycles:P"), "cycles:P 997Hz precise=1");
	assert_matches(plan(usual, "cycles:ppp"), "cannot sample cycles:ppp");
	kernel.unprivileged = true;
	assert_matches(plan(usual, NULL),
		       "^cycles 997Hz precise=0 user / Time in the kernel is not sampled");
	assert_matches(plan(usual, "cs"), "cs needs privilege");
	write_file("sys/devices/system/cpu/online", "0-127\n");
	assert_matches(plan(usual, NULL), "^cycles 127Hz");
}

static void test_a_hybrid_cpu_gets_an_event_for_each_kind_of_core(void **state)
{
	CLEANUP(cores_deinit) struct cores cores;
	struct perf_event_attr big = { .config = PERF_COUNT_HW_INSTRUCTIONS }, small = big,
			       own = { .type = 10 }, clock = { PERF_TYPE_SOFTWARE };

	make_machine();
	write_file("sys/bus/event_source/devices/cpu/cpus", "0-1\n");
	write_file("sys/bus/event_source/devices/cpu_atom/cpus", "2-3\n");
	write_file("sys/bus/event_source/devices/cpu_atom/type", "10\n");
	cores_init(&cores, &host);
	assert_true(cores_fit_event(&cores, 1, &big) && big.config == UINT64_C(0x400000001));
	assert_true(cores_fit_event(&cores, 2, &small) && small.config == UINT64_C(0xa00000001));
	assert_true(cores_fit_event(&cores, 3, &own) && !cores_fit_event(&cores, 0, &own));
	assert_true(cores_fit_event(&cores, 3, &clock) && !clock.config);
	kernel.has_pmu = true;
	assert_string_equal(plan((struct sampling_settings){ 0 }, NULL),
			    "cycles 997Hz precise=0 cgroups");
	assert_matches(plan((struct sampling_settings){ 0 }, "cpu_atom/config=1/"),
		       "only one kind");
}

static void test_a_total_refusal_is_explained(void **state)
{
	const struct sampling_settings usual = { 0 };

	make_machine();
	kernel.refusal = EACCES;
	write_file("proc/sys/kernel/perf_event_paranoid", "3\n");
	assert_matches(plan(usual, NULL),
		       "paranoid is 3.*sudo sysctl kernel.perf_event_paranoid=2");
	kernel.refusal = ENOSYS;
	assert_matches(plan(usual, NULL), "CONFIG_PERF_EVENTS");
	kernel.refusal = EPERM;
	assert_matches(plan(usual, NULL), "security policy");
	write_file(format("proc/%d/status", getpid()), "Name:\tx\nState:\tR\nSeccomp:\t2\n");
	assert_matches(plan(usual, NULL), "seccomp.*--cap-add PERFMON");
	kernel.refusal = EMFILE;
	assert_matches(plan(usual, NULL), "file descriptors.*ulimit -n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_form_of_event),
		TEST(test_bad_events_are_refused_with_their_cause),
		TEST(test_fallbacks_and_rates),
		TEST(test_a_hybrid_cpu_gets_an_event_for_each_kind_of_core),
		TEST(test_a_total_refusal_is_explained),
	};

	return RUN_TESTS(tests);
}
