#include "sampling/proc/synthesize.h"

#include "os/file.h"

enum {
	LINES_A_STEP = 1024,
	THREADS_A_STEP = 128,
	LARGEST_SEGMENT_GAP = 4 * MIB,
};

static struct record synthetic(enum record_type type, pid_t pid, pid_t tid)
{
	return (struct record){ .type = type, .pid = pid, .tid = tid, .synthetic = true };
}

static void synthesize_comm(const struct host *host, struct record record, struct record_sink sink)
{
	auto_free char *name = file_text("%s/%d/task/%d/comm", host->proc, record.pid, record.tid);

	if (!name)
		return;
	snprintf(record.comm.name, sizeof record.comm.name, "%s", name);
	sink_take(sink, &record);
}

void synthesize_thread(const struct host *host, pid_t pid, pid_t tid, struct record_sink sink)
{
	synthesize_comm(host, synthetic(RECORD_COMM, pid, tid), sink);
}

/* The maps of a leader that has exited are empty, but any living thread has the same. */
static FILE *open_maps(const struct host *host, const struct process_scan *scan)
{
	vec_foreach(tid, &scan->tids) {
		FILE *maps = file_open("%s/%d/task/%d/maps", host->proc, scan->pid, *tid);
		int first = maps ? getc(maps) : EOF;

		if (first != EOF) {
			ungetc(first, maps);
			return maps;
		}
		if (maps)
			fclose(maps);
	}
	return NULL;
}

static void synthesize_leader(const struct host *host, pid_t pid, struct record_sink sink)
{
	struct record leader = synthetic(RECORD_COMM, pid, pid);
	struct task_status status;

	leader.comm.follows_maps = true;
	if (procfs_status(host, pid, &status))
		leader.comm.parent = status.parent;
	synthesize_comm(host, leader, sink);
}

static void emit_map(const struct process_scan *scan, struct mapping map, struct record_sink sink)
{
	struct record record = synthetic(RECORD_MAP, scan->pid, scan->pid);

	record.map = map;
	sink_take(sink, &record);
}

/*
 * Anonymous code just before a later part of a file may be that file's text, moved. The kernel
 * would have told of the text and then of what replaced it, so the same is told here.
 */
static void suggest_moved_text(const struct process_scan *scan, struct mapping file,
			       struct record_sink sink)
{
	struct mapping code = { scan->anonymous_start, scan->anonymous_end, 0, ANONYMOUS_MAP_NAME };

	if (!code.end || !file.offset || file.start - code.end > LARGEST_SEGMENT_GAP)
		return;
	file.offset -= file.start - code.start;
	file.start = code.start;
	file.end = code.end;
	file.data = false;
	emit_map(scan, file, sink);
	emit_map(scan, code, sink);
}

static void scan_line(struct process_scan *scan, const struct maps_line *line,
		      struct record_sink sink)
{
	struct mapping map = {
		line->start,
		line->end,
		line->offset,
		*line->path ? line->path : ANONYMOUS_MAP_NAME,
		{ .device = line->device, .inode = line->inode },
		!line->executable,
	};

	if (line->executable || (line->readable && scan->data))
		emit_map(scan, map, sink);
	if (!mapping_is_anonymous(&map)) {
		suggest_moved_text(scan, map, sink);
		scan->anonymous_end = 0;
	} else if (line->executable) {
		scan->anonymous_start = map.start;
		scan->anonymous_end = map.end;
	}
}

static void scan_maps(struct process_scan *scan, struct record_sink sink)
{
	auto_free char *text = NULL;
	struct maps_line line;
	size_t capacity = 0;

	for (int count = 0; count < LINES_A_STEP; count++) {
		if (getline(&text, &capacity, scan->maps) < 0) {
			fclose(scan->maps);
			scan->maps = NULL;
			return;
		}
		if (procfs_parse_maps_line(text, &line))
			scan_line(scan, &line, sink);
	}
}

bool process_scan_step(struct process_scan *scan, const struct host *host, struct record_sink sink)
{
	bool reads_maps = !scan->started || scan->maps;

	if (!scan->started) {
		scan->started = true;
		file_list_numbers(&scan->tids, "%s/%d/task", host->proc, scan->pid);
		scan->maps = open_maps(host, scan);
	}
	if (scan->maps)
		scan_maps(scan, sink);
	if (reads_maps && !scan->maps)
		synthesize_leader(host, scan->pid, sink);
	for (int count = 0; !scan->maps && scan->tids.count && count < THREADS_A_STEP; count++) {
		pid_t tid = scan->tids.items[--scan->tids.count];

		if (tid != scan->pid)
			synthesize_thread(host, scan->pid, tid, sink);
	}
	return scan->maps || scan->tids.count;
}

void process_scan_deinit(struct process_scan *scan)
{
	cleanup_file(&scan->maps);
	vec_free(&scan->tids);
}
