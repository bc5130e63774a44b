#include "runtime/hotspot/jvm_attach.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/text.h"
#include "os/path_walk.h"
#include "os/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define PATIENCE (5 * SECOND)

struct jvm {
	struct task_status status;
	int tmp; /* its /tmp */
	const atomic_bool *cancelled;
};

/* Connects only to a socket that the JVM's user owns, and talks only if the JVM is at its end. */
static int connect_to(const struct jvm *jvm)
{
	auto_free char *name = xasprintf(".java_pid%d", jvm->status.inner_pid);
	auto_close int handle = openat(jvm->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t size = sizeof peer;
	struct stat status;

	if (handle < 0 || fd < 0 || fstat(handle, &status) != 0 || !S_ISSOCK(status.st_mode) ||
	    status.st_uid != jvm->status.effective_uid)
		return -1;
	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
	if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    peer.pid != jvm->status.pid)
		return -1;
	return take_fd(&fd);
}

/* A JVM that gets SIGQUIT starts listening if it finds this file, and else prints its threads. */
static int start_listener(const struct jvm *jvm)
{
	auto_free char *name = xasprintf(".attach_pid%d", jvm->status.inner_pid);
	auto_close int trigger =
		openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	uint64_t deadline = clock_now() + PATIENCE;
	int fd = -1;

	if (trigger < 0)
		return -1;
	if ((geteuid() != 0 ||
	     fchown(trigger, jvm->status.effective_uid, jvm->status.effective_gid) == 0) &&
	    kill(jvm->status.pid, SIGQUIT) == 0)
		while ((fd = connect_to(jvm)) < 0 && !*jvm->cancelled && clock_now() < deadline)
			poll(NULL, 0, 10);
	unlinkat(jvm->tmp, name, 0);
	return fd;
}

static void read_reply(const struct jvm *jvm, int fd, char *reply, size_t room)
{
	uint64_t deadline = clock_now() + PATIENCE;
	size_t length = 0;

	while (length + 1 < room && !*jvm->cancelled && clock_now() < deadline) {
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 50) <= 0)
			continue;
		ssize_t got = read(fd, reply + length, room - 1 - length);

		if (got <= 0)
			break;
		length += (size_t)got;
	}
	reply[length] = '\0';
}

bool jvm_write_map(const struct host *host, pid_t pid, const atomic_bool *cancelled,
		   struct error *error)
{
	/* The protocol's version, the operation, and always three arguments. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	auto_close int root = procfs_open_root(host, pid);
	auto_close int tmp = root >= 0 ? resolve_in(root, "/tmp") : -1;
	struct jvm jvm = { .tmp = tmp, .cancelled = cancelled };
	char reply[256];

	if (tmp < 0 || !procfs_status(host, pid, &jvm.status))
		return fail(error, _("its /tmp cannot be reached (%s)"), strerror(errno));
	auto_close int fd = connect_to(&jvm);

	if (fd < 0 && !(jvm.status.caught_signals & UINT64_C(1) << (SIGQUIT - 1)))
		return fail(
			error,
			_("it does not handle SIGQUIT, which would end it; start it without -Xrs"));
	if (fd < 0)
		fd = start_listener(&jvm);
	if (fd < 0 || send(fd, request, sizeof request, MSG_NOSIGNAL) != sizeof request)
		return fail(
			error,
			_("it does not answer; it needs a writable /tmp, and no -XX:+DisableAttachMechanism"));
	read_reply(&jvm, fd, reply, sizeof reply);
	if (!text_after(reply, "0\n") || strstr(reply, "Unknown diagnostic command"))
		return fail(error, _("it refused Compiler.perfmap, which needs Java 17 or later"));
	return true;
}
