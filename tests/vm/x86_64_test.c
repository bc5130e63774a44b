/* What needs a kernel of our own. tests/vm/check runs it inside QEMU, and nowhere else. */
#include "tests/support/reports.h"

#define HOT_MODULE "dso=\\[wp512];symbol=wp512_process_buffer;"

static void test_a_module_that_is_loaded_after_the_start(void **state)
{
	assert_matches(shell("dmesg"), "page tables isolation: (force )?enabled");
	shell("/load algif_hash");
	pid_t hasher = start("/programs/kernel hash");
	pid_t profiler =
		launch("$HEATTOP -e cpu-clock --format json --every 1 -p %d >reports", hasher);

	await("test -s reports");
	shell("/load wp512");
	await("grep -q '\"\\[wp512]\", \"symbol\": \"wp512_process_buffer\"' reports");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
}

static pid_t start_hashing(void)
{
	shell("/load algif_hash wp512");
	return start("/programs/kernel hash");
}

static void test_a_hot_module(void **state)
{
	assert_between(share(report("--duration 2 -p %d", start_hashing()), HOT_MODULE), 60, 100);
}

static void test_sampled_code_is_read_back_from_kcore(void **state)
{
	json_t *json =
		report("--duration 2 --annotate wp512_process_buffer -p %d", start_hashing());
	json_t *function = json_array_get(json_object_get(json, "annotations"), 0), *line;
	const char *listing = shell(
		"objdump -d --insn-width=16 --disassemble=wp512_process_buffer /modules/wp512.ko");
	double samples = 0, as_in_the_file = 0;
	size_t index;

	json_array_foreach(json_object_get(function, "instructions"), index, line)
	{
		const char *bytes = json_string_value(json_object_get(line, "bytes"));

		samples += number_in(line, "samples");
		as_in_the_file +=
			strstr(listing, format("\t%s ", bytes)) ? number_in(line, "samples") : 0;
	}
	/* The rest have relocations. */
	assert_between(samples, 100, 1e6);
	assert_between(percent(as_in_the_file, samples), 40, 100);
}

static void test_restricted_pointers(void **state)
{
	pid_t pid = start_hashing();

	shell("echo 2 >/proc/sys/kernel/kptr_restrict");
	json_t *json = report("-U -p %d", pid);

	shell("echo 0 >/proc/sys/kernel/kptr_restrict");
	assert_between(share(json, "dso=\\[kernel.kallsyms];symbol=\\[unknown];"), 100, 100);
	assert_matches(notices_of(json), "sysctl kernel.kptr_restrict=1");
}

static void test_debians_default_refuses_an_ordinary_user(void **state)
{
	assert_string_equal(shell("cat /proc/sys/kernel/perf_event_paranoid"), "3\n");
	struct outcome outcome = attempt("cp $HEATTOP . && " AS_NOBODY "./heattop --duration 1");

	assert_int_equal(outcome.status, 1);
	assert_matches(outcome.err, "paranoid is 3.*sudo sysctl kernel.perf_event_paranoid=2");
}

#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"

/* Makes the change once the profiler runs, and waits for the command's samples on CPU 1. */
static void await_second_cpu(const char *target, const char *change, const char *command)
{
	pid_t profiler = launch(
		"$INSIDE $HEATTOP -e cpu-clock --format json --every 0.5 --sort cpu,symbol %s >reports",
		target);

	await("test -s reports");
	shell("%s", change);
	launch("$INSIDE %s", command);
	await("grep -q '\"cpu\": 1, \"symbol\": \"half\"' reports");
	shell("kill %d", getenv("INSIDE") ? child_of(profiler) : profiler);
	assert_int_equal(await_exit(profiler), 0);
}

static void test_a_cpu_that_goes_and_comes_back(void **state)
{
	make_pid_namespace();
	await_second_cpu("-a", "echo 0 >" SECOND_CPU " && echo 1 >" SECOND_CPU,
			 "taskset 2 /programs/shares");
}

static void test_a_cpu_that_was_offline_at_the_start(void **state)
{
	shell("echo 0 >" SECOND_CPU);
	pid_t pid = start("/programs/shares");

	await_second_cpu(format("-p %d", pid), "echo 1 >" SECOND_CPU,
			 format("taskset -p 2 %d", pid));
}

#define RATE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"

static void test_events_are_reopened_under_a_lower_limit(void **state)
{
	pid_t pid = start("/programs/shares");

	shell("taskset -p 1 %d && echo 0 >" SECOND_CPU " && echo 5000 >" RATE_LIMIT, pid);
	await_second_cpu(format("-p %d", pid), "echo 300 >" RATE_LIMIT " && echo 1 >" SECOND_CPU,
			 format("taskset -p 2 %d", pid));
	shell("echo 5000 >" RATE_LIMIT);
	assert_matches(shell("tail -n 1 reports"), "max_sample_rate fell to 300");
}

static void test_new_processes_are_sampled_under_a_lower_limit(void **state)
{
	shell("echo 2 >/proc/sys/kernel/perf_event_paranoid && echo 5000 >" RATE_LIMIT);
	shell("cp $HEATTOP .");
	launch(AS_NOBODY "sleep 300");
	pid_t profiler =
		launch(AS_NOBODY "./heattop -e cpu-clock --format json --every 0.5 >reports");

	await("test -s reports");
	shell("echo 300 >" RATE_LIMIT);
	start(AS_NOBODY "/programs/shares");
	await("grep -q '\"symbol\": \"half\"' reports");
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
	shell("echo 3 >/proc/sys/kernel/perf_event_paranoid && echo 5000 >" RATE_LIMIT);
}

/* While the host keeps the guest waiting, CPU time passes and no clock ticks. So the best run
 * counts. */
static void test_a_throttled_clock_still_gives_the_cores(void **state)
{
	const char *arguments =
		"--duration 60 --sort pid -c 100000 -- /programs/tallies bursts 2000";
	double most = 0;

	shell("echo 250 >" RATE_LIMIT);
	for (int run = 0; run < 5 && most < 1.5; run++) {
		double seconds = cpu_seconds_in(report("%s", arguments));

		most = MAX(most, seconds);
	}
	shell("echo 5000 >" RATE_LIMIT);
	assert_between(most, 1.3, 2.6);
}

static void test_a_unit_under_cgroup_v1(void **state)
{
	pid_t inside = start("/programs/shares");

	start_hashing();
	shell("mkdir systemd events && /busybox mount -t cgroup -o none,name=systemd none systemd && /busybox mount -t cgroup -o perf_event none events");
	shell("mkdir -p systemd/system.slice/web.service systemd/system.slice/idle.service && echo %d >systemd/system.slice/web.service/cgroup.procs",
	      inside);
	json_t *json = report("--duration 2 -G web.service");
	struct outcome of_idle = attempt("$HEATTOP --duration 1 -G idle.service");

	shell("/busybox umount systemd events");
	assert_between(share(json, "comm=shares;"), 100, 100);
	assert_matches(notices_of(json), "cgroup v1 .* web.service");
	assert_matches(of_idle.err, "idle.service has no processes");
}

static void test_a_kvm_guest(void **state)
{
	shell("/load kvm-amd");
	pid_t vmm = start("/programs/kernel guest");

	write_file(format("guests/%d/proc/kallsyms", vmm), "1000 T guest_loop\n1010 T guest_end\n");
	await("ls -l /proc/%d/fd | grep -q kvm-vcpu", vmm);
	json_t *json = report(
		"--duration 2 --guestmount guests --sort machine,comm,dso,symbol -p %d", vmm);

	assert_between(
		share(json,
		      format("comm=\\[guest/%d];machine=guest/%d;dso=\\[guest.kernel.kallsyms];symbol=guest_loop;",
			     vmm, vmm)),
		30, 100);
	assert_between(number_in(json, "guest"), 30, 100);
	assert_matches(
		shell("$HEATTOP --duration 1 --guestkallsyms guests/*/proc/kallsyms -p %d", vmm),
		"guest [0-9]+%(.*\n)*.*guest_loop");
}

/* Debian's default for perf events is stricter than any other kernel's. */
static void test_the_recorder_with_its_units_rights_and_a_clock_that_is_set(void **state)
{
	start("/programs/shares");
	shell("date -us '2031-05-06 07:08:00'");
	pid_t recorder = launch(
		"setpriv --no-new-privs --bounding-set -all$(grep -o '^Cap.*' /source/src/cli/heattop.service.in | "
		"grep -o 'CAP_[A-Z_]*' | sed 's/CAP_/,+/' | tr -d '\\n' | tr A-Z a-z) $HEATTOP --daemon --store store");

	await("$HEATTOP -i store --stdio | grep half");
	shell("date -us '2031-08-06 07:08:00'");
	await("TZ=UTC $HEATTOP -i store --from 2031-08-06 --stdio | grep half");
	shell("kill %d", recorder);
	assert_int_equal(await_exit(recorder), 0);
	assert_matches(shell("TZ=UTC $HEATTOP -i store --to 2031-05-07 --stdio"), " half\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_module_that_is_loaded_after_the_start),
		TEST(test_a_hot_module),
		TEST(test_sampled_code_is_read_back_from_kcore),
		TEST(test_restricted_pointers),
		TEST(test_debians_default_refuses_an_ordinary_user),
		TEST(test_a_cpu_that_goes_and_comes_back),
		TEST(test_a_cpu_that_was_offline_at_the_start),
		TEST(test_events_are_reopened_under_a_lower_limit),
		TEST(test_new_processes_are_sampled_under_a_lower_limit),
		TEST(test_a_throttled_clock_still_gives_the_cores),
		TEST(test_a_kvm_guest),
		TEST(test_a_unit_under_cgroup_v1),
		TEST(test_the_recorder_with_its_units_rights_and_a_clock_that_is_set),
	};

	return RUN_TESTS(tests);
}
