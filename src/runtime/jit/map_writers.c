#include "runtime/jit/map_writers.h"

#include "base/number.h"
#include "base/text.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/procfs.h"
#include "os/safe_open.h"
#include "os/task_reader.h"

#include <fcntl.h>
#include <limits.h>

/* What mmap() places freely lies this near the dynamic linker, in all but huge processes. */
#define NEAR_THE_LINKER (UINT64_C(64) << 30)

enum {
	MOST_DESCRIPTORS = 1024, /* a runtime opens its map early */
	MOST_MAPS_LINES = 65536,
	ATTEMPTS = 8,
	/* The kernel's flags of a task. */
	FORKED_WITHOUT_EXEC = 0x40,
	ADDRESSES_RANDOMISED = 0x400000,
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The name is looked at first, because a stat() of any other file could hang. */
static bool leads_to(const char *link, const struct stat *map, struct stat *status)
{
	char target[PATH_MAX] = "";

	return readlink(link, target, sizeof target - 1) > 0 && strstr(target, "/perf-") &&
	       stat(link, status) == 0 && is_same_file(status, map);
}

static enum map_hold hold_by(const struct host *host, pid_t pid, int fd, const struct stat *map)
{
	auto_free char *link = xasprintf("%s/%d/fd/%d", host->proc, pid, fd);
	enum map_hold hold = MAP_NOT_HELD;
	struct stat before, after;

	/* A write that is under way has changed the size, but not yet the position. */
	for (int attempt = 0; attempt < ATTEMPTS && leads_to(link, map, &before); attempt++) {
		auto_free char *text = file_text("%s/%d/fdinfo/%d", host->proc, pid, fd);
		const char *position = text ? text_after(text, "pos:") : NULL;
		const char *field = position ? strstr(text, "flags:") : NULL;
		unsigned long flags = field ? strtoul(field + strlen("flags:"), NULL, 8) : O_RDONLY;

		if ((flags & O_ACCMODE) == O_RDONLY)
			break;
		off_t written = strtoll(position, NULL, 10);

		if (!(flags & O_APPEND) && leads_to(link, map, &after) &&
		    before.st_size <= written && written <= after.st_size)
			return MAP_HELD_FROM_START;
		hold = MAP_HELD;
	}
	return hold;
}

enum map_hold map_hold_of(const struct host *host, pid_t pid, const struct stat *map)
{
	enum map_hold hold = MAP_NOT_HELD;

	for (int fd = 0; !hold && fd < MOST_DESCRIPTORS; fd++)
		hold = hold_by(host, pid, fd, map);
	return hold;
}

/* 0 if unknown. */
static ino_t pid_namespace_of(const struct host *host, pid_t pid)
{
	auto_free char *path = xasprintf("%s/%d/ns/pid", host->proc, pid);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool sees_file(const struct host *host, pid_t pid, const char *path, const struct stat *map)
{
	auto_close int root = procfs_open_root(host, pid);
	auto_close int fd = root >= 0 ? open_regular_in(root, path) : -1;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && is_same_file(&status, map);
}

static bool has_generated_code(const struct host *host, pid_t pid)
{
	auto_fclose FILE *maps = file_open("%s/%d/maps", host->proc, pid);
	auto_free char *text = NULL;
	struct maps_line line;
	size_t capacity = 0;

	for (int count = 0; maps && count < MOST_MAPS_LINES && getline(&text, &capacity, maps) > 0;
	     count++)
		if (procfs_parse_maps_line(text, &line) && line.executable &&
		    (!*line.path || strstr(line.path, "[anon") || strstr(line.path, "/memfd:")))
			return true;
	return false;
}

pid_t map_find_namesake(const struct host *host, pid_t pid, pid_t inner_pid, const char *path,
			const struct stat *map)
{
	CLEANUP(int_vec_free) int_vec others = { 0 };
	ino_t its_namespace = pid_namespace_of(host, pid), ours = pid_namespace_of(host, getpid());
	struct task_status status;

	file_list_numbers(&others, "%s", host->proc);
	vec_foreach(other, &others) {
		ino_t space = pid_namespace_of(host, *other);

		/* A status costs ten times as much to read. */
		if (*other == pid ||
		    (space && (space == its_namespace || (space == ours && *other != inner_pid))))
			continue;
		if (procfs_status(host, *other, &status) && status.inner_pid == inner_pid &&
		    sees_file(host, *other, path, map) &&
		    (has_generated_code(host, *other) || map_hold_of(host, *other, map)))
			return *other;
	}
	return 0;
}

struct address_range map_own_addresses(const struct host *host, pid_t pid)
{
	uint64_t flags = procfs_task_flags(host, pid),
		 linker = read_load_addresses(host, pid).linker;

	/* With 32 bits there is too little chance in it. */
	if (!(flags & ADDRESSES_RANDOMISED) || flags & FORKED_WITHOUT_EXEC ||
	    linker < 2 * NEAR_THE_LINKER)
		return (struct address_range){ 0 };
	return (struct address_range){ linker - NEAR_THE_LINKER, linker + NEAR_THE_LINKER };
}
