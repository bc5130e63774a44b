#include "dso/recorded_file.h"

#include "base/clock.h"
#include "base/text.h"
#include "debuginfo/perf_cache.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"

#include <errno.h>
#include <sys/stat.h>

static int open_in_symfs(const struct symbol_options *options, const char *path)
{
	auto_close int root = options->symfs ? open_root(options->symfs) : -1;

	return root >= 0 ? open_regular_in(root, path) : -1;
}

/* A long build id is only the start of its file's name. */
static void add_by_build_id(string_vec *paths, const char *directory, const struct build_id *id)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };
	auto_free char *path = build_id_path(directory, id, "");
	const char *start = text_base_name(path);

	file_list(&names, "%.*s", (int)(start - path), path);
	vec_foreach(name, &names) {
		const char *rest = text_after(*name, start);

		if (rest && !strchr(rest, '.'))
			vec_push(paths, xasprintf("%s%s", path, rest));
	}
}

static int open_by_build_id(const struct mapped_file *file, const struct symbol_options *options)
{
	/* The last is the form of an older perf. */
	static const char *const parts[] = { "/elf", "/vdso", "" };
	const struct build_id *id = &file->identity.build_id;
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	int fd = open_in_symfs(options, file->path);

	vec_push(&paths, xstrdup(file->path));
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		vec_push(&paths, perf_cache_path(id, parts[i]));
	vec_foreach(directory, &options->debug_directories)
		add_by_build_id(&paths, *directory, id);
	for (size_t next = 0; fd < 0 || !file_has_build_id(fd, id); next++) {
		close_fd(&fd);
		if (next == paths.count)
			break;
		fd = paths.items[next] ? open_regular(paths.items[next]) : -1;
	}
	return fd;
}

/* Without a build id, only the very file on the very machine will do, unchanged since. */
static int open_unchanged(const struct mapped_file *file, const struct origin *origin)
{
	const struct file_identity *identity = &file->identity;
	bool may_be_here = origin->is_here || (!*origin->hostname && identity->inode);
	auto_close int fd = may_be_here ? open_regular(file->path) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    timespec_nanoseconds(status.st_ctim) > origin->ended_at)
		return -1;
	return !identity->inode || file_has_inode(fd, identity) ? take_fd(&fd) : -1;
}

int recorded_file_open(const struct mapped_file *file, const struct origin *origin,
		       const struct symbol_options *options)
{
	int fd = file->identity.build_id.size ? open_by_build_id(file, options)
					      : open_in_symfs(options, file->path);

	if (fd < 0 && !file->identity.build_id.size)
		fd = open_unchanged(file, origin);
	errno = ENOENT;
	return fd;
}
