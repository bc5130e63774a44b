#include "os/draft.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <sys/xattr.h>

int draft_create(struct draft *draft, const struct write_path *path, mode_t mode)
{
	/* The name is not made from the real one, which may be as long as a name can be. */
	auto_free char *name = xasprintf(".heattop-%d-%" PRIx64, gettid(), clock_now());
	int fd = openat(path->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	int problem = fd < 0 ? errno : 0;

	*draft = (struct draft){ path, problem ? NULL : xstrdup(name), fd };
	return problem;
}

static void forget_name(struct draft *draft)
{
	free(draft->name);
	draft->name = NULL;
}

void draft_release(struct draft *draft)
{
	close_fd(&draft->fd);
	if (draft->name)
		unlinkat(draft->path->directory, draft->name, 0);
	forget_name(draft);
}

/* File systems without owners or modes refuse any change, so none is made that is not needed. */
bool draft_copy_owner(struct draft *draft)
{
	const struct stat *old = &draft->path->status;
	struct stat status;

	return fstat(draft->fd, &status) == 0 &&
	       ((status.st_uid == old->st_uid && status.st_gid == old->st_gid) ||
		fchown(draft->fd, old->st_uid, old->st_gid) == 0);
}

static bool copy_mode(struct draft *draft)
{
	mode_t mode = draft->path->status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
	struct stat status;

	return fstat(draft->fd, &status) == 0 &&
	       ((status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO)) == mode ||
		fchmod(draft->fd, mode) == 0);
}

static bool copy_attribute(const char *from, int to, const char *name)
{
	auto_free char *value = xmalloc(XATTR_SIZE_MAX), *present = xmalloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(from, name, value, XATTR_SIZE_MAX);

	if (size < 0)
		return false;
	if (fgetxattr(to, name, present, XATTR_SIZE_MAX) == size &&
	    memcmp(value, present, (size_t)size) == 0)
		return true;
	return fsetxattr(to, name, value, (size_t)size, 0) == 0;
}

/* The other attributes are about the old content, as capabilities and checksums are. */
static bool is_inherited(const char *attribute)
{
	return text_after(attribute, "system.") || text_after(attribute, "user.") ||
	       text_equal(attribute, "security.selinux");
}

static bool copy_attributes(struct draft *draft)
{
	auto_free char *old = xasprintf("/proc/self/fd/%d", draft->path->handle);
	auto_free char *names = xmalloc(XATTR_LIST_MAX);
	ssize_t size = listxattr(old, names, XATTR_LIST_MAX);

	if (size < 0)
		return errno == ENOTSUP;
	/* The directory's default ACL may let in those whom the old file kept out. */
	fremovexattr(draft->fd, "system.posix_acl_access");
	for (const char *name = names; name < names + size; name += strlen(name) + 1)
		if (is_inherited(name) && !copy_attribute(old, draft->fd, name))
			return false;
	return true;
}

bool draft_copy_access(struct draft *draft)
{
	return draft_copy_owner(draft) && copy_attributes(draft) && copy_mode(draft);
}

int draft_publish(struct draft *draft)
{
	const struct write_path *path = draft->path;

	if (renameat(path->directory, draft->name, path->directory, path->name) != 0)
		return errno;
	forget_name(draft);
	return 0;
}

int draft_publish_new(struct draft *draft)
{
	int problem = write_path_rename_new(draft->path, draft->name, draft->path->name);

	if (!problem)
		forget_name(draft);
	return problem;
}
