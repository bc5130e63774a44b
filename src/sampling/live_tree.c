/*
 * Takes in the descendants that the targets had before sampling began.
 *
 * They go on forking while they are attached to, so it takes several rounds. A child that was born
 * before its parent had any events is found in /proc. One whose fork was reported may still lack
 * some of them, and is attached to as well. If a task so gets an event twice, its channel counts
 * only one.
 */
#include "sampling/live_state.h"

#include "base/i18n.h"
#include "base/log.h"
#include "sampling/live.h"

static void give_up_on(struct live *live, pid_t pid, int problem)
{
	struct error error;

	targets_note_detached(&live->targets, pid);
	targets_give_up(&live->targets, pid);
	access_explain(live->attachment.host, problem, pid, &error);
	notices_set(live->notices, "unsampled-descendant", N_("A descendant is not sampled: %s"),
		    error.message);
	live->misses_targets = true;
}

static void attach(struct live *live, const int_vec *pids)
{
	targets_add_living(&live->targets, pids);
	if (live->waits.tracer)
		tracer_add_targets(live->waits.tracer, pids);
	vec_foreach(pid, pids) {
		int problem = live_attach_process(live, *pid);

		if (problem)
			give_up_on(live, *pid, problem);
		u64map_set(&live->tree.attached_at, (uint64_t)*pid, clock_now());
		/* The maps that are known of a waker may be out of date. */
		vec_push(outsider_is_mapped(&live->waits.outsiders, *pid) ? &live->reattached
									  : &live->scanner.waiting,
			 *pid);
	}
	live->switches.sleepers_due |= channel_is_open(&live->channels[WAITS]);
}

static void look_again(struct live *live)
{
	targets_list_left_out(&live->targets, &live->tree.candidates);
	live->tree.listed_at = clock_now();
}

bool live_include_descendants(struct live *live, size_t *count, struct error *error)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };

	targets_list_left_out(&live->targets, &pids);
	if (pids.count && !live->per_cpu[SIDE_BAND] && !live_descriptors_suffice(live, &pids)) {
		if (!live->planner.access.all_cpus)
			return fail(
				error,
				_("too few file descriptors are left; raise ulimit -n, or use sudo"));
		live_move_to_cpus(live);
		live_reopen_outdated(live);
	}
	*count = pids.count;
	log_info("taking in %zu descendants", pids.count);
	if (!pids.count)
		return true;
	attach(live, &pids);
	left_out_note_taken_in(&live->left_out);
	look_again(live);
	return true;
}

void live_tree_observe_fork(struct live *live, const struct record *fork)
{
	struct live_tree *tree = &live->tree;
	uint64_t attached_at = u64map_get(&tree->attached_at, (uint64_t)fork->parent.pid);

	if (!attached_at)
		return;
	/* Of the later forks, only the first can have been under way then. */
	if (fork->time > attached_at)
		u64map_remove(&tree->attached_at, (uint64_t)fork->parent.pid);
	if (fork->time - FORK_DURATION > attached_at)
		return;
	vec_push(&tree->unattached, fork->pid);
	u64map_set(&tree->attached_at, (uint64_t)fork->pid, FOREVER);
}

void live_tree_continue(struct live *live)
{
	struct live_tree *tree = &live->tree;

	if (!tree->listed_at || live->complete_until < tree->listed_at)
		return;
	/* Those that have inherited the events have become targets by now. */
	vec_foreach(pid, &tree->candidates)
		if (targets_leave_out_child(&live->targets, *pid))
			vec_push(&tree->unattached, *pid);
	tree->candidates.count = 0;
	if (tree->unattached.count) {
		attach(live, &tree->unattached);
		tree->unattached.count = 0;
		look_again(live);
	} else if (live->complete_until > tree->listed_at + FORK_DURATION) {
		live_tree_deinit(tree);
	}
}

void live_tree_deinit(struct live_tree *tree)
{
	u64map_deinit(&tree->attached_at);
	vec_free(&tree->candidates);
	vec_free(&tree->unattached);
	tree->listed_at = 0;
}

uint64_t live_leaves_out_until(const struct live *live)
{
	return live->left_out.busy_until;
}
