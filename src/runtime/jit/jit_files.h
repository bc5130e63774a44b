/*
 * Follows the perf map and the jitdump file of one process as they grow. A poll has steps: a job
 * reads the next piece of each file, and the owner parses those, until nothing is left. The state
 * is plain data, so that a job can work on a copy of it.
 */
#pragma once

#include "api/notices.h"
#include "os/procfs.h"
#include "perfdata/origin.h"
#include "runtime/jit/jit_formats.h"

/* The most that one poll reads. A map that is followed as it grows may be larger. */
#define MAX_JIT_MAP_SIZE (512 * MIB)

enum jit_file_kind {
	JIT_MAP,
	JIT_DUMP,
	JIT_FILE_KINDS
};

enum jit_refusal {
	JIT_ACCEPTED,
	JIT_OF_ANOTHER_USER,
	JIT_TOO_LARGE,
};

struct jit_file {
	uint64_t inode, modified, size; /* as of the poll's first step */
	uint64_t done;                  /* how much has been parsed */
	/* Of the bytes that were read, to tell a rewrite from growth. */
	uint64_t read_to, fingerprint;
	struct jit_doubt doubt;
	bool was_rewritten; /* just now, so what it gave earlier is withdrawn */
	enum jit_refusal refusal;
	bool has_gap;  /* it has just been refused, so what it gave earlier may be out of date */
	bool has_more; /* for this poll's next step */
	struct jit_piece piece; /* read, and yet to be parsed */
};

/* Start with { .pid = pid, .tid = pid }. */
struct jit_files {
	pid_t pid, tid;         /* the latter of any thread that was seen alive */
	char map_path[256];     /* in the process's root; "" until it has been seen alive */
	const char *dump_path;  /* likewise, borrowed; or NULL */
	uint64_t program_since; /* the record time of its fork or exec; or 0 */
	bool starts_map_anew;   /* its runtime never appends to an old map */
	bool map_is_complete;   /* so the jitdump file, which may break off, only adds to it */
	char *(*map_directory)(const struct host *host, pid_t pid); /* as a runtime's; or NULL */
	struct jit_file files[JIT_FILE_KINDS];
	uint64_t begun_at,
		polled_at; /* when the present poll began, and the last one that has ended */

	uint64_t map_begun_at; /* the record time by which the map was created; 0 if unknown */

	struct task_status status;
	uint64_t start_time;    /* of the process, since boot */
	uint64_t program_start; /* likewise, of its program if that is known */
	uint64_t clock_offset;  /* of the wall clock from the monotonic one, at the last poll */
	uint64_t earliest_boot_time; /* by the wall clock, of all that the polls have found */
	pid_t namesake; /* in another pid namespace, that was found to share the map; or 0 */
	uint64_t namesake_sought_at;
	bool shares_our_root;
	bool had_last_look; /* at what it wrote as it ended */
	bool has_ended;
};

/* A step's first half, which may block. */
void jit_files_read(struct jit_files *files, const struct host *host);

/*
 * The same for a process of a recording, whose perf map is read once if it is still on this
 * machine. `is_snapshot` says that its runtime writes the whole map anew each time.
 */
void jit_files_read_recorded(struct jit_files *files, const struct host *host,
			     const struct origin *origin, bool is_snapshot);

/* Whether the recorded process's map, as it was read, had been complete by that record time. */
bool jit_recorded_map_predates(const struct jit_files *files, const struct origin *origin,
			       uint64_t time);

/* A step's second half. Returns whether the poll needs another step. */
bool jit_files_parse(struct jit_files *files, struct jit_code *code, struct notices *notices);

/* Drops what has been read but not parsed, and ends all polls. */
void jit_files_abandon(struct jit_files *files);

/* Whether a poll has begun and needs another step. */
bool jit_files_are_mid_poll(const struct jit_files *files);

/* Whether no poll will find anything more. */
bool jit_files_are_done(const struct jit_files *files);

/* These two may block as well. */

/* Whether the process is still the one that wrote the files. */
bool jit_process_lives(const struct jit_files *files, const struct host *host);
/* Reads from the jitdump file, if that is still the same one. */
bool jit_read_dumped(const struct jit_files *files, const struct host *host, uint64_t offset,
		     void *bytes, size_t size);
