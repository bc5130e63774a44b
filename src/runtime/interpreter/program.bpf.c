/*
 * The BPF program that runs at each sample. For a thread that is running a script, it walks the
 * script's frames and has the kernel write the sample with them (record/relay.h). Any other sample
 * goes its usual way. The walkers' sources are included, as BPF has no linker that is always at
 * hand. The tracer of waits calls the same walk through programs of its own hooks' types.
 */
#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "runtime/interpreter/script_walk.c"
#include "runtime/php/walk.c"
#include "runtime/python/walk.c"
#include "runtime/ruby/objects.c"
#include "runtime/ruby/walk.c"
// NOLINTEND(bugprone-suspicious-include)

#include "api/language.h"
#include "sampling/waits/output.bpf.h"

/* The kernel lets only a program with such a licence read a process's memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

/*
 * The members that are used of the kernel's types. libbpf finds their places in the running kernel.
 */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_code, end_code, start_stack;
};

#ifdef FOR_AARCH64
struct pt_regs {
	__u64 regs[31];
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};
#define THREAD_POINTER uw.tp_value
#define INSTRUCTION_REGISTER regs[28]
#else
struct pt_regs {
	unsigned long r15;
};

struct thread_struct {
	unsigned long fsbase;
};
#define THREAD_POINTER fsbase
#define INSTRUCTION_REGISTER r15
#endif

struct task_struct {
	struct mm_struct *mm;
	struct task_struct *group_leader;
	__u64 start_time, self_exec_id;
	int pid, tgid;
	struct thread_struct thread;
};

struct perf_event {
	struct perf_event *parent;
	__u64 id;
};

struct perf_sample_data {
	__u64 addr, period;
};

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
	struct perf_event *event;
};
#pragma clang attribute pop

enum {
	DROP_SAMPLE,
	KEEP_SAMPLE
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__type(key, struct program_key);
	__type(value, struct walk_settings);
} interpreters SEC(".maps");

/* One for each CPU, and for waits one for each slot there. It is too large for a per-CPU map. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, uint32_t);
	__type(value, struct script_walk);
} walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct described_table);
} described SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} descriptions SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, uint32_t);
	__type(value, uint32_t);
} outputs SEC(".maps");

WALK_INLINE bool walk_read(struct script_walk *walk, void *bytes, uint32_t size, uint64_t address)
{
	return bpf_probe_read_user(bytes, size, (const void *)address) == 0; // NOLINT(*-int-to-ptr)
}

WALK_INLINE uint64_t *pair_of(uint64_t id)
{
	struct described_table *table = bpf_map_lookup_elem(&described, &(uint32_t){ 0 });

	return table ? table->ids[id % DESCRIBED_PAIRS] : NULL;
}

WALK_INLINE bool walk_is_described(struct script_walk *walk, uint64_t id)
{
	const uint64_t *pair = pair_of(id);

	return pair && (pair[0] == id || pair[1] == id);
}

/* If the ring is full, a later sample of the function tries again. */
int walk_send_description(struct script_walk *walk, uint64_t id)
{
	uint64_t *pair = pair_of(id);

	if (!walk || !pair)
		return false;
	uint64_t size = offsetof(struct description, bytes) + walk->description.size;

	walk->description.id = id;
	KEEP_IN_REGISTER(size);
	if (size > sizeof walk->description ||
	    bpf_ringbuf_output(&descriptions, &walk->description, size, BPF_RB_NO_WAKEUP))
		return false;
	pair[1] = pair[0];
	pair[0] = id;
	return true;
}

WALK_INLINE const struct walk_settings *find_settings(const struct task_struct *task)
{
	const struct mm_struct *memory = task->mm;

	if (!memory)
		return NULL;
	struct program_key key = { memory->start_code, memory->end_code, memory->start_stack };

	return bpf_map_lookup_elem(&interpreters, &key);
}

WALK_INLINE void walk_task(struct script_walk *walk, struct task_struct *task)
{
	const struct pt_regs *user = (const void *)bpf_task_pt_regs(task); // NOLINT(*-int-to-ptr)

	walk->process = walk_mix(walk_mix(walk_mix(0, task->group_leader->start_time), task->tgid),
				 task->self_exec_id);
	walk->is_main_thread = task->pid == task->tgid;
	walk->thread_pointer = task->thread.THREAD_POINTER;
	walk->instruction = BPF_CORE_READ(user, INSTRUCTION_REGISTER);
	walk_begin(walk);
	if (walk->settings.language == LANGUAGE_PYTHON)
		python_walk(walk);
	else if (walk->settings.language == LANGUAGE_RUBY)
		ruby_walk(walk);
	else if (walk->settings.language == LANGUAGE_PHP)
		php_walk(walk);
}

/* An inherited event writes the id of its original. */
WALK_INLINE struct relay_header describe_source(const struct bpf_perf_event_data_kern *context)
{
	const struct perf_event *event = BPF_CORE_READ(context, event);
	const struct perf_event *parent = BPF_CORE_READ(event, parent);
	const struct perf_sample_data *data = BPF_CORE_READ(context, data);

	event = parent ? parent : event;
	return (struct relay_header){ BPF_CORE_READ(event, id), BPF_CORE_READ(data, period),
				      BPF_CORE_READ(data, addr) };
}

/* The verifier allows no arithmetic on the context itself, but a copy is only a number to it. */
WALK_INLINE const void *as_number(void *context)
{
	const void *copy;

	bpf_probe_read_kernel(&copy, sizeof copy, &context);
	return copy;
}

/* Returns the size of the walk's sample, or 0 if the task runs no script. */
WALK_INLINE uint64_t walk_current_task(struct script_walk *walk)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct walk_settings *settings = find_settings(task);

	if (!settings)
		return 0;
	walk->settings = *settings;
	walk_task(walk, task);
	uint64_t count = walk->sample.stack.count;

	KEEP_IN_REGISTER(count);
	if (count > MOST_WALKED_FRAMES || (!count && walk->sample.stack.end == WALK_WHOLE))
		return 0;
	return offsetof(struct walked_sample, stack.frames) + count * sizeof(struct walked_frame);
}

SEC("perf_event")
int heattop_scripts(void *context)
{
	struct script_walk *walk =
		bpf_map_lookup_elem(&walks, &(uint32_t){ bpf_get_smp_processor_id() });
	uint64_t size = walk ? walk_current_task(walk) : 0;

	if (!size)
		return KEEP_SAMPLE;
	walk->sample.header = describe_source(as_number(context));
	long result =
		bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &walk->sample, size);

	/* The kernel counts a sample that finds its ring full as lost. */
	return result == 0 || result == -ENOSPC ? DROP_SAMPLE : KEEP_SAMPLE;
}

WALK_INLINE int take_stack_of_wait(void *context, enum request_slot slot)
{
	struct wait_request *request = request_in(slot);
	struct script_walk *walk = bpf_map_lookup_elem(
		&walks, &(uint32_t){ REQUEST_SLOTS * bpf_get_smp_processor_id() + slot });

	if (!request || !walk)
		return 0;
	uint64_t size = walk_current_task(walk);

	walk->sample.header = request->stack;
	write_request(context, request, &walk->sample, size ? size : sizeof request->stack);
	return 0;
}

SEC("tp_btf/sched_waking")
int heattop_waker(void *context)
{
	return take_stack_of_wait(context, SLOT_OF_WAKER);
}

SEC("raw_tp")
int heattop_waiter(void *context)
{
	return take_stack_of_wait(context, SLOT_OF_RETURN);
}

SEC("kprobe")
int heattop_probed(void *context)
{
	return take_stack_of_wait(context, SLOT_OF_RETURN);
}
