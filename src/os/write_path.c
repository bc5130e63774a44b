#include "os/write_path.h"

#include "base/text.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define NO_USER ((uid_t)-1)

enum {
	MAX_LINKS = 40
};

struct walk {
	struct write_path *path; /* its name is the one that the walk has come to */
	char *text, *rest;       /* the rest is NULL at the last name */
	int links;
	uid_t borrowed_from; /* the user of sudo, once a link of theirs has been followed */
};

static bool is_one_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* In a user namespace, the system's files can belong to a user who is not root there. */
static bool is_stranger(uid_t user)
{
	struct stat root;

	return user && user != geteuid() && !(stat("/", &root) == 0 && root.st_uid == user);
}

static uid_t sudo_user(void)
{
	const char *number = secure_getenv("SUDO_UID");

	return number ? (uid_t)strtoul(number, NULL, 10) : NO_USER;
}

/* The kernel's own test, for fs.protected_symlinks and its like. */
static bool is_planted(const struct stat *file, const struct stat *directory)
{
	return directory->st_mode & S_ISVTX && directory->st_mode & S_IWOTH &&
	       file->st_uid != directory->st_uid && is_stranger(file->st_uid);
}

/* A hard link does not tell who made it, so this goes by who could have. */
static bool is_suspect_hard_link(const struct stat *file, const struct stat *directory)
{
	if (geteuid() != 0 || file->st_nlink < 2)
		return false;
	if (is_stranger(directory->st_uid))
		return file->st_uid != directory->st_uid;
	return directory->st_mode & (S_IWGRP | S_IWOTH);
}

static int check_link(struct walk *walk)
{
	const struct write_path *path = walk->path;
	uid_t owner = path->status.st_uid;

	if (is_planted(&path->status, &path->directory_status) && owner != sudo_user())
		return REFUSED_FOREIGN_LINK;
	if (is_suspect_hard_link(&path->status, &path->directory_status))
		return REFUSED_HARD_LINK;
	if (geteuid() != 0 || !is_stranger(owner))
		return 0;
	walk->borrowed_from = owner;
	return owner == sudo_user() ? 0 : REFUSED_FOREIGN_LINK;
}

static bool could_write(uid_t user, const struct write_path *path)
{
	const struct stat *status =
		write_path_exists(path) ? &path->status : &path->directory_status;

	return path->directory_status.st_uid == user || status->st_uid == user ||
	       status->st_mode & S_IWOTH;
}

/* Takes over the result of an open(). */
static int enter(struct write_path *path, int directory)
{
	if (directory < 0)
		return errno;
	close_fd(&path->directory);
	path->directory = directory;
	return fstat(directory, &path->directory_status) == 0 ? 0 : errno;
}

static int look_up(struct write_path *path, int flags)
{
	close_fd(&path->handle);
	path->handle = openat(path->directory, path->name, O_PATH | O_CLOEXEC | flags);
	return path->handle >= 0 && fstat(path->handle, &path->status) == 0 ? 0 : errno;
}

/* Has the walk go on with `text`, which it takes over. */
static int continue_with(struct walk *walk, char *text)
{
	free(walk->text);
	walk->text = walk->rest = text;
	return *text == '/' ? enter(walk->path, open_root("/")) : 0;
}

/* Opening such a descriptor again would write over what is in its file, and fails for a socket. */
static int find_stream(const struct write_path *path)
{
	char *end;
	int fd = (int)strtol(path->name, &end, 10), flags = fcntl(fd, F_GETFL);
	struct stat status;

	return !*end && flags >= 0 && (flags & O_ACCMODE) != O_RDONLY &&
			       (fd <= STDERR_FILENO || flags & O_APPEND) &&
			       fstat(fd, &status) == 0 && is_one_file(&status, &path->status)
		       ? fd
		       : -1;
}

/* The text of a link in /proc need not be a path, so only the kernel can follow it. */
static int follow_proc_link(struct walk *walk)
{
	struct write_path *path = walk->path;
	int problem = text_equal(path->name, "self") ? 0 : check_link(walk);

	if (problem || (problem = look_up(path, 0)))
		return problem;
	if (walk->rest)
		return enter(path, take_fd(&path->handle));
	path->is_descriptor = true;
	path->stream = find_stream(path);
	return 0;
}

static int follow_link(struct walk *walk)
{
	struct write_path *path = walk->path;
	struct statfs file_system;
	char target[PATH_MAX];

	if (++walk->links > MAX_LINKS)
		return ELOOP;
	if (fstatfs(path->handle, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC)
		return follow_proc_link(walk);
	int problem = check_link(walk);

	if (problem)
		return problem;
	ssize_t length = readlinkat(path->handle, "", target, sizeof target);

	if (length < 0)
		return errno;
	return continue_with(walk, xasprintf("%.*s%s%s", (int)length, target, walk->rest ? "/" : "",
					     walk->rest ? walk->rest : ""));
}

static int step(struct walk *walk)
{
	struct write_path *path = walk->path;
	const char *name = strsep(&walk->rest, "/");

	free(path->name);
	path->name = xstrdup(*name ? name : ".");
	/* Only O_DIRECTORY has an automounted directory mounted. */
	int problem = walk->rest ? look_up(path, O_NOFOLLOW | O_DIRECTORY) : ENOTDIR;

	if (!problem)
		return enter(path, take_fd(&path->handle));
	if (problem == ENOTDIR)
		problem = look_up(path, O_NOFOLLOW);
	if (problem)
		return problem == ENOENT && !walk->rest ? 0 : problem;
	if (S_ISLNK(path->status.st_mode))
		return follow_link(walk);
	return walk->rest ? ENOTDIR : 0;
}

int write_path_resolve(struct write_path *path, const char *text)
{
	struct walk walk = { path, .borrowed_from = NO_USER };

	*path = (struct write_path){ .directory = -1, .handle = -1, .stream = -1 };
	if (!*text)
		return ENOENT;
	int problem = *text == '/' ? 0 : enter(path, open_root("."));

	if (!problem)
		problem = continue_with(&walk, xstrdup(text));
	while (!problem && walk.rest)
		problem = step(&walk);
	free(walk.text);
	if (problem)
		return problem;
	if (!write_path_exists(path))
		path->status = (struct stat){ 0 };
	if (walk.borrowed_from != NO_USER && !could_write(walk.borrowed_from, path))
		return REFUSED_FOREIGN_LINK;
	return S_ISDIR(path->status.st_mode) ? EISDIR : 0;
}

void write_path_release(struct write_path *path)
{
	close_fd(&path->directory);
	close_fd(&path->handle);
	free(path->name);
}

bool write_path_holds_recording(const struct write_path *path)
{
	char magic[9] = "";

	if (!S_ISREG(path->status.st_mode) || !path->status.st_size)
		return false;
	auto_close int fd = open_by_handle(path->handle);

	file_read_at(fd, magic, sizeof magic - 1, 0);
	/* Also in the other byte order, and from before Linux 3.4. */
	return text_equal(magic, "PERFILE2") || text_equal(magic, "2ELIFREP") ||
	       text_equal(magic, "PERFFILE");
}

bool write_path_has_hard_links(const struct write_path *path)
{
	return path->status.st_nlink > 1 &&
	       !is_suspect_hard_link(&path->status, &path->directory_status);
}

bool write_path_is_planted(const struct write_path *path)
{
	return is_planted(&path->status, &path->directory_status);
}

int write_path_check(const struct write_path *path)
{
	const char *name = write_path_exists(path) ? path->name : ".";

	return path->stream >= 0 || faccessat(path->directory, name, W_OK, 0) == 0 ? 0 : errno;
}

int write_path_open(const struct write_path *path, int flags, mode_t mode, int *fd)
{
	struct stat opened, named;

	flags |= O_WRONLY | O_NOCTTY | O_CLOEXEC | (path->is_descriptor ? 0 : O_CREAT | O_NOFOLLOW);
	auto_close int file = openat(path->directory, path->name, flags, mode);

	if (file < 0)
		return errno;
	/* The links are counted by name, as a link that was removed at once would not show. */
	if (!path->is_descriptor) {
		if (fstat(file, &opened) != 0 ||
		    fstatat(path->directory, path->name, &named, AT_SYMLINK_NOFOLLOW) != 0)
			return errno;
		if (!is_one_file(&opened, &named))
			return ESTALE;
		if (is_suspect_hard_link(&named, &path->directory_status))
			return REFUSED_HARD_LINK;
	}
	*fd = take_fd(&file);
	return 0;
}

int write_path_rename_new(const struct write_path *path, const char *from, const char *to)
{
	int directory = path->directory;

	/* musl has no renameat2(). */
	if (syscall(SYS_renameat2, directory, from, directory, to, RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS and many FUSE file systems lack that flag. */
	if (errno != EINVAL && errno != ENOSYS)
		return errno;
	if (fstatat(directory, to, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW) == 0)
		return EEXIST;
	return renameat(directory, from, directory, to) == 0 ? 0 : errno;
}
