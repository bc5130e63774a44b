#include "sampling/proc/scanner.h"

#include "base/arena.h"
#include "base/clock.h"

#define ON_DEMAND_BUDGET (100 * MILLISECOND)
#define BACKGROUND_BUDGET (4 * MILLISECOND)

/* What pending records will do to a process. */
struct future {
	pid_t pid;
	bool replaced; /* by a fork or an exec */
	VEC(struct mapping) maps;
};

/* What one step has read, with copies of the paths. */
struct findings {
	VEC(struct record) records;
	struct arena paths;
};

static void look_ahead(void *context, const struct record_batch *batch,
		       const struct perf_event_header *bytes)
{
	struct future *future = context;
	struct record record;

	if (bytes->type == PERF_RECORD_SAMPLE || !batch_decode(batch, bytes, &record) ||
	    record.pid != future->pid)
		return;
	if (record.type == RECORD_MAP)
		vec_push(&future->maps, record.map);
	future->replaced |= (record.type == RECORD_COMM && record.comm.exec) ||
			    (record.type == RECORD_FORK && record.parent.pid != record.pid);
}

static bool holds_already(const struct record *record, const struct future *future)
{
	if (record->type == RECORD_MAP)
		vec_foreach(map, &future->maps)
			if (map->start < record->map.end && record->map.start < map->end)
				return false;
	return !future->replaced;
}

static void gather(void *context, const struct record *record)
{
	struct findings *found = context;

	vec_push(&found->records, *record);
	if (record->type == RECORD_MAP)
		vec_last(&found->records).map.path = arena_string(&found->paths, record->map.path);
}

static bool step(struct scanner *scanner, struct process_scan *scan, struct record_sink sink)
{
	struct findings found = { 0 };
	struct future future = { .pid = scan->pid };
	bool more = process_scan_step(scan, scanner->host, (struct record_sink){ gather, &found });
	uint64_t now = clock_now();

	if (scanner->reader)
		reader_collect(scanner->reader, scanner->pending);
	order_peek(scanner->pending, (struct batch_sink){ look_ahead, &future });
	vec_foreach(record, &found.records) {
		record->time = now;
		if (holds_already(record, &future))
			sink_take(sink, record);
	}
	vec_free(&future.maps);
	vec_free(&found.records);
	arena_deinit(&found.paths);
	return more && !future.replaced;
}

static void scan_until(struct scanner *scanner, struct process_scan scan, uint64_t deadline,
		       struct record_sink sink)
{
	while (step(scanner, &scan, sink)) {
		if (clock_now() > deadline) {
			vec_push(&scanner->unfinished, scan);
			return;
		}
	}
	process_scan_deinit(&scan);
}

void scanner_look_up(struct scanner *scanner, pid_t pid, struct record_sink sink)
{
	struct process_scan scan = { .pid = pid, .data = scanner->data };

	for (size_t i = scanner->unfinished.count; i-- > 0;) {
		if (scanner->unfinished.items[i].pid == pid) {
			scan = scanner->unfinished.items[i];
			vec_remove(&scanner->unfinished, i, 1);
		}
	}
	if (scanner->waiting.count)
		u64map_set(&scanner->done_early, (uint64_t)pid, 1);
	scan_until(scanner, scan, clock_now() + ON_DEMAND_BUDGET, sink);
}

void scanner_continue(struct scanner *scanner, struct record_sink sink)
{
	uint64_t deadline = clock_now() + BACKGROUND_BUDGET;

	while (scanner_is_busy(scanner) && clock_now() < deadline) {
		if (scanner->unfinished.count) {
			scan_until(scanner, scanner->unfinished.items[--scanner->unfinished.count],
				   deadline, sink);
			continue;
		}
		pid_t pid = scanner->waiting.items[--scanner->waiting.count];

		if (!u64map_get(&scanner->done_early, (uint64_t)pid))
			scan_until(scanner,
				   (struct process_scan){ .pid = pid, .data = scanner->data },
				   deadline, sink);
	}
	if (!scanner->waiting.count)
		u64map_deinit(&scanner->done_early);
}

void scanner_deinit(struct scanner *scanner)
{
	vec_foreach(scan, &scanner->unfinished)
		process_scan_deinit(scan);
	vec_free(&scanner->unfinished);
	vec_free(&scanner->waiting);
	u64map_deinit(&scanner->done_early);
}
