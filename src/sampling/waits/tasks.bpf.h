/* What the program for waits reads of a task: its ids, its cgroups and its registers. */
#pragma once

#include "sampling/waits/kernel_types.bpf.h"
#include "sampling/waits/protocol.h"

enum {
	DEEPEST_NAMESPACE = 8,
	DEEPEST_CGROUP = 12,
	DEEPEST_QUOTA = 4, /* above the task's own group */
};

/* A task's id in that pid namespace, or 0 if it has none there. */
INLINE int id_in(uint32_t namespace, const struct task_struct *task)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);
	unsigned deepest = BPF_CORE_READ(pid, level);

	for (unsigned level = 0; level < DEEPEST_NAMESPACE && level <= deepest; level++) {
		const struct upid *id =
			(const void *)(numbers + (uint64_t)level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(id, ns, ns.inum) == namespace)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* Its place in the hierarchy that perf events belong to. */
INLINE const struct cgroup_subsys_state *cgroup_of(const struct task_struct *task)
{
	const struct cgroup_subsys_state *state = NULL;

	if (bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id))
		bpf_probe_read_kernel(&state, sizeof(void *),
				      (const char *)BPF_CORE_READ(task, cgroups) +
					      bpf_core_field_offset(struct css_set, subsys) +
					      sizeof(void *) *
						      bpf_core_enum_value(enum cgroup_subsys_id,
									  perf_event_cgrp_id));
	return state;
}

INLINE uint64_t cgroup_id(const struct cgroup_subsys_state *state)
{
	return BPF_CORE_READ(state, cgroup, kn, id);
}

INLINE bool is_below(const struct task_struct *task, uint64_t cgroup)
{
	const struct cgroup_subsys_state *state = cgroup_of(task);

	for (int level = 0; state && level < DEEPEST_CGROUP; level++) {
		if (cgroup_id(state) == cgroup)
			return true;
		state = BPF_CORE_READ(state, parent);
	}
	return false;
}

/* The time for which quotas have held back its groups. It grows when a group is let go again. */
INLINE uint64_t throttled_time(const struct task_struct *task)
{
	uint64_t time = 0;

	if (!bpf_core_field_exists(struct cfs_bandwidth, throttled_time))
		return 0;
	const struct task_group *group = task->sched_task_group;

	for (int level = 0; level < DEEPEST_QUOTA && group->parent; level++) {
		time += group->cfs_bandwidth.throttled_time;
		group = group->parent;
	}
	return time;
}

/* All the time that it has spent in run queues, or 0 if the kernel does not count that. */
INLINE uint64_t queued_time(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0;
}

INLINE bool is_throttled(const struct task_struct *task)
{
	return bpf_core_field_exists(struct cfs_rq, throttle_count) &&
	       BPF_CORE_READ(task, se.cfs_rq, throttle_count);
}

INLINE const struct pt_regs *user_registers(struct task_struct *task)
{
	return (const void *)bpf_task_pt_regs(task); // NOLINT(*-int-to-ptr)
}

/* The system call that a task is in. Its number is negative if there is none, or a 32-bit one. */
struct call {
	int64_t number;
	uint64_t first, second;
};

#ifdef FOR_AARCH64
INLINE bool is_64_bit(const struct pt_regs *user)
{
	return !(user->pstate & 0x10);
}

INLINE struct call call_of(struct task_struct *task)
{
	const struct pt_regs *user = user_registers(task);

	return (struct call){ is_64_bit(user) ? user->syscallno : -1, user->orig_x0,
			      user->regs[1] };
}

INLINE void copy_registers(uint64_t *to, const struct pt_regs *user)
{
	bpf_probe_read_kernel(to, TRACED_REGISTERS * sizeof *to, user);
}
#else
INLINE bool is_64_bit(const struct pt_regs *user)
{
	return BPF_CORE_READ(user, cs) == 0x33;
}

INLINE struct call call_of(struct task_struct *task)
{
	const uint32_t in_32_bit_call = 2;
	const struct pt_regs *user = user_registers(task);

	return (struct call){ task->thread_info.status & in_32_bit_call ? -1
									: (int64_t)user->orig_ax,
			      user->di, user->si };
}

INLINE void copy_registers(uint64_t *to, const struct pt_regs *user)
{
	to[0] = user->ax;
	to[1] = user->bx;
	to[2] = user->cx;
	to[3] = user->dx;
	to[4] = user->si;
	to[5] = user->di;
	to[6] = user->bp;
	to[7] = user->sp;
	to[8] = user->ip;
	to[16] = user->r8;
	to[17] = user->r9;
	to[18] = user->r10;
	to[19] = user->r11;
	to[20] = user->r12;
	to[21] = user->r13;
	to[22] = user->r14;
	to[23] = user->r15;
}
#endif
