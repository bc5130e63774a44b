#include "sampling/proc/scanner.h"

#include "base/clock.h"
#include "base/log.h"
#include "os/task_reader.h"
#include "record/record_list.h"

#define ON_DEMAND_BUDGET (100 * MILLISECOND)
#define BACKGROUND_BUDGET (4 * MILLISECOND)
#define BACKGROUND_WAIT (50 * MILLISECOND)

enum {
	MOST_OVERDUE = 8, /* jobs, past which only processes that have samples are scanned */
	MOST_MISSED_MAPS = 4096,
};

struct range {
	uint64_t start, end;
};

/* What records that /proc may already reflect do to a process. */
struct changes {
	pid_t pid;
	bool replaced; /* by a fork or an exec, or by anything if records are lost */
	VEC(struct range) maps;
};

/* One step of one process's scan. */
struct scan_job {
	struct job job;
	struct scanner *scanner; /* NULL once that has ended; not for the worker */
	struct changes changes;  /* likewise */
	const struct host *host;
	struct process_scan scan;
	struct task_subject subject;
	struct record_list found;
	bool has_more;
};

static bool begins_gap(const struct record *record)
{
	return record->type == RECORD_LOST && record->lost.until && !record->lost.kernel_code;
}

static void note_change(struct changes *changes, const struct record *record)
{
	changes->replaced |= begins_gap(record);
	if (record->pid != changes->pid)
		return;
	if (record->type == RECORD_MAP)
		vec_push(&changes->maps, { record->map.start, record->map.end });
	changes->replaced |= (record->type == RECORD_COMM && record->comm.exec) ||
			     (record->type == RECORD_FORK && record->parent.pid != record->pid);
}

static void look_ahead(void *changes, const struct record_batch *batch,
		       const struct perf_event_header *bytes)
{
	struct record record;

	if (bytes->type != PERF_RECORD_SAMPLE && batch_decode(batch, bytes, &record))
		note_change(changes, &record);
}

static void note_pending(struct scanner *scanner, struct changes *changes)
{
	if (scanner->reader)
		reader_collect(scanner->reader, scanner->pending);
	order_peek(scanner->pending, (struct batch_sink){ look_ahead, changes });
}

bool scanner_finds_replaced(struct scanner *scanner, pid_t pid)
{
	struct changes changes = { pid };

	note_pending(scanner, &changes);
	vec_free(&changes.maps);
	return changes.replaced;
}

static bool holds_already(const struct record *record, const struct changes *changes)
{
	if (record->type == RECORD_MAP)
		vec_foreach(map, &changes->maps)
			if (map->start < record->map.end && record->map.start < map->end)
				return false;
	return !changes->replaced;
}

static void read_step(struct job *base)
{
	struct scan_job *job = (struct scan_job *)base;

	job->has_more = process_scan_step(&job->scan, job->host, record_list_sink(&job->found));
}

static void hand_on(struct scanner *scanner, struct scan_job *job)
{
	uint64_t now = clock_now();

	note_pending(scanner, &job->changes);
	vec_foreach(record, &job->found.records) {
		record->time = now;
		if (holds_already(record, &job->changes))
			sink_take(scanner->sink, record);
	}
}

/* Leaves the scan among the unfinished ones if it has more steps, and returns whether it does. */
static bool end_step(struct scan_job *job)
{
	struct scanner *scanner = job->scanner;

	if (scanner)
		hand_on(scanner, job);
	bool goes_on = scanner && job->has_more && !job->changes.replaced;

	if (goes_on)
		vec_push(&scanner->unfinished, job->scan);
	else
		process_scan_deinit(&job->scan);
	vec_free(&job->changes.maps);
	record_list_deinit(&job->found);
	free(job);
	return goes_on;
}

static void end_late_step(struct job *base)
{
	struct scan_job *job = (struct scan_job *)base;
	struct scanner *scanner = job->scanner;

	for (size_t i = scanner ? scanner->overdue.count : 0; i-- > 0;)
		if (scanner->overdue.items[i] == job)
			vec_remove(&scanner->overdue, i, 1);
	if (scanner && job->changes.maps.count >= MOST_MISSED_MAPS) {
		vec_push(&scanner->unfinished, { .pid = job->scan.pid, .data = scanner->data });
		job->scanner = NULL;
	}
	end_step(job);
}

/* Takes the scan. Returns whether its next step can follow at once. */
static bool step(struct scanner *scanner, struct process_scan scan, uint64_t longest_wait)
{
	struct scan_job *job = xcopy(
		&(struct scan_job){ .scanner = scanner,
				    .changes.pid = scan.pid,
				    .host = scanner->host,
				    .scan = scan,
				    .subject = task_subject(scanner->host, scan.pid, "maps") },
		sizeof *job);

	job->job = (struct job){ read_step, end_late_step, job->subject.path,
				 task_resource(scan.pid) };
	if (workers_call_within(scanner->workers, &job->job, longest_wait))
		return end_step(job);
	vec_push(&scanner->overdue, job);
	return false;
}

static struct process_scan take_last_unfinished(struct scanner *scanner)
{
	return scanner->unfinished.items[--scanner->unfinished.count];
}

static struct scan_job *find_overdue(const struct scanner *scanner, pid_t pid)
{
	vec_foreach(job, &scanner->overdue)
		if ((*job)->changes.pid == pid)
			return *job;
	return NULL;
}

bool scanner_look_up(struct scanner *scanner, pid_t pid)
{
	struct process_scan scan = { .pid = pid, .data = scanner->data };
	uint64_t deadline = clock_now() + ON_DEMAND_BUDGET;
	struct scan_job *overdue = find_overdue(scanner, pid);

	/* The background gives up much sooner than a sample should. */
	if (overdue && !workers_await(scanner->workers, &overdue->job, FOREVER))
		return true;
	if (overdue)
		end_late_step(&overdue->job);
	if (!workers_accept(scanner->workers, task_resource(pid)))
		return false;
	for (size_t i = scanner->unfinished.count; i-- > 0;) {
		if (scanner->unfinished.items[i].pid == pid) {
			process_scan_deinit(&scan);
			scan = scanner->unfinished.items[i];
			vec_remove(&scanner->unfinished, i, 1);
		}
	}
	if (scanner->waiting.count)
		u64map_set(&scanner->done_early, (uint64_t)pid, 1);
	while (step(scanner, scan, FOREVER) && clock_now() <= deadline)
		scan = take_last_unfinished(scanner);
	return true;
}

void scanner_continue(struct scanner *scanner)
{
	uint64_t deadline = clock_now() + BACKGROUND_BUDGET;

	if (scanner->waiting.count && scanner->overdue.count >= MOST_OVERDUE) {
		log_warning("%zu processes are left unscanned, as others do not answer",
			    scanner->waiting.count);
		scanner->waiting.count = 0;
	}
	while (scanner_is_busy(scanner) && clock_now() < deadline) {
		if (scanner->unfinished.count) {
			step(scanner, take_last_unfinished(scanner), BACKGROUND_WAIT);
			continue;
		}
		pid_t pid = scanner->waiting.items[--scanner->waiting.count];

		if (!u64map_get(&scanner->done_early, (uint64_t)pid))
			step(scanner, (struct process_scan){ .pid = pid, .data = scanner->data },
			     BACKGROUND_WAIT);
	}
	if (!scanner->waiting.count)
		u64map_deinit(&scanner->done_early);
}

void scanner_observe(struct scanner *scanner, const struct record *record)
{
	vec_foreach(job, &scanner->overdue)
		if ((*job)->changes.maps.count < MOST_MISSED_MAPS)
			note_change(&(*job)->changes, record);
	if (!begins_gap(record))
		return;
	/* What these have reported so far will be withdrawn. */
	vec_foreach(scan, &scanner->unfinished) {
		process_scan_deinit(scan);
		*scan = (struct process_scan){ .pid = scan->pid, .data = scanner->data };
	}
}

void scanner_deinit(struct scanner *scanner)
{
	vec_foreach(job, &scanner->overdue)
		(*job)->scanner = NULL;
	vec_foreach(scan, &scanner->unfinished)
		process_scan_deinit(scan);
	vec_free(&scanner->overdue);
	vec_free(&scanner->unfinished);
	vec_free(&scanner->waiting);
	u64map_deinit(&scanner->done_early);
}
