#include "os/new_recording.h"

#include "os/statx.h"

#include <errno.h>
#include <fcntl.h>

enum {
	PRIVATE = 0600
};

/* An empty file must not displace the recording before it. */
char *new_recording_old_name(const struct write_path *path)
{
	return S_ISREG(path->status.st_mode) && path->status.st_size && !path->is_descriptor
		       ? xasprintf("%s.old", path->name)
		       : NULL;
}

/* Foresees what would make rename() fail, so that the run is refused before it has begun. */
static bool may_rename(const struct write_path *path, const char *name)
{
	const struct stat *directory = &path->directory_status;
	uid_t user = geteuid();
	struct statx file;

	if (statx(path->directory, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID, &file) != 0)
		return errno != ENAMETOOLONG;
	if (directory->st_mode & S_ISVTX && user && user != file.stx_uid &&
	    user != directory->st_uid)
		return false;
	return !S_ISDIR(file.stx_mode) &&
	       !(file.stx_attributes &
		 (STATX_ATTR_MOUNT_ROOT | STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND));
}

/*
 * A recording gives away addresses, the kernel's too. It takes over the readers of the file before
 * it only if somebody chose them, and a file that all may read has most likely just its umask.
 */
static bool has_chosen_readers(const struct write_path *path)
{
	return !(path->status.st_mode & S_IROTH) || write_path_holds_recording(path);
}

/* Whatever of this fails leaves it private. */
static void inherit_access(struct new_recording *recording)
{
	const struct write_path *path = &recording->path;

	if (!write_path_exists(path) || write_path_is_planted(path))
		return;
	if (has_chosen_readers(path))
		draft_copy_access(&recording->draft);
	else
		draft_copy_owner(&recording->draft);
}

static int create_draft(struct new_recording *recording, int *fd)
{
	const struct write_path *path = &recording->path;
	auto_free char *old = new_recording_old_name(path);

	if (!may_rename(path, path->name) || (old && !may_rename(path, old)))
		return REFUSED_ROTATION;
	int problem = draft_create(&recording->draft, path, PRIVATE);

	if (problem)
		return problem;
	inherit_access(recording);
	*fd = take_fd(&recording->draft.fd);
	return 0;
}

int new_recording_create(struct new_recording *recording, const char *name, int *fd)
{
	struct write_path *path = &recording->path;
	int problem = write_path_resolve(path, name);

	recording->draft = (struct draft){ .fd = -1 };
	if (problem)
		return problem;
	if (S_ISCHR(path->status.st_mode))
		return write_path_open(path, 0, PRIVATE, fd);
	if (write_path_exists(path) && !S_ISREG(path->status.st_mode))
		return REFUSED_PIPE;
	if (!path->is_descriptor)
		return create_draft(recording, fd);
	if (path->status.st_size)
		return REFUSED_ROTATION;
	problem = write_path_open(path, 0, PRIVATE, fd);
	if (!problem && !has_chosen_readers(path))
		fchmod(*fd, PRIVATE);
	return problem;
}

bool new_recording_is_draft(const struct new_recording *recording)
{
	return recording->draft.name;
}

int new_recording_publish(struct new_recording *recording)
{
	const struct write_path *path = &recording->path;
	auto_free char *old = new_recording_old_name(path);

	if (!new_recording_is_draft(recording))
		return 0;
	if (old && renameat(path->directory, path->name, path->directory, old) != 0 &&
	    errno != ENOENT)
		return errno;
	return draft_publish(&recording->draft);
}

void new_recording_release(struct new_recording *recording)
{
	draft_release(&recording->draft);
	write_path_release(&recording->path);
}
