#include "os/host.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <errno.h>
#include <mntent.h>
#include <sys/syscall.h>

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

static bool has_ended(pid_t pid)
{
	return getpgid(pid) < 0 && errno == ESRCH;
}

const struct host real_host = {
	.proc = "/proc", .sys = "/sys", .open_event = open_event, .has_ended = has_ended
};

uint64_t host_wall_time(const struct host *host)
{
	return host->wall_time ? host->wall_time() : clock_read(CLOCK_REALTIME);
}

uint64_t host_boot_time(const struct host *host)
{
	return host_wall_time(host) - clock_read(CLOCK_BOOTTIME);
}

long host_sysctl(const struct host *host, const char *name, long otherwise)
{
	auto_free char *text = file_text("%s/sys/kernel/%s", host->proc, name);

	return text && *text ? strtol(text, NULL, 10) : otherwise;
}

uint64_t host_device_changes(const struct host *host, int *fd)
{
	char text[32] = "";
	uint64_t count;

	if (*fd < 0) {
		auto_free char *path = xasprintf("%s/kernel/uevent_seqnum", host->sys);

		*fd = open_regular(path);
	}
	return pread(*fd, text, sizeof text - 1, 0) > 0 && parse_unsigned(text, &count)
		       ? count
		       : clock_now() / SECOND;
}

void host_online_cpus(const struct host *host, int_vec *cpus)
{
	auto_free char *list = file_text("%s/devices/system/cpu/online", host->sys);

	if (list && parse_ranges(list, MAX_CPUS, cpus))
		return;
	for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
		vec_push(cpus, cpu);
}

/* musl's hasmntopt() would find "cpu" in "cpuset". */
static bool has_option(const struct mntent *mount, const char *option)
{
	auto_free char *all = xasprintf(",%s,", mount->mnt_opts), *one = xasprintf(",%s,", option);

	return strstr(all, one);
}

char *host_find_mount(const struct host *host, const char *type, const char *option)
{
	auto_fclose FILE *mounts = file_open("%s/mounts", host->proc);
	struct mntent mount;
	char strings[4096];

	while (mounts && getmntent_r(mounts, &mount, strings, sizeof strings))
		if (text_equal(mount.mnt_type, type) && (!option || has_option(&mount, option)))
			return xstrdup(mount.mnt_dir);
	return NULL;
}
