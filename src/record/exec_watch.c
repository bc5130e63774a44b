#include "record/exec_watch.h"

#include "base/number.h"

/* Only a stream without map records has so many. */
enum {
	MOST_PROGRAMS = 4096
};

static void forget(struct exec_watch *watch, pid_t pid)
{
	free(u64map_get_pointer(&watch->programs, (uint32_t)pid));
	u64map_remove(&watch->programs, (uint32_t)pid);
}

const char *exec_watch_observe(struct exec_watch *watch, const struct record *record)
{
	if (record->type == RECORD_LOST)
		watch->blind_until = MAX(watch->blind_until, record->lost.until);
	if (record->type == RECORD_LOST || watch->programs.count >= MOST_PROGRAMS)
		exec_watch_deinit(watch);
	if (record->synthetic || record->pid <= 0)
		return NULL;
	if (record->type == RECORD_EXIT && record->tid == record->pid)
		return u64map_get_pointer(&watch->programs, (uint32_t)record->pid);
	if (record->type == RECORD_MAP || record->type == RECORD_FORK ||
	    record->type == RECORD_COMM)
		forget(watch, record->pid);
	if (record->type == RECORD_COMM && record->comm.exec && record->time >= watch->blind_until)
		u64map_set_pointer(&watch->programs, (uint32_t)record->pid,
				   xstrdup(record->comm.name));
	return NULL;
}

void exec_watch_deinit(struct exec_watch *watch)
{
	u64map_foreach(slot, &watch->programs)
		free(slot->pointer);
	u64map_deinit(&watch->programs);
}
