#include "runtime/jit/jit_files.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"
#include "os/statx.h"

#include <fcntl.h>
#include <sys/stat.h>

/* File times and start times both come from coarse clocks. */
#define TIMESTAMP_SLACK (20 * MILLISECOND)
#define SEEK_NAMESAKE_EVERY (2 * SECOND)

enum {
	PIECE_SIZE = 256 * KIB,
	FINGERPRINTED = 2 * KIB, /* at each end */
};

static const char *path_of(const struct jit_files *files, enum jit_file_kind kind)
{
	return kind == JIT_MAP ? files->map_path : files->dump_path;
}

bool jit_files_are_mid_poll(const struct jit_files *files)
{
	return files->files[JIT_MAP].has_more || files->files[JIT_DUMP].has_more;
}

bool jit_files_are_done(const struct jit_files *files)
{
	return files->has_ended && !jit_files_are_mid_poll(files);
}

void jit_files_abandon(struct jit_files *files)
{
	for (struct jit_file *file = files->files; file < files->files + JIT_FILE_KINDS; file++) {
		free(file->piece.bytes);
		file->piece.bytes = NULL;
		file->has_more = file->has_gap = file->was_rewritten = false;
	}
	files->has_ended = true;
}

static uint64_t fingerprint(int fd, uint64_t end)
{
	char bytes[2 * FINGERPRINTED];
	size_t part = MIN(end, FINGERPRINTED), size = file_read_at(fd, bytes, part, 0);

	return hash_bytes(bytes, size + file_read_at(fd, bytes + size, part, end - part));
}

/* The fingerprint comes first, so that a rewrite between the two is noticed at the next poll. */
static void read_piece(struct jit_file *file, int fd)
{
	struct jit_piece *piece = &file->piece;
	size_t size = MIN(PIECE_SIZE, file->size - file->done);

	file->read_to = file->done + size;
	file->fingerprint = fingerprint(fd, file->read_to);
	piece->bytes = xmalloc(size);
	piece->offset = file->done;
	piece->size = file_read_at(fd, piece->bytes, size, file->done);
	piece->doubt = file->doubt;
}

/* It changes when the clock is set, and with a suspend. */
static uint64_t clock_offset(const struct host *host)
{
	return host_wall_time(host) - clock_now();
}

/* A file's time dates its last line, unless the clock may have jumped since that was written. */
static void date_growth(const struct jit_files *files, struct jit_file *file,
			const struct host *host)
{
	uint64_t now = clock_now(), offset = clock_offset(host), wall = now + offset;
	bool was_set = file->modified > wall + TIMESTAMP_SLACK ||
		       MAX(offset, files->clock_offset) - MIN(offset, files->clock_offset) >
			       TIMESTAMP_SLACK;
	uint64_t age = subtract_or_zero(wall, file->modified);
	uint64_t written = subtract_or_zero(now, age);
	uint64_t by = was_set ? now : written + MIN(age, TIMESTAMP_SLACK);

	file->piece = (struct jit_piece){ .after = MIN(files->polled_at, by),
					  .by = by,
					  .end_after = was_set ? 0 : written };
}

/* Anyone can leave a file in /tmp. */
static enum jit_refusal judge(const struct jit_files *files, enum jit_file_kind kind, uid_t owner,
			      uint64_t unread)
{
	if (owner && owner != files->status.uid && owner != files->status.effective_uid)
		return JIT_OF_ANOTHER_USER;
	return kind == JIT_MAP && unread > MAX_JIT_MAP_SIZE ? JIT_TOO_LARGE : JIT_ACCEPTED;
}

/* By the wall clock; FOREVER if the file system does not say. */
static uint64_t birth_time(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return FOREVER;
	return (uint64_t)status.stx_btime.tv_sec * SECOND + status.stx_btime.tv_nsec;
}

/* `zero` is the wall time of record time 0. */
static void date_map(struct jit_files *files, int fd, uint64_t zero, uint64_t slack)
{
	uint64_t born = birth_time(fd);

	files->map_begun_at = born == FOREVER ? 0 : subtract_or_zero(born + slack, zero);
}

static bool predates_program(const struct jit_files *files, uint64_t file_time)
{
	return file_time <
	       subtract_or_zero(files->earliest_boot_time + files->program_start, TIMESTAMP_SLACK);
}

/* For a map that is first seen after the program wrote to it. Its last line is surely its own. */
static void doubt_old_lines(struct jit_files *files, const struct host *host, int fd,
			    const struct stat *status)
{
	if (predates_program(files, birth_time(fd)) && !files->starts_map_anew &&
	    map_hold_of(host, files->pid, status) != MAP_HELD_FROM_START)
		files->files[JIT_MAP].doubt =
			(struct jit_doubt){ (uint64_t)status->st_size,
					    map_own_addresses(host, files->pid) };
}

/* Of two processes that share a map, one that alone has it open, and accounts for its size, wrote
 * it. */
static void doubt_shared_lines(struct jit_files *files, const struct host *host,
			       const struct stat *status, bool is_new)
{
	if (!files->namesake &&
	    (is_new || files->begun_at > files->namesake_sought_at + SEEK_NAMESAKE_EVERY)) {
		files->namesake_sought_at = files->begun_at;
		files->namesake = map_find_namesake(host, files->pid, files->status.inner_pid,
						    files->map_path, status);
	}
	if (!files->namesake || files->files[JIT_MAP].doubt.before == UINT64_MAX)
		return;
	if (map_hold_of(host, files->pid, status) != MAP_HELD_FROM_START ||
	    map_hold_of(host, files->namesake, status))
		files->files[JIT_MAP].doubt =
			(struct jit_doubt){ UINT64_MAX, map_own_addresses(host, files->pid) };
}

/* Sets where reading goes on. Returns false if the file is as it was. */
static bool note_change(struct jit_files *files, enum jit_file_kind kind, const struct host *host,
			int fd, const struct stat *status)
{
	struct jit_file *file = &files->files[kind];
	uint64_t modified = timespec_nanoseconds(status->st_mtim), size = (uint64_t)status->st_size;
	bool is_stale = predates_program(files, modified);

	if (status->st_ino == file->inode && modified == file->modified && size == file->size)
		return false;
	/* A write changes the time before the size, which must not get a large map refused. */
	bool has_grown = status->st_ino == file->inode &&
			 (size > file->size || (size == file->size && size > MAX_JIT_MAP_SIZE)) &&
			 file->fingerprint == fingerprint(fd, file->read_to);
	bool was_followed = file->done && !file->refusal;

	file->refusal =
		judge(files, kind, status->st_uid,
		      was_followed && has_grown ? subtract_or_zero(size, file->done) : size);
	file->has_gap |= was_followed && file->refusal;
	if (status->st_ino != file->inode && kind == JIT_MAP)
		date_map(files, fd, clock_offset(host), TIMESTAMP_SLACK);
	if (status->st_ino != file->inode)
		log_info("found %s of process %d%s", path_of(files, kind), files->pid,
			 is_stale ? ", but it is older than the program" : "");
	if (file->refusal || is_stale) {
		/* What it has already gained must never be taken for growth. */
		file->done = file->read_to = size;
		file->fingerprint = fingerprint(fd, size);
	} else if (!has_grown) {
		file->done = file->read_to = 0;
		file->fingerprint = fingerprint(fd, 0);
		file->was_rewritten = was_followed;
		file->doubt = (struct jit_doubt){ 0 };
	}
	if (kind == JIT_MAP && file->done < size) {
		if (!file->inode)
			doubt_old_lines(files, host, fd, status);
		doubt_shared_lines(files, host, status, !file->done);
	}
	file->inode = status->st_ino;
	file->modified = modified;
	file->size = size;
	return true;
}

/* The piece may hold what was written since the file was dated, even by the next program. */
static void allow_for_late_writes(struct jit_file *file, int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || timespec_nanoseconds(status.st_mtim) != file->modified)
		file->piece.by = clock_now();
}

static void read_file(struct jit_files *files, enum jit_file_kind kind, int root,
		      const struct host *host, bool goes_on)
{
	struct jit_file *file = &files->files[kind];
	const char *path = path_of(files, kind);
	auto_close int fd = path && (!goes_on || file->has_more) ? open_regular_in(root, path) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    (goes_on ? status.st_ino != file->inode : !note_change(files, kind, host, fd, &status)))
		return;
	if (!goes_on)
		date_growth(files, file, host);
	if (file->done < file->size) {
		read_piece(file, fd);
		allow_for_late_writes(file, fd);
	}
}

static bool is_our_root(int root)
{
	struct stat theirs, ours;
	auto_close int their_tmp = resolve_in(root, "/tmp");

	return their_tmp >= 0 && fstat(their_tmp, &theirs) == 0 && stat("/tmp", &ours) == 0 &&
	       theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

bool jit_process_lives(const struct jit_files *files, const struct host *host)
{
	return files->start_time && procfs_start_time(host, files->pid) == files->start_time;
}

static void meet_process(struct jit_files *files, const struct host *host, int root)
{
	auto_free char *directory =
		files->map_directory ? files->map_directory(host, files->pid) : NULL;

	snprintf(files->map_path, sizeof files->map_path, "%s/perf-%d.map",
		 directory ? directory : "/tmp", files->status.inner_pid);
	files->start_time = procfs_start_time(host, files->pid);
	files->earliest_boot_time = host_boot_time(host);
	files->clock_offset = clock_offset(host);
	files->program_start = files->start_time;
	if (files->program_since)
		files->program_start =
			MAX(files->start_time,
			    subtract_or_zero(files->program_since + files->clock_offset,
					     files->earliest_boot_time));
	files->shares_our_root = is_our_root(root);
}

static int open_process_root(struct jit_files *files, const struct host *host, bool goes_on)
{
	int root = procfs_open_root(host, files->pid);

	if (root < 0)
		root = procfs_open_root(host, files->tid);
	if (root >= 0 && !*files->map_path && procfs_status(host, files->pid, &files->status))
		meet_process(files, host, root);
	if (root >= 0 && jit_process_lives(files, host))
		return root;
	files->has_ended = root >= 0 ? files->start_time : !procfs_start_time(host, files->pid);
	if (root < 0 && files->shares_our_root && (goes_on || !files->had_last_look)) {
		files->had_last_look = true;
		return open_root("/");
	}
	close_fd(&root);
	return -1;
}

void jit_files_read(struct jit_files *files, const struct host *host)
{
	bool goes_on = jit_files_are_mid_poll(files);

	if (!goes_on)
		files->begun_at = clock_now();
	auto_close int root = open_process_root(files, host, goes_on);

	files->earliest_boot_time = MIN(files->earliest_boot_time, host_boot_time(host));
	for (enum jit_file_kind kind = 0; root >= 0 && kind < JIT_FILE_KINDS; kind++)
		read_file(files, kind, root, host, goes_on);
	if (!goes_on)
		files->clock_offset = clock_offset(host);
}

/* The earliest wall time that a time in a recording can stand for. */
static uint64_t earliest_wall_time(const struct origin *origin, uint64_t time)
{
	return subtract_or_zero(origin->started_at + time,
				origin->has_clock ? TIMESTAMP_SLACK : SECOND);
}

/* It must have been begun by then, and written to by that program rather than an earlier one. */
static bool is_of_recording(const struct jit_files *files, const struct host *host,
			    const struct origin *origin, int fd, const struct stat *status,
			    bool is_snapshot)
{
	uint64_t modified = timespec_nanoseconds(status->st_mtim), born = birth_time(fd);
	uint64_t since_boot = procfs_start_time(host, files->pid),
		 started_at = host_boot_time(host) + since_boot;
	uint64_t end = origin->ended_at + SECOND;
	bool still_runs = since_boot && started_at < end, has_birth = born != FOREVER;

	if (status->st_uid && status->st_uid != geteuid() && status->st_uid != origin->owner)
		return false;
	if ((has_birth && born > end) ||
	    (modified > end && (is_snapshot || !(has_birth || still_runs))))
		return false;
	return modified + TIMESTAMP_SLACK >= (still_runs && !files->program_since
						      ? started_at
						      : origin->started_at + files->program_since);
}

void jit_files_read_recorded(struct jit_files *files, const struct host *host,
			     const struct origin *origin, bool is_snapshot)
{
	struct jit_file *map = &files->files[JIT_MAP];
	struct stat status;

	files->has_ended = true;
	snprintf(files->map_path, sizeof files->map_path, "/tmp/perf-%d.map", files->pid);
	auto_close int fd = origin->is_of_this_boot ? open_regular(files->map_path) : -1;

	if (fd < 0 || fstat(fd, &status) != 0 || (size_t)status.st_size > MAX_JIT_MAP_SIZE ||
	    !is_of_recording(files, host, origin, fd, &status, is_snapshot))
		return;
	if (!map->has_more) {
		map->size = (uint64_t)status.st_size;
		map->modified = timespec_nanoseconds(status.st_mtim);
		date_map(files, fd, origin->started_at,
			 origin->has_clock ? TIMESTAMP_SLACK : SECOND);
	}
	if (files->program_since && !files->starts_map_anew &&
	    birth_time(fd) < earliest_wall_time(origin, files->program_since))
		map->doubt.before = map->size;
	/* Nothing dates a line, so an address with two names has none. */
	map->piece = (struct jit_piece){ .by = FOREVER };
	read_piece(map, fd);
}

bool jit_recorded_map_predates(const struct jit_files *files, const struct origin *origin,
			       uint64_t time)
{
	return files->files[JIT_MAP].modified < earliest_wall_time(origin, time);
}

static void parse_piece(struct jit_file *file, enum jit_file_kind kind, struct jit_code *code)
{
	struct jit_piece piece = file->piece;
	bool is_last = piece.offset + piece.size >= file->size;

	piece.end_after = is_last ? piece.end_after : 0;
	size_t done = (kind == JIT_MAP ? jit_parse_map : jit_parse_dump)(code, &piece);

	/* The rest of an endless line parses as nothing. */
	if (!done && kind == JIT_MAP && piece.size == PIECE_SIZE)
		done = piece.size;
	file->done += done;
	file->has_more = done && !is_last && file->done < file->size;
}

static void explain_file(const struct jit_files *files, enum jit_file_kind kind,
			 struct notices *notices)
{
	const char *path = path_of(files, kind);

	if (files->files[kind].refusal == JIT_OF_ANOTHER_USER)
		notices_set(
			notices, path,
			N_("%s is not used, because it does not belong to the user of process %d. Remove it, and have the process write it again."),
			path, files->pid);
	else if (files->files[kind].refusal == JIT_TOO_LARGE)
		notices_set(notices, path, N_("%s is not used, because it is larger than %zu MiB."),
			    path, MAX_JIT_MAP_SIZE / MIB);
	else if (files->files[kind].doubt.before == UINT64_MAX)
		notices_set(
			notices, path,
			N_("Processes %d and %d both write %s, each under its own pid namespace's number, so only lines that can be told apart are used. Give each container a /tmp of its own."),
			files->pid, files->namesake, path);
	else if (files->files[kind].doubt.before)
		notices_set(
			notices, path,
			N_("%s is older than the program of process %d, so its older lines are used only if they cannot be another program's. Remove it before the program starts."),
			path, files->pid);
	else if (path)
		notices_end(notices, path, 0);
}

bool jit_files_parse(struct jit_files *files, struct jit_code *code, struct notices *notices)
{
	code->incomplete_until = MAX(code->incomplete_until, files->map_begun_at);
	for (enum jit_file_kind kind = 0; kind < JIT_FILE_KINDS; kind++) {
		struct jit_file *file = &files->files[kind];

		if (file->was_rewritten && kind == JIT_MAP &&
		    (files->map_is_complete || !files->files[JIT_DUMP].done))
			jit_code_withdraw_all(code, files->polled_at);
		file->has_more = file->was_rewritten = false;
		file->piece.only_fills_gaps = files->map_is_complete && files->files[JIT_MAP].done;
		if (file->piece.bytes)
			parse_piece(file, kind, code);
		free(file->piece.bytes);
		file->piece.bytes = NULL;
		code->has_overflowed |= file->has_gap;
		file->has_gap = false;
		explain_file(files, kind, notices);
	}
	if (!jit_files_are_mid_poll(files))
		files->polled_at = files->begun_at;
	return jit_files_are_mid_poll(files);
}

bool jit_read_dumped(const struct jit_files *files, const struct host *host, uint64_t offset,
		     void *bytes, size_t size)
{
	auto_close int root =
		files->shares_our_root ? open_root("/") : procfs_open_root(host, files->pid);
	auto_close int fd =
		root >= 0 && files->dump_path ? open_regular_in(root, files->dump_path) : -1;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 &&
	       status.st_ino == files->files[JIT_DUMP].inode &&
	       file_read_at(fd, bytes, size, offset) == size;
}
