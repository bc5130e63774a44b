/*
 * The kernel takes a task's events away when it execs a setuid, setgid or file-capability program.
 * Root can attach them again, and events on whole CPUs are not affected.
 */
#include "sampling/live_state.h"

#include "base/clock.h"
#include "base/i18n.h"

/* Each costs a moment of samples, so from so many on the events go on whole CPUs. */
enum {
	MANY_DETACHMENTS = 3
};

void live_note_detached(struct live *live, const struct record *exit, const char *program)
{
	struct detached detached = { exit->pid, exit->time };

	if (live->channels[SIDE_BAND].current.per_cpu &&
	    exit->time > live->channels[SIDE_BAND].changed_at)
		return;
	if (!targets_cover(&live->targets, exit->pid))
		return;
	snprintf(detached.name, sizeof detached.name, "%s", program);
	vec_push(&live->detached, detached);
	live->detachments++;
	targets_note_detached(&live->targets, exit->pid);
	/* Its maps went unreported. Samples on whole CPUs have gone on, and need them. */
	if (live->channels[SAMPLES].current.per_cpu)
		scanner_look_up(&live->scanner, exit->pid);
	if (live->planner.access.all_cpus)
		return;
	live->misses_targets = true;
	notices_set(
		live->notices, "setuid",
		N_("%s (%d) is not sampled, because it is setuid, setgid or has file capabilities. Run heattop with sudo."),
		program, exit->pid);
}

/* With the children that it has had meanwhile. They are sought last, so that none is missed. */
static bool attach_family(struct live *live, pid_t pid)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };
	bool attached = true;

	vec_push(&pids, pid);
	for (size_t done = 0; done < pids.count; targets_adopt(&live->targets, &pids))
		while (done < pids.count)
			attached &= !live_attach_process(live, pids.items[done++]);
	return attached;
}

void live_attach_detached(struct live *live)
{
	vec_foreach(each, &live->detached) {
		if (!live->planner.access.all_cpus) {
			targets_give_up(&live->targets, each->pid);
			continue;
		}
		if (!attach_family(live, each->pid) || live->detachments >= MANY_DETACHMENTS)
			live_move_to_cpus(live);
		uint64_t now = clock_now();

		vec_push(&live->reattached, each->pid);
		notices_set(
			live->notices, "setuid",
			N_("Up to %.0f ms at the start of %s (%d) are not sampled, because it is setuid, setgid or has file capabilities."),
			1000 * to_seconds(now - each->time), each->name, each->pid);
		notices_end(live->notices, "setuid", now);
	}
	live->detached.count = 0;
}
