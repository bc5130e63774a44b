#include "sampling/events/tracepoint.h"

#include "base/i18n.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"

#include <errno.h>
#include <linux/mount.h>
#include <sys/syscall.h>

struct tracefs {
	char *path; /* NULL if there is none */
	int private_mount;
};

/* A mount that is attached nowhere and ends with its descriptor, so the machine stays as it is. */
static int mount_privately(void)
{
	auto_close int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static struct tracefs tracefs_open(const struct host *host)
{
	struct tracefs tracefs = { host_find_mount(host, "tracefs", NULL), -1 };

	if (!tracefs.path && (tracefs.private_mount = mount_privately()) >= 0)
		tracefs.path = xasprintf("%s/self/fd/%d", host->proc, tracefs.private_mount);
	return tracefs;
}

static void tracefs_close(struct tracefs *tracefs)
{
	free(tracefs->path);
	close_fd(&tracefs->private_mount);
}

bool tracepoint_find(const struct host *host, const char *group, const char *name,
		     struct perf_event_attr *attr, struct error *error)
{
	CLEANUP(tracefs_close) struct tracefs tracefs = tracefs_open(host);
	uint64_t id;

	if (!tracefs.path)
		return fail(
			error,
			_("%s:%s needs tracefs, which is not mounted; run heattop with sudo, or: sudo mount -t tracefs nodev /sys/kernel/tracing"),
			group, name);
	auto_free char *text = file_text("%s/events/%s/%s/id", tracefs.path, group, name);

	if (!text && errno == EACCES)
		return fail(
			error,
			_("you may not read %s, where tracepoints are listed; run heattop with sudo"),
			tracefs.path);
	if (!text || !parse_unsigned(text, &id))
		return fail_usage(error, "%s:%s", group, name);
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = id;
	return true;
}

void tracepoint_names(const struct host *host, string_vec *names)
{
	CLEANUP(tracefs_close) struct tracefs tracefs = tracefs_open(host);
	auto_free char *list = tracefs.path ? file_text("%s/available_events", tracefs.path) : NULL;

	if (list)
		split_list(list, "\n", names);
}
