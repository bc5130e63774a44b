#include "sampling/events/access.h"

#include "base/i18n.h"
#include "base/number.h"
#include "os/procfs.h"
#include "os/user.h"
#include "record/decode.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

struct perf_event_attr silent_event(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* Returns an errno. */
static int try_open(const struct host *host, struct perf_event_attr attr, pid_t pid, int cpu)
{
	auto_close int fd = host->open_event(&attr, pid, cpu, 0);

	return fd < 0 ? errno : 0;
}

static long paranoia(const struct host *host)
{
	return host_sysctl(host, "perf_event_paranoid", 2);
}

static bool explain_total_refusal(const struct host *host, int problem, struct error *error)
{
	struct task_status self = { 0 };

	procfs_status(host, getpid(), &self);
	if (problem == EACCES && paranoia(host) > 2)
		return fail(
			error,
			_("kernel.perf_event_paranoid is %ld, which lets only root sample; run heattop with sudo, or: sudo sysctl kernel.perf_event_paranoid=2"),
			paranoia(host));
	if (problem != EACCES && problem != EPERM && problem != ENOSYS)
		return access_explain(host, problem, 0, error);
	if (self.seccomp)
		return fail(
			error,
			_("a seccomp filter forbids perf_event_open; run heattop on the host, or start the container with --cap-add PERFMON or --security-opt seccomp=unconfined"));
	if (problem == ENOSYS)
		return fail(
			error,
			_("this kernel has no perf events; heattop needs one built with CONFIG_PERF_EVENTS"));
	return fail(
		error,
		_("a security policy (SELinux, AppArmor or lockdown) forbids perf_event_open; see its audit log, or run heattop with sudo"));
}

uint64_t access_max_frequency(const struct host *host)
{
	long most = host_sysctl(host, "perf_event_max_sample_rate", 100000);

	return (uint64_t)MAX(most, 1);
}

bool access_probe(const struct host *host, struct access *access, struct error *error)
{
	CLEANUP(int_vec_free) int_vec cpus = { 0 };
	struct perf_event_attr plain = silent_event(), kernel = plain, cgroups = plain,
			       ksymbols = plain, losses = plain;
	int problem = try_open(host, plain, 0, -1);

	if (problem)
		return explain_total_refusal(host, problem, error);
	host_online_cpus(host, &cpus);
	kernel.exclude_kernel = 0;
	ksymbols.ksymbol = 1;
	losses.read_format = FORMAT_LOST;
	cgroups.cgroup = 1;
	cgroups.sample_type = PERF_SAMPLE_CGROUP;
	*access = (struct access){
		.kernel = !try_open(host, kernel, 0, -1),
		.all_cpus = cpus.count && !try_open(host, plain, -1, cpus.items[0]),
		.cgroups = !try_open(host, cgroups, 0, -1),
		.ksymbols = cpus.count && !try_open(host, ksymbols, -1, cpus.items[0]),
		.lost_counts = !try_open(host, losses, 0, -1),
		.max_frequency = access_max_frequency(host),
		.max_chain = (uint16_t)CLAMP(host_sysctl(host, "perf_event_max_stack", 0), 0,
					     UINT16_MAX),
	};
	return true;
}

static int try_sampling(const struct host *host, struct perf_event_attr attr)
{
	attr.size = sizeof attr;
	attr.disabled = 1;
	attr.freq = 0;
	attr.sample_period = 1000003;
	attr.sample_type = PERF_SAMPLE_IP;
	return try_open(host, attr, 0, -1);
}

/* Some PMUs refuse exclude_guest, and some need it for precise samples. */
static int try_guest_flags(const struct host *host, struct event_spec *event)
{
	if (!event->guests_given) {
		event->attr.exclude_guest = 1;
		if (!try_sampling(host, event->attr))
			return 0;
		event->attr.exclude_guest = 0;
	}
	return try_sampling(host, event->attr);
}

static bool explain_event(const struct host *host, const struct event_spec *event, int problem,
			  struct error *error)
{
	if (problem == EACCES || problem == EPERM)
		return fail(
			error,
			_("event %s needs privilege (kernel.perf_event_paranoid is %ld); run heattop with sudo"),
			event->name, paranoia(host));
	if (problem == EMFILE || problem == ENFILE)
		return access_explain(host, problem, 0, error);
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return fail(
			error,
			_("the CPU cannot watch %s (%s); try an aligned address, a length of 1, 2, 4 or 8, and w or rw"),
			event->name, strerror(problem));
	if (problem == ENOENT || problem == ENODEV)
		return fail(
			error,
			_("this machine cannot count %s (virtual machines often have no hardware counters); try -e cpu-clock, or see heattop --list-events"),
			event->name);
	return fail(
		error,
		_("this machine cannot sample %s (%s); try it without modifiers, or see heattop --list-events"),
		event->name, strerror(problem));
}

/* Restricted to user space, these would open and never fire. */
static bool happens_only_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE &&
		(attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 attr->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

bool access_fit_event(const struct host *host, const struct access *access,
		      struct event_spec *event, struct error *error)
{
	struct perf_event_attr *attr = &event->attr;
	int problem;

	if (!access->kernel && !event->levels_given && !happens_only_in_kernel(attr))
		attr->exclude_kernel = attr->exclude_hv = 1;
	if (event->most_precise)
		attr->precise_ip = 3;
	while ((problem = try_guest_flags(host, event)) && event->most_precise && attr->precise_ip)
		attr->precise_ip--;
	return !problem || explain_event(host, event, problem, error);
}

static bool explain_task(const struct host *host, pid_t tid, struct error *error)
{
	struct task_status status;
	char comm[COMM_SIZE];

	if (!procfs_status(host, tid, &status) || !procfs_comm(host, status.pid, comm))
		return fail(error, _("process %d has exited"), tid);
	if (status.uid == getuid() && status.effective_uid == getuid())
		return fail(
			error,
			_("process %d (%s) is protected from inspection, as it changed its privileges or asked to be; run heattop with sudo"),
			status.pid, comm);
	auto_free char *owner =
		user_name(status.uid == getuid() ? status.effective_uid : status.uid);

	if (geteuid() == 0)
		return fail(
			error,
			_("process %d (%s) belongs to %s, and this root lacks CAP_PERFMON and CAP_SYS_PTRACE; grant them, or run heattop on the host"),
			status.pid, comm, owner);
	return fail(error, _("process %d (%s) belongs to %s; run heattop with sudo"), status.pid,
		    comm, owner);
}

bool access_explain(const struct host *host, int problem, pid_t tid, struct error *error)
{
	bool refused = problem == EACCES || problem == EPERM;

	if (tid > 0 && (refused || problem == ESRCH))
		return explain_task(host, tid, error);
	if (refused)
		return fail(
			error,
			_("sampling whole CPUs needs privilege (kernel.perf_event_paranoid is %ld); run heattop with sudo, or with -p for a process of your own"),
			paranoia(host));
	if (problem == EMFILE || problem == ENFILE)
		return fail(
			error,
			_("sampling needs more than the %" PRIu64
			  " file descriptors that heattop may open; raise the limit with ulimit -n, or run heattop with sudo"),
			descriptor_limit());
	if (problem == ENOSPC)
		return fail(error,
			    _("the CPU has no breakpoint register left; watch fewer addresses"));
	return fail(error, _("cannot start sampling: %s; heattop --check shows what works here"),
		    strerror(problem));
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

uint64_t descriptor_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 1024;
}
