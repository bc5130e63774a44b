#include "dso/mapped_file.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"
#include "os/task_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum {
	MAX_DESCRIPTORS_TRIED = 1024
};

enum route {
	BY_PATH,
	BY_REFERENCE, /* /proc's link to an open file */
	BY_MAP,       /* /proc's link to what is mapped at that address, under that name */
};

struct attempt {
	const struct mapped_file *file;
	const struct host *host;
	int fd, problem;
};

bool file_has_build_id(int fd, const struct build_id *wanted)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct build_id id =
		elf_file_open(&file, fd) ? elf_file_build_id(&file) : (struct build_id){ 0 };

	return build_id_matches(&id, wanted);
}

/* On btrfs and overlayfs, stat() and a map disagree about a file. So map it, and compare those. */
static bool maps_alike(int fd, const struct file_identity *identity)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	auto_fclose FILE *maps = page == MAP_FAILED ? NULL : file_open("/proc/self/maps");
	auto_free char *text = NULL;
	struct maps_line line;
	size_t capacity = 0;
	bool alike = false;

	while (maps && getline(&text, &capacity, maps) > 0)
		if (procfs_parse_maps_line(text, &line) && line.start == (uintptr_t)page)
			alike = line.device == identity->device && line.inode == identity->inode;
	if (page != MAP_FAILED)
		munmap(page, 1);
	return alike;
}

/* Some kernels give a record the device of the layer below, which nothing else shows. */
static bool is_on_overlay(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static bool has_inode_number(int fd, const struct stat *status,
			     const struct file_identity *identity)
{
	return (status->st_ino == identity->inode &&
		(status->st_dev == identity->device || is_on_overlay(fd))) ||
	       maps_alike(fd, identity);
}

static bool is_of_another_generation(int fd, const struct file_identity *identity)
{
	unsigned long generation = 0;

	return identity->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != identity->generation;
}

bool file_has_inode(int fd, const struct file_identity *identity)
{
	struct stat status;

	return fstat(fd, &status) == 0 && has_inode_number(fd, &status, identity) &&
	       !is_of_another_generation(fd, identity);
}

/* Inode numbers are reused, and a file that nothing runs can be rewritten in place. */
static bool changed_since_mapped(int fd, const struct stat *status, const struct mapped_file *file)
{
	uint64_t modified = timespec_nanoseconds(status->st_mtim);

	return is_of_another_generation(fd, &file->identity) ||
	       (modified > clock_to_wall(file->user.mapped_at) &&
		modified <= clock_read(CLOCK_REALTIME));
}

/* Returns an errno. */
static int check_identity(int fd, const struct mapped_file *file, enum route route)
{
	const struct file_identity *identity = &file->identity;
	struct stat status;

	if (identity->build_id.size)
		return file_has_build_id(fd, &identity->build_id) ? 0 : ENOENT;
	if (fstat(fd, &status) != 0)
		return errno;
	if (status.st_dev != identity->device && route == BY_MAP)
		return 0;
	if (!has_inode_number(fd, &status, identity))
		return ENOENT;
	return route == BY_PATH && changed_since_mapped(fd, &status, file) ? ESTALE : 0;
}

/* Takes `fd`. */
static bool consider(struct attempt *attempt, int fd, enum route route)
{
	int problem = fd < 0 ? errno : check_identity(fd, attempt->file, route);

	if (!problem) {
		attempt->fd = fd;
		return true;
	}
	if (problem == ESTALE ||
	    (problem == EACCES && route == BY_PATH && attempt->problem == ENOENT))
		attempt->problem = problem;
	close_fd(&fd);
	return false;
}

/* Takes `root`. */
static bool try_root(struct attempt *attempt, int root)
{
	auto_close int owned = root;

	return owned >= 0 &&
	       consider(attempt, open_regular_in(owned, attempt->file->path), BY_PATH);
}

static bool try_link(struct attempt *attempt, const char *directory, const char *name,
		     enum route route)
{
	auto_free char *link = xasprintf("%s/%d/%s%s", attempt->host->proc, attempt->file->user.tid,
					 directory, name);
	char target[PATH_MAX + sizeof DELETED_SUFFIX];
	ssize_t length = readlink(link, target, sizeof target - 1);

	if (length < 0)
		return false;
	target[length] = '\0';
	if (text_ends_with(target, DELETED_SUFFIX))
		target[length - strlen(DELETED_SUFFIX)] = '\0';
	if (route == BY_MAP && !text_ends_with(target, attempt->file->path))
		route = BY_REFERENCE; /* renamed, or something else by now */
	return consider(attempt, open_regular(link), route);
}

static bool try_exact_map(struct attempt *attempt)
{
	auto_free char *range = xasprintf("%" PRIx64 "-%" PRIx64, attempt->file->user.start,
					  attempt->file->user.end);

	return try_link(attempt, "map_files/", range, BY_MAP);
}

/* mprotect splits maps, and text that was moved leaves only its neighbours. */
static bool try_nearby_maps(struct attempt *attempt)
{
	CLEANUP(string_vec_free) string_vec ranges = { 0 };
	const struct file_user *user = &attempt->file->user;

	file_list(&ranges, "%s/%d/map_files", attempt->host->proc, user->tid);
	vec_foreach(range, &ranges) {
		const char *at = *range;
		uint64_t start, end;

		if (scan_hex(&at, &start) && *at++ == '-' && scan_hex(&at, &end) &&
		    start <= user->end && user->start <= end &&
		    try_link(attempt, "map_files/", *range, BY_MAP))
			return true;
	}
	return false;
}

/* Without the privilege for map_files, this is the only way to a memfd. */
static bool try_descriptors(struct attempt *attempt)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };

	if (text_after(attempt->file->path, "/memfd:"))
		file_list(&names, "%s/%d/fd", attempt->host->proc, attempt->file->user.tid);
	for (size_t i = 0; i < names.count && i < MAX_DESCRIPTORS_TRIED; i++)
		if (try_link(attempt, "fd/", names.items[i], BY_REFERENCE))
			return true;
	return false;
}

int file_user_open_root(const struct file_user *user, const struct host *host)
{
	int root = procfs_open_root(host, user->tid);

	for (size_t i = 0; root < 0 && i < COUNT_OF(user->ancestors) && user->ancestors[i] > 0; i++)
		root = procfs_open_root(host, user->ancestors[i]);
	return root;
}

/* As for a command that was run in a container from outside, and has ended. */
static bool try_other_namespaces(struct attempt *attempt, struct namespaces *namespaces)
{
	auto_close int root = procfs_open_root(attempt->host, attempt->file->user.tid);

	if (root >= 0)
		return false;
	CLEANUP(int_vec_free) int_vec members = { 0 };

	namespaces_list(namespaces, attempt->host, &members);
	vec_foreach(pid, &members)
		if (try_root(attempt, procfs_open_root(attempt->host, *pid)))
			return true;
	return false;
}

/* These need the lock on the task's memory, so they come after the ways that do not. */
static bool try_task(struct attempt *attempt)
{
	const struct file_user *user = &attempt->file->user;
	struct task_subject subject = task_subject(attempt->host, user->tid, "map_files");
	bool found = job_enter(task_resource(user->pid), subject.path) == 0 &&
		     (try_exact_map(attempt) || try_link(attempt, "", "exe", BY_REFERENCE) ||
		      try_nearby_maps(attempt) || try_descriptors(attempt));

	job_leave();
	return found;
}

int mapped_file_open(const struct mapped_file *file, const struct host *host,
		     struct namespaces *namespaces, const char *symfs)
{
	struct attempt attempt = { .file = file, .host = host, .fd = -1, .problem = ENOENT };

	/* Our own root too: /proc spells a chrooted process's paths as its reader sees them. */
	if (try_root(&attempt, file_user_open_root(&file->user, host)) ||
	    try_root(&attempt, open_root("/")) || try_task(&attempt) ||
	    try_other_namespaces(&attempt, namespaces) ||
	    (symfs && try_root(&attempt, open_root(symfs))))
		return attempt.fd;
	errno = attempt.problem;
	return -1;
}
