/*
 * The BPF program for waits. It follows each target from leaving the CPU, over being woken, to its
 * return, and writes nothing for most waits. For one that is chosen (pace.bpf.h), it has the kernel
 * take the waker's stack at the wake-up, and the thread's own at its return, when that is still as
 * it was during the wait. heattop runs a scan now and then, which finds the targets and reports the
 * waits that have been going on for long.
 */
#include "sampling/waits/interrupts.bpf.h"
#include "sampling/waits/output.bpf.h"
#include "sampling/waits/pace.bpf.h"
#include "sampling/waits/resources.bpf.h"

/* The kernel lets only a program with such a licence read its own memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

struct trace_settings settings;

enum phase {
	PHASE_RUNNING,
	PHASE_ASLEEP,
	PHASE_WOKEN,
	PHASE_PREEMPTED,
};

struct thread_state {
	uint64_t left_at, woken_at, sleep_weight;
	uint64_t queued_before;    /* queued_time() at `left_at` */
	uint64_t throttled_before; /* throttled_time() at `woken_at` */
	struct draw sleeps, queues;
	struct sleep sleep;
	struct traced_waker waker;
	uint32_t announced_in; /* the round in which a scan has reported this phase; or 0 */
	uint8_t phase;
	bool is_target, before_watching;
	bool has_left;      /* the scope; it stays a target until its present wait has ended */
	bool was_announced; /* in any phase, so that its end must be reported */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread_state);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, int32_t);
	__type(value, bool);
} targets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct pace);
} paces SEC(".maps");

/* Only one scan runs at a time. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct scanned_wait);
} scanned SEC(".maps");

/* Each may hold a program for scripts (output.bpf.h). The kernel wants a map for each hook. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, uint32_t);
} waker_walker SEC(".maps"), return_walker SEC(".maps");

INLINE struct thread_state *state_of(struct task_struct *task)
{
	struct thread_state *state = bpf_task_storage_get(&threads, task, NULL, 0);

	return state && state->is_target ? state : NULL;
}

/* This allocates, so it must not be called under the scheduler's locks. */
INLINE struct thread_state *add_target(struct task_struct *task)
{
	struct thread_state *state =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (state) {
		state->sleeps = draw_begin();
		state->queues = draw_begin();
		state->phase = PHASE_RUNNING;
		state->is_target = true;
		state->has_left = false;
	}
	return state;
}

INLINE struct pace *own_pace(uint64_t now)
{
	struct pace *pace = bpf_map_lookup_elem(&paces, &(uint32_t){ 0 });

	if (pace)
		pace_follow_time(pace, settings.pace_period, now);
	return pace;
}

INLINE uint64_t time_since(uint64_t then, uint64_t now)
{
	return now > then ? now - then : 1;
}

/* Other CPUs read the phase first, so it is written last. */
INLINE void enter_phase(struct thread_state *state, enum phase phase)
{
	state->announced_in = 0;
	__asm__ volatile("" ::: "memory");
	state->phase = phase;
}

INLINE void begin_wait(struct thread_state *state, const struct task_struct *task, bool preempted)
{
	uint32_t sleep_state = preempted ? 0 : task->__state & ~TASK_WAKING;

	state->left_at = state->woken_at = bpf_ktime_get_ns();
	state->sleep_weight = 0;
	state->was_announced = false;
	state->queued_before = queued_time(task);
	if (sleep_state)
		state->sleep = sleep_of(task, sleep_state);
	else
		state->throttled_before = throttled_time(task);
	enter_phase(state, sleep_state ? PHASE_ASLEEP : PHASE_PREEMPTED);
}

SEC("tp_btf/sched_switch")
int heattop_leave(const uint64_t *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *state = state_of(task);
	struct interrupts *now = own_interrupts();

	/* No interrupt is running at a switch. This mends an end that a hook has missed. */
	if (now)
		*now = (struct interrupts){ 0 };
	if (state && state->has_left) {
		state->is_target = false;
	} else if (state) {
		state->before_watching = false;
		begin_wait(state, task, arguments[0]);
	}
	return 0;
}

INLINE void describe_waker(struct traced_waker *waker, const struct task_struct *task)
{
	const struct interrupts *now = own_interrupts();
	enum waker_kind kind = now ? waker_kind(now) : WAKER_UNKNOWN;

	*waker = (struct traced_waker){ kind == WAKER_THREAD && !task->pid ? WAKER_INTERRUPT
									   : kind };
	if (waker->kind != WAKER_THREAD)
		return;
	waker->pid = id_in(settings.pid_namespace, task->group_leader);
	waker->tid = id_in(settings.pid_namespace, task);
	bpf_get_current_comm(waker->name, sizeof waker->name);
}

INLINE void report_outsider(void *context, const struct task_struct *task)
{
	struct {
		struct relay_header header;
		struct traced_outsider outsider;
	} report = { { RELAYED_OUTSIDER },
		     { task->group_leader->start_time + task->self_exec_id, task->mm->exec_vm } };

	bpf_get_current_comm(report.outsider.name, sizeof report.outsider.name);
	bpf_perf_event_output(context, &wait_reports, BPF_F_CURRENT_CPU, &report, sizeof report);
}

INLINE void take_stack(void *context, struct wait_request *request, void *walker)
{
	bpf_tail_call(context, walker, 0);
	write_request(context, request, &request->stack, sizeof request->stack);
}

INLINE void end_sleep(struct thread_state *state, const struct task_struct *task, struct pace *pace,
		      uint64_t time)
{
	uint64_t length = time_since(state->left_at, time);

	state->woken_at = time;
	state->throttled_before = throttled_time(task);
	state->sleep_weight =
		state->was_announced ? length : draw_wait(&state->sleeps, pace->grain, length);
	if (state->sleep_weight)
		pace_count(pace, time);
}

SEC("tp_btf/sched_waking")
int heattop_wake(void *context)
{
	struct task_struct *task = *(struct task_struct **)context;
	struct thread_state *state = state_of(task);

	if (!state || state->phase != PHASE_ASLEEP)
		return 0;
	uint64_t now = bpf_ktime_get_ns();
	struct pace *pace = own_pace(now);

	if (!pace)
		return 0;
	struct task_struct *waker = bpf_get_current_task_btf();

	end_sleep(state, task, pace, now);
	if (state->sleep_weight)
		describe_waker(&state->waker, waker);
	enter_phase(state, PHASE_WOKEN);
	if (!state->sleep_weight)
		return 0;
	struct wait_request *request = request_in(SLOT_OF_WAKER);

	if (!request || !settings.takes_stacks || !state->waker.tid ||
	    waker->flags & TASK_KERNEL_THREAD)
		return 0;
	if (!state_of(waker))
		report_outsider(context, waker);
	request->stack = (struct relay_header){ RELAYED_WAKER_STACK, 1, state->left_at };
	request->has_wait = false;
	take_stack(context, request, &waker_walker);
	return 0;
}

/* All but the time in the run queue. */
INLINE void describe_wait(struct traced_wait *wait, const struct thread_state *state,
			  enum phase phase, struct task_struct *task, bool is_current)
{
	wait->left_at = state->left_at;
	wait->woken_at = phase == PHASE_ASLEEP ? 0 : state->woken_at;
	wait->sleep_weight = state->sleep_weight;
	wait->was_preempted = phase == PHASE_PREEMPTED;
	wait->before_watching = state->before_watching;
	wait->waker = phase == PHASE_WOKEN ? state->waker : (struct traced_waker){ 0 };
	wait->resource.kind = AWAITED_NONE;
	wait->resource.text_size = 0;
	if (state->sleep_weight || phase == PHASE_ASLEEP)
		describe_sleep(&wait->resource, settings.calls, task, state->sleep, is_current);
}

/*
 * A wake-up is missed if it comes while the thread is still on its way off the CPU, or if the
 * kernel skips the hook. The scheduler's own count then tells its time, but not the waker.
 */
INLINE void infer_wake_up(struct thread_state *state, const struct task_struct *task,
			  struct pace *pace, uint64_t now)
{
	uint64_t queued = queued_time(task) - state->queued_before;

	end_sleep(state, task, pace, queued < now - state->left_at ? now - queued : state->left_at);
	state->waker = (struct traced_waker){ WAKER_UNKNOWN };
}

INLINE int end_wait(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_state *state = state_of(task);

	if (!state || state->phase == PHASE_RUNNING)
		return 0;
	uint64_t now = bpf_ktime_get_ns();
	enum phase phase = state->phase;
	struct pace *pace = own_pace(now);

	state->phase = PHASE_RUNNING;
	if (!pace)
		return 0;
	if (phase == PHASE_ASLEEP) {
		infer_wake_up(state, task, pace, now);
		phase = PHASE_WOKEN;
	}
	uint64_t queued = time_since(state->woken_at, now);
	uint64_t queue_weight =
		state->was_announced ? queued : draw_wait(&state->queues, pace->grain, queued);

	if (!state->sleep_weight && !queue_weight)
		return 0;
	if (!state->sleep_weight)
		pace_count(pace, now);
	struct wait_request *request = request_in(SLOT_OF_RETURN);

	if (!request)
		return 0;
	struct traced_wait *wait = &request->report.wait;

	describe_wait(wait, state, phase, task, true);
	wait->back_at = now;
	wait->queue_weight = queue_weight;
	wait->was_throttled =
		(int64_t)(throttled_time(task) - state->throttled_before) > (int64_t)(queued / 2);
	request->report.header = (struct relay_header){ RELAYED_WAIT };
	request->stack = (struct relay_header){ RELAYED_WAIT_STACK, 1, state->left_at };
	request->has_wait = true;
	if (settings.takes_stacks)
		take_stack(context, request, &return_walker);
	else
		write_report(context, request);
	return 0;
}

/* One of these two is loaded. Linux has had the tracepoint since 6.15. */
SEC("raw_tp/sched_exit_tp")
int heattop_return(void *context)
{
	return end_wait(context);
}

SEC("kprobe/__perf_event_task_sched_in")
int heattop_probe(void *context)
{
	return end_wait(context);
}

SEC("tp_btf/sched_process_fork")
int heattop_fork(struct task_struct **arguments)
{
	if (settings.inherits && state_of(arguments[0]))
		add_target(arguments[1]);
	return 0;
}

INLINE bool is_in_scope(const struct task_struct *task)
{
	if (settings.cgroup && !is_below(task, settings.cgroup))
		return false;
	if (settings.scope == TRACED_USER)
		return BPF_CORE_READ(task, real_cred, uid.val) == settings.uid ||
		       BPF_CORE_READ(task, real_cred, euid.val) == settings.uid;
	if (settings.scope == TRACED_ALL)
		return true;
	int32_t id = id_in(settings.pid_namespace,
			   settings.scope == TRACED_THREADS ? task : task->group_leader);

	return bpf_map_lookup_elem(&targets, &id);
}

INLINE void find_target(struct task_struct *task)
{
	struct thread_state *state = state_of(task);
	bool is_target = is_in_scope(task);

	/* A list of ids says nothing about the children that have come since it was made. */
	if (state && (settings.scope == TRACED_USER || settings.scope == TRACED_ALL))
		state->has_left = !is_target;
	if (state || !is_target)
		return;
	state = add_target(task);
	/* A kernel thread that has no work waits for nothing. */
	if (!state || !settings.finds_waits || BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) ||
	    task->__state & TASK_NOLOAD)
		return;
	state->before_watching = task->__state;
	begin_wait(state, task, false);
}

INLINE void describe_task(struct scanned_wait *found, struct task_struct *task)
{
	long size = bpf_get_task_stack(task, found->kernel_stack, sizeof found->kernel_stack, 0);

	found->kernel_frames = size > 0 ? size / sizeof *found->kernel_stack : 0;
	found->pid = id_in(settings.pid_namespace, task->group_leader);
	found->tid = id_in(settings.pid_namespace, task);
	found->cpu = bpf_core_field_exists(task->thread_info.cpu) ? task->thread_info.cpu : ~0U;
	found->cgroup = cgroup_id(cgroup_of(task));
	found->has_registers =
		!(task->flags & TASK_KERNEL_THREAD) && is_64_bit(user_registers(task));
	copy_registers(found->registers, user_registers(task));
}

SEC("iter/task")
int heattop_scan(struct bpf_iter__task *context)
{
	struct scanned_wait *found = bpf_map_lookup_elem(&scanned, &(uint32_t){ 0 });
	struct task_struct *task = context->task;

	if (!task || !found || task->exit_state)
		return 0;
	if (settings.finds_targets)
		find_target(task);
	struct thread_state *state = state_of(task);

	if (!state)
		return 0;
	enum phase phase = state->phase;
	uint64_t left_at = state->left_at;

	if (phase == PHASE_RUNNING || state->announced_in == settings.announce_round ||
	    bpf_ktime_get_ns() < left_at + settings.announce_age ||
	    BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return 0;
	state->was_announced = true;
	found->sleeps = task->nvcsw;
	describe_task(found, task);
	describe_wait(&found->wait, state, phase, task, false);
	found->wait.was_throttled = is_throttled(task);
	__asm__ volatile("" ::: "memory");
	/* If it has moved on meanwhile, all that may be wrong. A failed write is tried again. */
	if (state->phase == phase && state->left_at == left_at &&
	    !bpf_seq_write(context->meta->seq, found, sizeof *found))
		state->announced_in = settings.announce_round;
	return 0;
}
