#include "sampling/waits/outsiders.h"

#define SCAN_AT_MOST_EVERY (250 * MILLISECOND)

struct outsider {
	uint64_t program, code_pages; /* as of its latest scan */
	uint64_t scanned_at;
	bool is_mapped;
};

void outsiders_deinit(struct outsiders *outsiders)
{
	u64map_foreach(slot, &outsiders->by_pid)
		free(slot->pointer);
	u64map_deinit(&outsiders->by_pid);
}

void outsiders_forget(struct outsiders *outsiders, pid_t pid)
{
	free(u64map_get_pointer(&outsiders->by_pid, (uint64_t)pid));
	u64map_remove(&outsiders->by_pid, (uint64_t)pid);
}

/* /proc shows the present, by when the process may have ended or become another program. */
static bool has_name(const struct host *host, pid_t tid, const char name[TRACED_NAME_SIZE])
{
	char comm[COMM_SIZE];

	return procfs_comm(host, tid, comm) && strncmp(comm, name, sizeof comm) == 0;
}

static bool scan(struct scanner *scanner, const struct record *report,
		 const struct traced_outsider *seen, bool is_new_program)
{
	struct record exec = { RECORD_COMM,        .time = report->time, .pid = report->pid,
			       .tid = report->tid, .synthetic = true,    .comm.exec = true };

	if (!has_name(scanner->host, report->tid, seen->name))
		return false;
	memcpy(exec.comm.name, seen->name, sizeof exec.comm.name - 1);
	if (is_new_program)
		sink_take(scanner->sink, &exec);
	return scanner_look_up(scanner, report->pid) &&
	       has_name(scanner->host, report->tid, seen->name);
}

void outsiders_observe(struct outsiders *outsiders, const struct record *report,
		       struct scanner *scanner)
{
	struct outsider *known = u64map_get_pointer(&outsiders->by_pid, (uint64_t)report->pid);
	struct traced_outsider seen;

	if (report->sample.raw_size < sizeof seen)
		return;
	memcpy(&seen, report->sample.raw, sizeof seen);
	if (known && known->is_mapped && known->program == seen.program &&
	    known->code_pages == seen.code_pages)
		return;
	if (known && report->time < known->scanned_at + SCAN_AT_MOST_EVERY) {
		known->is_mapped = false;
		return;
	}
	bool is_mapped = scan(scanner, report, &seen, !known || known->program != seen.program);

	outsiders_forget(outsiders, report->pid);
	u64map_set_pointer(&outsiders->by_pid, (uint64_t)report->pid,
			   xcopy(&(struct outsider){ is_mapped ? seen.program : 0, seen.code_pages,
						     report->time, is_mapped },
				 sizeof(struct outsider)));
}

bool outsider_is_mapped(const struct outsiders *outsiders, pid_t pid)
{
	const struct outsider *known = u64map_get_pointer(&outsiders->by_pid, (uint64_t)pid);

	return known && known->is_mapped;
}
