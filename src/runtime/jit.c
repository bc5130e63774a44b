#include "runtime/jit.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "runtime/jit_formats.h"

#include <fcntl.h>
#include <sys/stat.h>

/* File times and start times both come from coarse clocks. */
#define TIMESTAMP_SLACK (20 * MILLISECOND)

enum {
	PIECE_SIZE = 256 * KIB,
	TAIL_SIZE = 64,
};

typedef size_t jit_parser(struct jit_code *code, const struct jit_piece *piece);

enum runtime runtime_of_file(const char *name)
{
	static const struct {
		const char *prefix;
		enum runtime runtime;
	} files[] = {
		{ "libjvm.so", RUNTIME_JVM },     { "node", RUNTIME_NODE },
		{ "libnode.so", RUNTIME_NODE },   { "libcoreclr.so", RUNTIME_DOTNET },
		{ "beam.smp", RUNTIME_ERLANG },   { "python3", RUNTIME_PYTHON },
		{ "libpython3", RUNTIME_PYTHON },
	};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (text_after(name, files[i].prefix))
			return files[i].runtime;
	return RUNTIME_UNKNOWN;
}

static uint64_t hash_tail(int fd, uint64_t end)
{
	char tail[TAIL_SIZE];
	size_t size = MIN(end, sizeof tail);

	return hash_bytes(tail, file_read_at(fd, tail, size, end - size));
}

static void read_growth(struct jit *jit, struct jit_file *file, int fd, jit_parser *parse)
{
	uint64_t age = subtract_or_zero(clock_read(CLOCK_REALTIME), file->modified);
	uint64_t written = subtract_or_zero(clock_now(), age),
		 by = written + MIN(age, TIMESTAMP_SLACK);
	auto_free char *bytes = xmalloc(PIECE_SIZE);
	struct jit_piece piece = { .bytes = bytes, .after = MIN(jit->polled_at, by), .by = by };

	if (jit->recorded) /* nothing dates a line, so an address with two names has none */
		piece = (struct jit_piece){ .bytes = bytes, .by = FOREVER };

	while (file->done < file->size) {
		piece.offset = file->done;
		piece.size = file_read_at(fd, bytes, MIN(PIECE_SIZE, file->size - file->done),
					  file->done);
		piece.end_after =
			file->done + piece.size == file->size && !jit->recorded ? written : 0;
		size_t done = parse(&jit->code, &piece);

		if (!done && (piece.size < PIECE_SIZE || parse != jit_parse_map))
			break;
		/* The rest of an endless line parses as nothing. */
		file->done += done ? done : piece.size;
	}
	file->tail_hash = hash_tail(fd, MIN(file->done, file->size));
}

/* Anyone can leave a file in /tmp, and an earlier process may have had this pid. */
static bool is_trusted(const struct jit *jit, const struct jit_file *file,
		       const struct stat *status, struct notices *notices)
{
	uid_t owner = status->st_uid;

	if (owner && owner != jit->status.uid && owner != jit->status.effective_uid)
		notices_set(
			notices, file->path,
			N_("%s is not used, because it does not belong to the user of process %d. Remove it, and have the process write it again."),
			file->path, jit->pid);
	else if (file == &jit->map && (uint64_t)status->st_size > MAX_JIT_MAP_SIZE)
		notices_set(notices, file->path,
			    N_("%s is not used, because it is larger than %zu MiB."), file->path,
			    MAX_JIT_MAP_SIZE / MIB);
	else
		return timespec_nanoseconds(status->st_mtim) + TIMESTAMP_SLACK >= jit->started_at;
	return false;
}

static void poll_file(struct jit *jit, struct jit_file *file, int root, jit_parser *parse,
		      struct notices *notices)
{
	auto_close int fd = file->path ? open_regular_in(root, file->path) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return;
	uint64_t modified = timespec_nanoseconds(status.st_mtim), size = (uint64_t)status.st_size;

	if (status.st_ino == file->inode && modified == file->modified && size == file->size)
		return;
	if (!is_trusted(jit, file, &status, notices)) {
		/* What it has already gained must never be taken for growth. */
		file->done = size;
		file->tail_hash = hash_tail(fd, size);
	} else if (status.st_ino != file->inode || size <= file->size ||
		   file->tail_hash != hash_tail(fd, MIN(file->done, file->size))) {
		file->done = 0;
	}
	file->inode = status.st_ino;
	file->modified = modified;
	file->size = size;
	if (file->done < size)
		read_growth(jit, file, fd, parse);
}

static bool is_our_root(int root)
{
	struct stat theirs, ours;
	auto_close int their_tmp = resolve_in(root, "/tmp");

	return their_tmp >= 0 && fstat(their_tmp, &theirs) == 0 && stat("/tmp", &ours) == 0 &&
	       theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

bool jit_process_lives(const struct jit *jit, const struct host *host)
{
	uint64_t started_at = procfs_start_time(host, jit->pid);

	return started_at && started_at < jit->started_at + TIMESTAMP_SLACK;
}

static int open_process_root(struct jit *jit, const struct host *host)
{
	int root = procfs_open_root(host, jit->pid);

	if (root < 0)
		root = procfs_open_root(host, jit->tid);
	if (root >= 0 && !jit->map.path && procfs_status(host, jit->pid, &jit->status)) {
		jit->map.path = xasprintf("/tmp/perf-%d.map", jit->status.inner_pid);
		jit->started_at = procfs_start_time(host, jit->pid);
		jit->shares_our_root = is_our_root(root);
	} else if (root >= 0 && !jit_process_lives(jit, host)) {
		close_fd(&root);
	} else if (root < 0 && jit->shares_our_root && !jit->ended) {
		jit->ended = true; /* one last look, for what it wrote as it ended */
		root = open_root("/");
	}
	return root;
}

void jit_poll(struct jit *jit, const struct host *host, struct notices *notices)
{
	uint64_t now = clock_now();
	auto_close int root = open_process_root(jit, host);

	if (root >= 0 && jit->map.path) {
		poll_file(jit, &jit->map, root, jit_parse_map, notices);
		poll_file(jit, &jit->dump, root, jit_parse_dump, notices);
	}
	jit->polled_at = now;
}

/* It must have been begun by then, and written to by that process rather than an earlier one. */
static bool is_of_recording(const struct jit *jit, const struct host *host,
			    const struct origin *origin, const struct statx *status)
{
	uint64_t modified = (uint64_t)status->stx_mtime.tv_sec * SECOND + status->stx_mtime.tv_nsec;
	uint64_t born =
		status->stx_mask & STATX_BTIME ? (uint64_t)status->stx_btime.tv_sec * SECOND : 0;
	uint64_t started_at = procfs_start_time(host, jit->pid), end = origin->ended_at + SECOND;
	bool still_runs = started_at && started_at < end;

	if (status->stx_uid && status->stx_uid != geteuid() && status->stx_uid != origin->owner)
		return false;
	/* A JVM writes its whole map anew, for the code of that moment. */
	if (born > end ||
	    (modified > end && (jit->runtime == RUNTIME_JVM || !(born || still_runs))))
		return false;
	return modified + TIMESTAMP_SLACK >= (still_runs ? started_at : origin->started_at);
}

void jit_read_recorded(struct jit *jit, const struct host *host, const struct origin *origin)
{
	if (jit->recorded || !origin->is_of_this_boot)
		return;
	jit->recorded = true;
	jit->map.path = xasprintf("/tmp/perf-%d.map", jit->pid);
	auto_close int fd = open_regular(jit->map.path);
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
	    status.stx_size > MAX_JIT_MAP_SIZE || !is_of_recording(jit, host, origin, &status))
		return;
	jit->map.size = status.stx_size;
	read_growth(jit, &jit->map, fd, jit_parse_map);
}

static bool read_dumped(const struct jit *jit, const struct host *host,
			const struct jit_function *function, void *bytes)
{
	auto_close int root =
		jit->shares_our_root ? open_root("/") : procfs_open_root(host, jit->pid);
	auto_close int fd = root >= 0 ? open_regular_in(root, jit->dump.path) : -1;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == jit->dump.inode &&
	       file_read_at(fd, bytes, function->size, function->dumped_at) == function->size;
}

bool jit_read_function(struct jit *jit, const struct host *host,
		       const struct jit_function *function, void *bytes)
{
	uint32_t first = jit_code_find(&jit->code, function->start, FOREVER);
	uint32_t last = jit_code_find(&jit->code, function->start + function->size - 1, FOREVER);
	bool is_current = first == last && first && first != JIT_AMBIGUOUS &&
			  jit_code_function(&jit->code, first) == function;

	if (function->dumped_at && read_dumped(jit, host, function, bytes))
		return true;
	return is_current && jit_process_lives(jit, host) &&
	       procfs_read_memory(host, jit->pid, function->start, bytes, function->size) ==
		       function->size;
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;
	jit_code_deinit(&jit->code);
	free(jit->map.path);
	free(jit->dump.path);
	free(jit);
}
