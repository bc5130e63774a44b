#include "report/output.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "os/draft.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "os/write_whole.h"
#include "report/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

bool output_fail(const char *name, int problem, struct error *error)
{
	if (!name)
		return fail(error, _("cannot write the report: %s"), write_problem_text(problem));
	return fail(error, _("cannot write %s: %s"), name, write_problem_text(problem));
}

bool output_may_recover(const struct document *document, int problem)
{
	switch (problem) {
	case ENOENT:
	case ENOTDIR:
	case EACCES:
	case EROFS:
	case ENOSPC:
	case EDQUOT:
	case ESTALE:
	case ENOTCONN:
	case EIO:
	case EMFILE:
	case ENFILE:
		return !document->is_streamed;
	default:
		return false;
	}
}

static int resolve_and_check(struct write_path *path, const char *name)
{
	int problem = write_path_resolve(path, name);

	if (problem)
		return problem;
	return write_path_holds_recording(path) ? REFUSED_RECORDING : write_path_check(path);
}

int output_check(const char *name)
{
	auto_write_path struct write_path path;

	return resolve_and_check(&path, name);
}

static int write_part(int fd, struct document *document, size_t from, size_t to)
{
	return write_whole(fd, buffer_text(&document->text) + from, to - from,
			   &document->progress_at);
}

int output_to_descriptor(int fd, struct document *document)
{
	return write_part(fd, document, 0, document->text.length);
}

/* As a run that was killed in the middle of a write leaves it. */
static bool ends_in_mid_line(const struct write_path *path)
{
	char last = '\n';

	if (!S_ISREG(path->status.st_mode) || !path->status.st_size)
		return false;
	auto_close int fd = open_by_handle(path->handle);

	file_read_at(fd, &last, 1, (uint64_t)path->status.st_size - 1);
	return last != '\n';
}

static int append(const struct write_path *path, bool has_lines, struct document *document)
{
	auto_close int fd = -1;
	int problem = write_path_open(path, document->is_streamed ? 0 : O_APPEND, 0666, &fd);

	if (!problem && has_lines && ends_in_mid_line(path))
		problem = write_whole(fd, "\n", 1, NULL);
	if (!problem)
		problem = output_to_descriptor(fd, document);
	if (problem && !write_path_exists(path) && lseek(fd, 0, SEEK_END) == 0)
		unlinkat(path->directory, path->name, 0);
	return problem;
}

/* The part that needs new room is written first, so that a full disk leaves the old text whole. */
static int overwrite(const struct write_path *path, struct document *document)
{
	size_t size = document->text.length;
	auto_close int fd = -1;
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
		return EFBIG;
	int problem = write_path_open(path, 0, 0666, &fd);

	if (problem)
		return problem;
	off_t end = lseek(fd, 0, SEEK_END);

	if (end < 0)
		return errno;
	size_t overlap = (size_t)MIN(end, (off_t)size);

	if ((problem = write_part(fd, document, overlap, size)))
		return problem;
	lseek(fd, 0, SEEK_SET);
	if ((problem = write_part(fd, document, 0, overlap)))
		return problem;
	return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
}

/*
 * A draft cannot stand in for a file that has hard links, is a mount point, lies in a directory
 * that we may not change, or has an owner that we may not give it. Such a file is overwritten.
 */
static int replace(const struct write_path *path, struct document *document)
{
	if (!path->is_descriptor && !write_path_has_hard_links(path)) {
		auto_draft struct draft draft;

		if (draft_create(&draft, path, 0600) == 0 && draft_copy_access(&draft)) {
			int problem = output_to_descriptor(draft.fd, document);

			if (problem || draft_publish(&draft) == 0)
				return problem;
		}
	}
	return overwrite(path, document);
}

static int create(const struct write_path *path, enum write_mode mode, struct document *document)
{
	auto_draft struct draft draft;
	int problem = draft_create(&draft, path, document->is_private ? 0600 : 0666);

	if (problem || (problem = output_to_descriptor(draft.fd, document)))
		return problem;
	return mode == WRITE_NEW ? draft_publish_new(&draft) : draft_publish(&draft);
}

/* The ending is kept, so that whatever collects such files by their ending finds this one too. */
static int move_aside(const struct write_path *path)
{
	const char *name = path->name;
	size_t length = strlen(name) - (text_ends_with(name, ".gz") ? strlen(".gz") : 0);
	const char *dot = memrchr(name, '.', length), *ending = dot ? dot : name + length;
	int problem = EEXIST;

	for (unsigned number = 1; problem == EEXIST; number++) {
		auto_free char *other =
			xasprintf("%.*s.%u%s", (int)(ending - name), name, number, ending);

		problem = write_path_rename_new(path, name, other);
	}
	return problem;
}

int output_to_file(const char *name, enum write_mode mode, struct document *document)
{
	auto_write_path struct write_path path;
	int problem = resolve_and_check(&path, name);
	bool exists = write_path_exists(&path);

	if (problem)
		return problem;
	if (exists && mode == WRITE_NEW)
		return EEXIST;
	document->is_streamed = exists && !S_ISREG(path.status.st_mode);
	if (path.stream >= 0)
		return output_to_descriptor(path.stream, document);
	if (mode == WRITE_APPEND || document->is_streamed)
		return append(&path, !format_name_is_gzip(name), document);
	if (!exists)
		return create(&path, mode, document);
	if (mode == WRITE_DISPLACE && path.status.st_size && !path.is_descriptor)
		problem = move_aside(&path);
	return problem ? problem : replace(&path, document);
}
