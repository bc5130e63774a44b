#include "sampling/targets/targets.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "os/descendants.h"
#include "os/file.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

/* Nothing reports a change of user. */
#define OWNER_TRUSTED_FOR SECOND

struct target {
	bool included; /* not so for another user's, which is kept to save asking again */
	bool doubtful, leader_exited;
	uint64_t owner_checked_at;
	uint64_t dead_at; /* when it was found dead, or 0 */
};

static struct target *find(const struct targets *targets, pid_t pid)
{
	return u64map_get_pointer(&targets->processes, (uint64_t)pid);
}

static void forget(struct targets *targets, pid_t pid)
{
	free(find(targets, pid));
	u64map_remove(&targets->processes, (uint64_t)pid);
}

static struct target *remember(struct targets *targets, pid_t pid, struct target target)
{
	struct target *kept = xcopy(&target, sizeof target);

	forget(targets, pid);
	u64map_set_pointer(&targets->processes, (uint64_t)pid, kept);
	return kept;
}

static void doubt(struct targets *targets, pid_t pid, struct target *target)
{
	if (!target->doubtful)
		vec_push(&targets->doubtful, pid);
	target->doubtful = true;
}

static bool add_named(struct targets *targets, pid_t id, struct error *error)
{
	bool is_thread = targets->kind == SCOPE_THREADS;
	struct task_status status;

	if (!procfs_status(targets->host, id, &status)) {
		if (errno == EMFILE)
			return fail(
				error,
				_("no file descriptor is left; raise the limit with ulimit -n"));
		if (kill(id, 0) != 0 && errno == EPERM)
			return fail(error,
				    _("process %d belongs to another user; run heattop with sudo"),
				    id);
		if (is_thread)
			return fail(error, _("there is no thread %d; ps -eL lists those that run"),
				    id);
		return fail(error, _("there is no process %d; ps -e lists those that run"), id);
	}
	if (!procfs_process_lives(targets->host, status.pid))
		return fail(error, _("process %d has exited"), status.pid);
	struct target target = { .included = true, .leader_exited = status.state == 'Z' };

	doubt(targets, status.pid, remember(targets, status.pid, target));
	if (is_thread) {
		u64map_set(&targets->threads, (uint64_t)id, (uint64_t)status.pid);
	} else if (!targets->inherit) {
		CLEANUP(int_vec_free) int_vec tids = { 0 };

		file_list_numbers(&tids, "%s/%d/task", targets->host->proc, status.pid);
		vec_foreach(tid, &tids)
			u64map_set(&targets->threads, (uint64_t)*tid, (uint64_t)status.pid);
	}
	return true;
}

bool targets_init(struct targets *targets, const struct host *host, const struct scope *scope,
		  struct error *error)
{
	*targets = (struct targets){
		.host = host,
		.kind = scope->kind,
		.uid = scope->uid,
		.inherit = scope->kind == SCOPE_USER ||
			   (scope->kind == SCOPE_PROCESSES && !scope->no_inherit),
	};
	vec_foreach(id, &scope->ids)
		if (!add_named(targets, *id, error))
			return false;
	return true;
}

bool targets_add_living(struct targets *targets, const int_vec *pids)
{
	struct error ended;
	bool any = false;

	vec_foreach(pid, pids)
		any |= *pid > 0 && *pid != getpid() && add_named(targets, *pid, &ended);
	return any;
}

void targets_deinit(struct targets *targets)
{
	u64map_foreach(slot, &targets->processes)
		free(slot->pointer);
	u64map_deinit(&targets->processes);
	u64map_deinit(&targets->threads);
	u64map_deinit(&targets->threads_exited);
	vec_free(&targets->doubtful);
}

/* A process that has gone keeps the owner that it had, or inherited. */
static struct target *check_owner(struct targets *targets, pid_t pid, uint64_t time)
{
	struct target *target = find(targets, pid);
	struct task_status status;

	if (target && time < target->owner_checked_at + OWNER_TRUSTED_FOR &&
	    target->owner_checked_at)
		return target;
	if (!target) {
		target = remember(targets, pid, (struct target){ 0 });
		doubt(targets, pid, target);
	}
	if (procfs_status(targets->host, pid, &status))
		target->included =
			status.uid == targets->uid || status.effective_uid == targets->uid;
	target->owner_checked_at = time;
	return target;
}

static bool observe_fork(struct targets *targets, const struct record *record)
{
	const struct target *parent =
		targets->kind == SCOPE_USER ? check_owner(targets, record->parent.pid, record->time)
					    : find(targets, record->parent.pid);

	if (!parent || !targets->inherit) {
		forget(targets, record->pid); /* its number is being reused */
		return false;
	}
	return remember(targets, record->pid, (struct target){ .included = parent->included })
		->included;
}

bool targets_observe(struct targets *targets, const struct record *record)
{
	struct target *target = find(targets, record->pid);

	if (targets->kind == SCOPE_ALL)
		return false;
	if (record->type == RECORD_FORK && record->pid != record->parent.pid)
		return observe_fork(targets, record);
	if (record->type == RECORD_COMM && record->comm.exec && target) {
		target->owner_checked_at = 0;
		target->leader_exited = false;
	}
	if (record->type == RECORD_EXIT && target) {
		if (u64map_get(&targets->threads, (uint64_t)record->tid))
			u64map_set(&targets->threads_exited, (uint64_t)record->tid, 1);
		target->leader_exited |= record->tid == record->pid;
		if (target->leader_exited)
			doubt(targets, record->pid, target);
	}
	if (record->type == RECORD_LOST && record->lost.side_band)
		u64map_foreach(slot, &targets->processes)
			doubt(targets, (pid_t)slot->key, slot->pointer);
	return false;
}

bool targets_include(struct targets *targets, const struct record *record)
{
	if (targets->kind == SCOPE_ALL)
		return true;
	if (targets->kind == SCOPE_USER)
		return record->pid > 0 && check_owner(targets, record->pid, record->time)->included;
	if (targets->threads.count)
		return u64map_get(&targets->threads, (uint64_t)record->tid) != 0;
	return find(targets, record->pid);
}

bool targets_cover(const struct targets *targets, pid_t pid)
{
	const struct target *target = find(targets, pid);

	return target && target->included;
}

void targets_note_detached(struct targets *targets, pid_t pid)
{
	struct target *target = find(targets, pid);

	if (!target)
		return;
	target->leader_exited = true;
	doubt(targets, pid, target);
}

void targets_give_up(struct targets *targets, pid_t pid)
{
	struct target *target = find(targets, pid);

	if (target)
		target->included = false;
}

void targets_adopt(struct targets *targets, int_vec *pids)
{
	CLEANUP(int_vec_free) int_vec all = { 0 };
	CLEANUP(u64map_deinit) struct u64map parents = { 0 };
	struct task_status status;

	if (!targets->inherit)
		return;
	file_list_numbers(&all, "%s", targets->host->proc);
	vec_foreach(pid, &all)
		if (!find(targets, *pid) && procfs_status(targets->host, *pid, &status) &&
		    status.parent)
			u64map_set(&parents, (uint64_t)*pid, (uint64_t)status.parent);
	for (size_t i = 0; i < pids->count; i++) {
		u64map_foreach(slot, &parents) {
			pid_t child = (pid_t)slot->key;

			if (slot->value != (uint64_t)pids->items[i] || find(targets, child))
				continue;
			doubt(targets, child,
			      remember(targets, child, (struct target){ .included = true }));
			vec_push(pids, child);
		}
	}
}

void targets_list_left_out(const struct targets *targets, int_vec *pids)
{
	CLEANUP(int_vec_free) int_vec roots = { 0 }, all = { 0 };

	u64map_foreach(slot, &targets->processes)
		vec_push(&roots, (pid_t)slot->key);
	file_list_numbers(&all, "%s", targets->host->proc);
	descendants_pick(targets->host, &roots, &all, getpid(), pids);
}

bool targets_leave_out_child(const struct targets *targets, pid_t pid)
{
	struct task_status status;

	return !find(targets, pid) && procfs_status(targets->host, pid, &status) &&
	       find(targets, status.parent);
}

bool targets_are_gone(const struct targets *targets)
{
	if (targets->kind != SCOPE_PROCESSES && targets->kind != SCOPE_THREADS)
		return false;
	u64map_foreach(slot, &targets->processes)
		if (procfs_process_lives(targets->host, (pid_t)slot->key))
			return false;
	return true;
}

/* Returns whether the process is still in doubt. */
static bool resolve_doubt(struct targets *targets, pid_t pid, uint64_t time)
{
	struct target *target = find(targets, pid);

	if (!target)
		return false;
	if (!target->dead_at && !procfs_process_lives(targets->host, pid))
		target->dead_at = clock_now();
	if (target->dead_at && target->dead_at < time) {
		forget(targets, pid);
		return false;
	}
	target->doubtful = target->dead_at || target->leader_exited;
	return target->doubtful;
}

void targets_prune(struct targets *targets, uint64_t time)
{
	size_t kept = 0;

	vec_foreach(pid, &targets->doubtful)
		if (resolve_doubt(targets, *pid, time))
			targets->doubtful.items[kept++] = *pid;
	targets->doubtful.count = kept;
}

void targets_discover(struct targets *targets, int_vec *pids)
{
	CLEANUP(int_vec_free) int_vec all = { 0 };
	struct stat status;

	file_list_numbers(&all, "%s", targets->host->proc);
	vec_foreach(pid, &all) {
		auto_free char *path = xasprintf("%s/%d", targets->host->proc, *pid);

		if (*pid == getpid() || find(targets, *pid) || stat(path, &status) != 0 ||
		    status.st_uid != targets->uid)
			continue;
		doubt(targets, *pid, remember(targets, *pid, (struct target){ .included = true }));
		vec_push(pids, *pid);
	}
}

void targets_list(const struct targets *targets, int_vec *pids)
{
	if (targets->kind == SCOPE_ALL)
		file_list_numbers(pids, "%s", targets->host->proc);
	u64map_foreach(slot, &targets->processes)
		if (((const struct target *)slot->pointer)->included)
			vec_push(pids, (pid_t)slot->key);
}

bool targets_ended(const struct targets *targets)
{
	if (targets->kind == SCOPE_THREADS &&
	    targets->threads_exited.count >= targets->threads.count)
		return true;
	return (targets->kind == SCOPE_PROCESSES || targets->kind == SCOPE_THREADS) &&
	       !targets->processes.count;
}
