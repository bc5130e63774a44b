#include "runtime/attach.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "os/path_walk.h"
#include "os/user.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

bool attach_begin(struct attach_target *target, const struct host *host, pid_t pid,
		  const char *directory, const atomic_bool *cancelled, struct error *error)
{
	auto_close int root = procfs_open_root(host, pid);

	*target = (struct attach_target){ .directory = root >= 0 ? resolve_in(root, directory) : -1,
					  .cancelled = cancelled };
	if (target->directory < 0 || !procfs_status(host, pid, &target->status))
		return fail(error, _("its %s cannot be reached (%s)"), directory, strerror(errno));
	return true;
}

void attach_end(struct attach_target *target)
{
	close_fd(&target->directory);
}

/*
 * In a user namespace, the host's root is nobody: a JVM refuses its connection, and a file system
 * that was mounted there refuses its files.
 */
static void become_its_user(const struct attach_target *target, struct own_identity *own)
{
	identity_assume(own, (struct user_id){ target->status.effective_uid,
					       target->status.effective_gid });
}

static int refuse(int problem)
{
	errno = problem;
	return -1;
}

/* Returns an errno. */
static int connect_by_handle(const struct attach_target *target, int fd, int handle)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	CLEANUP(identity_restore) struct own_identity own;

	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
	become_its_user(target, &own);
	return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
}

int attach_connect(const struct attach_target *target, const char *name)
{
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	auto_close int handle =
		fd >= 0 ? openat(target->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
	struct ucred peer;
	socklen_t size = sizeof peer;
	struct stat status;

	if (handle < 0 || fstat(handle, &status) != 0)
		return -1;
	if (!S_ISSOCK(status.st_mode) || status.st_uid != target->status.effective_uid)
		return refuse(EEXIST);
	int problem = connect_by_handle(target, fd, handle);

	if (problem)
		return refuse(problem == ECONNREFUSED ? ENOENT : problem);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    peer.pid != target->status.pid)
		return refuse(EEXIST);
	return take_fd(&fd);
}

bool attach_create_file(const struct attach_target *target, const char *name)
{
	CLEANUP(identity_restore) struct own_identity own;

	become_its_user(target, &own);
	return mknodat(target->directory, name, S_IFREG | 0600, 0) == 0;
}

void attach_exchange(const struct attach_target *target, int fd, const void *request, size_t size,
		     uint64_t patience, struct attach_reply *reply)
{
	uint64_t deadline = clock_now() + patience;

	*reply = (struct attach_reply){ 0 };
	if (send(fd, request, size, MSG_NOSIGNAL) != (ssize_t)size)
		return;
	while (reply->size + 1 < sizeof reply->bytes) {
		reply->is_late = *target->cancelled || clock_now() > deadline;
		if (reply->is_late)
			return;
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 50) <= 0)
			continue;
		ssize_t got =
			read(fd, reply->bytes + reply->size, sizeof reply->bytes - 1 - reply->size);

		if (got <= 0)
			return;
		reply->size += (size_t)got;
	}
}
