#include "store/directory.h"

#include "base/hash.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "os/file.h"
#include "os/write_path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

/* A file's times have the grain of the kernel's tick. */
#define TIME_GRAIN (50 * MILLISECOND)
/* A recorder that was killed holds the lock until its last write has ended. */
#define LOCK_PATIENCE (500 * MILLISECOND)

/* The file itself, and those that SQLite keeps beside it. */
static const char *const suffixes[] = { "", "-wal", "-shm" };

/* 0 if it is not one of a store's files. */
static uint64_t number_of(const char *name)
{
	size_t digits = strspn(name, "0123456789");

	return digits && digits < 18 && name[digits] == '-' && text_ends_with(name, "Z.heat")
		       ? strtoull(name, NULL, 10)
		       : 0;
}

static int compare_paths(const void *a, const void *b)
{
	return COMPARE(number_of(text_base_name(*(char *const *)a)),
		       number_of(text_base_name(*(char *const *)b)));
}

int store_list_files(const char *directory, string_vec *paths)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };

	if (!file_list(&names, "%s", directory))
		return errno;
	vec_foreach(name, &names)
		if (number_of(*name))
			vec_push(paths, xasprintf("%s/%s", directory, *name));
	vec_sort(paths, compare_paths);
	return 0;
}

struct file_state store_file_state(const char *path)
{
	struct file_state state = { .stamp = hash_string(path) };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		auto_free char *name = xasprintf("%s%s", path, suffixes[i]);
		struct stat status;

		if (stat(name, &status) != 0)
			continue;
		uint64_t bytes = (uint64_t)MAX(status.st_size, status.st_blocks * 512);
		uint64_t modified = timespec_nanoseconds(status.st_mtim);

		state.exists |= !i;
		state.bytes += bytes;
		state.log_bytes += i == 1 ? bytes : 0;
		if (i < 2) {
			state.modified = MAX(state.modified, modified);
			state.stamp = hash_mix(hash_mix(state.stamp, bytes), modified);
		}
	}
	if (clock_read(CLOCK_REALTIME) - state.modified < TIME_GRAIN)
		state.stamp = 0;
	return state;
}

/* The file goes last, as a log without its file would never be found again. */
void store_remove_file(const char *path)
{
	for (size_t i = COUNT_OF(suffixes); i-- > 0;) {
		auto_free char *name = xasprintf("%s%s", path, suffixes[i]);

		unlink(name);
	}
}

/* Root does not follow another user's link to it. */
static int open_directory(const char *name, int *fd)
{
	auto_free char *plain = xstrdup(name);

	for (size_t length = strlen(plain); length > 1 && plain[length - 1] == '/';)
		plain[--length] = '\0';
	auto_write_path struct write_path path;
	int problem = write_path_resolve(&path, plain);

	if (problem && problem != EISDIR)
		return problem;
	if (!problem && !write_path_exists(&path) && mkdirat(path.directory, path.name, 0700) != 0)
		return errno;
	*fd = open(plain, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? errno : 0;
}

static bool lock(int fd)
{
	uint64_t deadline = clock_now() + LOCK_PATIENCE;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK || clock_now() > deadline)
			return false;
		usleep(10000);
	}
	return true;
}

static int set_access(const struct claimed_store *store, int fd, mode_t mode)
{
	struct stat status;

	if (fstat(fd, &status) != 0 ||
	    (status.st_gid != store->group && fchown(fd, (uid_t)-1, store->group) != 0))
		return errno;
	return fchmod(fd, mode) == 0 ? 0 : errno;
}

/* With the set-group-ID bit, the files that SQLite creates get the group too. */
static int set_all_access(const struct claimed_store *store, bool has_group)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	int problem = store_list_files(store->path, &paths);

	vec_foreach(path, &paths) {
		for (size_t i = 0; !problem && i < COUNT_OF(suffixes); i++) {
			auto_free char *name = xasprintf("%s%s", *path, suffixes[i]);
			auto_close int fd =
				open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

			problem = fd < 0 ? 0 : set_access(store, fd, store->file_mode);
		}
	}
	struct stat status;

	if (problem || !has_group)
		return problem;
	return fstat(store->fd, &status) == 0
		       ? set_access(store, store->fd, (status.st_mode & 0777) | S_ISGID | 0750)
		       : errno;
}

bool store_claim(struct claimed_store *store, const struct store_settings *settings,
		 struct error *error)
{
	const char *name = settings->path;
	struct stat status;

	*store = (struct claimed_store){ NULL, -1, settings->has_group ? 0640 : 0600,
					 settings->has_group ? settings->group : getegid() };
	int problem = open_directory(name, &store->fd);

	if (!problem && (fstat(store->fd, &status) != 0 || !(store->path = realpath(name, NULL)) ||
			 access(name, W_OK) != 0))
		problem = errno;
	if (problem == EACCES)
		return fail(
			error,
			_("cannot write the store %s: %s; run heattop with sudo, or choose another with --store"),
			name, strerror(problem));
	if (problem)
		return fail(error, _("cannot write the store %s: %s"), name,
			    write_problem_text(problem));
	if (status.st_uid != geteuid() || status.st_mode & S_IWOTH ||
	    (status.st_mode & S_IWGRP && status.st_gid != getegid()))
		return fail(
			error,
			_("other users may write in %s, so it cannot hold a store; name a new directory below it"),
			name);
	if (!lock(store->fd))
		return errno == EWOULDBLOCK
			       ? fail(error, _("another recorder is writing the store %s"), name)
			       : fail(error, _("cannot lock the store %s: %s"), name,
				      strerror(errno));
	problem = set_all_access(store, settings->has_group);
	return !problem ||
	       fail(error, _("cannot set who may read the store %s: %s"), name, strerror(problem));
}

void store_release(struct claimed_store *store)
{
	close_fd(&store->fd);
	free(store->path);
	store->path = NULL;
}

bool store_is_in_place(const struct claimed_store *store)
{
	struct stat held, named;

	return fstat(store->fd, &held) == 0 && stat(store->path, &named) == 0 &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

int store_create_file(const struct claimed_store *store, uint64_t wall, char **path)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	int problem = store_list_files(store->path, &paths);
	uint64_t last = paths.count ? number_of(text_base_name(vec_last(&paths))) : 0;
	char date[32];

	if (problem)
		return problem;
	strftime(date, sizeof date, "%Y%m%dT%H%M%SZ",
		 gmtime_r(&(time_t){ (time_t)(wall / SECOND) }, &(struct tm){ 0 }));
	auto_free char *name = xasprintf("%s/%06" PRIu64 "-%s.heat", store->path, last + 1, date);
	auto_close int fd = openat(store->fd, text_base_name(name),
				   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;
	if ((problem = set_access(store, fd, store->file_mode))) {
		unlink(name);
		return problem;
	}
	fsync(store->fd);
	*path = xstrdup(name);
	return 0;
}
