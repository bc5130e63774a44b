/* Asks the kernel what it allows, with none of heattop's code. */
#include "tests/support/needs.h"

#include <grp.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>

enum {
	NOBODY = 65534
};

bool may_sample(enum sampling kind)
{
	static uint64_t watched;
	bool on_cpu = kind == SAMPLING_ALL_CPUS;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = MILLISECOND,
		.disabled = 1,
		.exclude_kernel = kind != SAMPLING_KERNEL,
		.exclude_hv = 1,
	};

	if (kind == SAMPLING_BREAKPOINT) {
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.bp_type = HW_BREAKPOINT_W;
		attr.bp_addr = (uintptr_t)&watched;
		attr.bp_len = sizeof watched;
		attr.config = 0;
	}
	auto_close int fd = (int)syscall(SYS_perf_event_open, &attr, on_cpu ? -1 : 0,
					 on_cpu ? sched_getcpu() : -1, -1, 0);

	return fd >= 0;
}

bool nobody_may_sample(enum sampling kind)
{
	pid_t child = fork();

	if (child == 0)
		_exit(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY) || !may_sample(kind));
	assert_true(child > 0);
	return await_exit(child) == 0;
}

bool may_unshare(void)
{
	return attempt("unshare -pf --mount-proc mount -t tmpfs none .").status == 0;
}

bool kernel_shows_addresses(void)
{
	return attempt("grep -qE '^0*[1-9a-f][0-9a-f]* T schedule$' /proc/kallsyms").status == 0;
}

bool has_tracepoint(const char *path)
{
	return attempt("test -r /sys/kernel/tracing/events/%s/id || unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing && test -r /sys/kernel/tracing/events/%s/id'",
		       path, path)
		       .status == 0;
}
