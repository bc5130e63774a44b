#include "record/decode.h"

#include "base/cursor.h"
#include "base/number.h"
#include "record/relay.h"

#include <sys/sysmacros.h>

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Newer than some kernels' headers. */
enum {
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	SAMPLE_WEIGHT_STRUCT = 1 << 24,
	RECORD_CALLCHAIN_DEFERRED = 22,
};

struct record_layout record_layout_of(const struct perf_event_attr *attr)
{
	return (struct record_layout){ attr->sample_type,
				       attr->sample_regs_user,
				       .no_trailer = !attr->sample_id_all,
				       .lacks_user_part =
					       attr->exclude_callchain_user &&
					       !(attr->sample_type & PERF_SAMPLE_REGS_USER),
				       .chain_limit = attr->sample_max_stack,
				       .precise = attr->precise_ip,
				       .read_format = attr->read_format,
				       .branch_type = attr->branch_sample_type,
				       .interrupt_registers = attr->sample_regs_intr };
}

/* Counts set bits. For few, this beats the builtin, which is a call unless the CPU is known. */
static uint64_t count_bits(uint64_t fields)
{
	uint64_t count = 0;

	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

/*
 * While several events listen, the kernel adds the size of each one's trailer to the header of a
 * record of generated code. So for all but the first listener, stale bytes follow the trailer.
 */
static size_t written_size(const struct record_layout *layout, const void *bytes, size_t size)
{
	struct cursor in = cursor_over(bytes, size);
	uint32_t type = cursor_u32(&in);
	size_t written = sizeof(struct perf_event_header) + 2 * sizeof(uint64_t);

	if ((type != PERF_RECORD_KSYMBOL && type != PERF_RECORD_BPF_EVENT) || size < written ||
	    layout->no_trailer)
		return size;
	if (type == PERF_RECORD_KSYMBOL)
		written += roundup(strnlen((const char *)bytes + written, size - written) + 1,
				   sizeof(uint64_t));
	return MIN(size,
		   written + count_bits(layout->sample_type & TRAILER_FIELDS) * sizeof(uint64_t));
}

/* The word that follows the fields `before` in a sample, or precedes those `after` in a trailer. */
static uint64_t peek(const void *bytes, size_t size, uint64_t before, uint64_t after)
{
	struct cursor in = cursor_over(bytes, size);
	bool is_sample = cursor_u32(&in) == PERF_RECORD_SAMPLE;
	uint64_t distance = (count_bits(is_sample ? before : after) + 1) * sizeof(uint64_t);

	in = cursor_from(cursor_over(bytes, size), is_sample ? distance : size - distance);
	return cursor_u64(&in);
}

uint64_t record_peek_id(const struct record_layout *layout, const void *bytes, size_t size)
{
	uint64_t fields = layout->sample_type;
	struct cursor in = cursor_over(bytes, size);

	if (!(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (layout->no_trailer && cursor_u32(&in) != PERF_RECORD_SAMPLE))
		return 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		return peek(bytes, size, 0, 0);
	return peek(
		bytes, written_size(layout, bytes, size),
		fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
		fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

uint64_t record_peek_time(const struct record_layout *layout, const void *bytes, size_t size)
{
	uint64_t fields = layout->sample_type;

	return peek(bytes, written_size(layout, bytes, size),
		    fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
		    fields & TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
}

static enum cpu_mode decode_mode(uint16_t misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return MODE_USER;
	case PERF_RECORD_MISC_KERNEL:
		return MODE_KERNEL;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return MODE_GUEST_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return MODE_GUEST_USER;
	default:
		return MODE_OTHER;
	}
}

static uint64_t optional_u64(struct cursor *in, uint64_t present)
{
	return present ? cursor_u64(in) : 0;
}

static void decode_task(struct cursor *in, struct record *record)
{
	record->pid = (pid_t)cursor_u32(in);
	record->tid = (pid_t)cursor_u32(in);
}

/* From the task to the CPU, the fields come in the same order in a sample and in a trailer. */
static void decode_origin(struct cursor *in, uint64_t fields, struct record *record)
{
	record->pid = record->tid = -1;
	record->cpu = UNKNOWN_CPU;
	if (fields & PERF_SAMPLE_TID)
		decode_task(in, record);
	record->time = optional_u64(in, fields & PERF_SAMPLE_TIME);
	if (fields & PERF_SAMPLE_ADDR)
		record->sample.address = cursor_u64(in);
	if (fields & PERF_SAMPLE_ID)
		record->id = cursor_u64(in);
	optional_u64(in, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU) {
		uint32_t cpu = cursor_u32(in);

		record->cpu = MIN(cpu, UNKNOWN_CPU);
		cursor_u32(in);
	}
}

static const uint64_t *take_words(struct cursor *in, uint64_t count)
{
	return cursor_take(in, MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

static void decode_user_state(struct cursor *in, const struct record_layout *layout,
			      struct sample *sample)
{
	uint64_t abi = optional_u64(in, layout->sample_type & PERF_SAMPLE_REGS_USER);

	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->compat = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->register_count = (uint32_t)count_bits(layout->sampled_registers);
		sample->registers = take_words(in, sample->register_count);
	}
	uint64_t room = optional_u64(in, layout->sample_type & PERF_SAMPLE_STACK_USER);

	if (room) {
		sample->stack = cursor_take(in, room);
		uint64_t used = cursor_u64(in);

		sample->stack_size = (uint32_t)MIN(used, room);
		sample->stack_filled = used >= room;
	}
}

static void skip_counts(struct cursor *in, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;

	take_words(in, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					    PERF_FORMAT_TOTAL_TIME_RUNNING)) +
			       MIN(members, UINT32_MAX) *
				       (1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void skip_branches(struct cursor *in, uint64_t type)
{
	uint64_t count = cursor_u64(in);

	take_words(in, count_bits(type & BRANCH_HW_INDEX) +
			       MIN(count, UINT32_MAX) * (3 + count_bits(type & BRANCH_COUNTERS)));
}

static uint64_t decode_cgroup(struct cursor *in, const struct record_layout *layout)
{
	uint64_t fields = layout->sample_type;

	take_words(in, count_bits(fields & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT |
					    PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)));
	if (optional_u64(in, fields & PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE)
		take_words(in, count_bits(layout->interrupt_registers));
	optional_u64(in, fields & PERF_SAMPLE_PHYS_ADDR);
	return cursor_u64(in);
}

/* Its size and its bytes fill whole words. */
static void decode_raw(struct cursor *in, const struct record_layout *layout, struct record *record)
{
	uint32_t size = cursor_u32(in);
	const void *bytes = cursor_take(in, roundup(size + UINT64_C(4), 8) - 4);
	struct relay_header header;

	if (!layout->is_relayed || in->failed || size < sizeof header)
		return;
	memcpy(&header, bytes, sizeof header);
	record->id = header.id;
	record->sample.period = header.period;
	record->sample.address = layout->sample_type & PERF_SAMPLE_ADDR ? header.address : 0;
	record->sample.raw = (const char *)bytes + sizeof header;
	record->sample.raw_size = size - sizeof header;
}

static void decode_sample(struct cursor *in, const struct record_layout *layout,
			  struct record *record)
{
	struct sample *sample = &record->sample;
	uint64_t fields = layout->sample_type;

	record->id = optional_u64(in, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional_u64(in, fields & PERF_SAMPLE_IP);
	sample->precise = layout->precise;
	decode_origin(in, fields, record);
	sample->period = optional_u64(in, fields & PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ)
		skip_counts(in, layout->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		uint64_t length = cursor_u64(in);

		sample->chain = take_words(in, length);
		sample->chain_length = (uint32_t)length;
		sample->chain_limit = layout->chain_limit;
		sample->lacks_user_part = layout->lacks_user_part;
	}
	if (fields & PERF_SAMPLE_RAW)
		decode_raw(in, layout, record);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, layout->branch_type);
	decode_user_state(in, layout, sample);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = decode_cgroup(in, layout);
}

static void decode_identity(struct cursor *in, bool is_build_id, struct file_identity *identity)
{
	if (is_build_id) {
		uint8_t size = cursor_u8(in);

		cursor_take(in, 3);
		identity->build_id.size = MIN(size, MAX_RECORDED_BUILD_ID);
		cursor_copy(in, identity->build_id.bytes, identity->build_id.size);
		cursor_take(in, MAX_RECORDED_BUILD_ID - identity->build_id.size);
		return;
	}
	uint32_t major = cursor_u32(in), minor = cursor_u32(in);

	identity->device = makedev(major, minor);
	identity->inode = cursor_u64(in);
	identity->generation = (uint32_t)cursor_u64(in);
}

static bool decode_map(struct cursor *in, bool has_identity, bool has_build_id,
		       struct record *record)
{
	struct mapping *map = &record->map;

	decode_task(in, record);
	map->start = cursor_u64(in);
	map->end = map->start + cursor_u64(in);
	map->offset = cursor_u64(in);
	if (has_identity) {
		decode_identity(in, has_build_id, &map->identity);
		cursor_take(in, 2 * sizeof(uint32_t)); /* protection and flags */
	}
	map->path = cursor_string(in);
	/* perf has given the kernel's own map all sorts of lengths. */
	return map->start < map->end ||
	       (mode_is_kernel(record->mode) && strstr(map->path, "kernel.kallsyms"));
}

static bool decode_ksymbol(struct cursor *in, struct record *record)
{
	record->ksymbol.start = cursor_u64(in);
	record->ksymbol.size = cursor_u32(in);
	record->ksymbol.is_bpf = cursor_u16(in) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	record->ksymbol.removed = cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	record->ksymbol.name = cursor_string(in);
	return record->ksymbol.start < record->ksymbol.start + record->ksymbol.size;
}

static void decode_fork_or_exit(struct cursor *in, struct record *record)
{
	record->pid = (pid_t)cursor_u32(in);
	record->parent.pid = (pid_t)cursor_u32(in);
	record->tid = (pid_t)cursor_u32(in);
	record->parent.tid = (pid_t)cursor_u32(in);
}

static void decode_loss(struct cursor *in, struct perf_event_header header, uint16_t marks,
			struct record *record)
{
	uint64_t id_or_end = optional_u64(in, header.type == PERF_RECORD_LOST);

	record->lost.count = cursor_u64(in);
	record->lost.side_band = marks & MISC_SIDE_BAND;
	record->lost.kernel_code = marks & MISC_KERNEL_CODE;
	record->lost.until = record->lost.side_band ? id_or_end : 0;
}

static void decode_user_chain(struct cursor *in, struct record *record)
{
	record->user_chain.cookie = cursor_u64(in);
	uint64_t length = cursor_u64(in);

	record->user_chain.addresses = take_words(in, length);
	record->user_chain.length = (uint32_t)length;
}

static struct span decode_span(struct cursor *in)
{
	uint64_t from = cursor_u64(in);

	return (struct span){ from, cursor_u64(in) };
}

/* It is padded to whole words. */
static const char *decode_padded(struct cursor *in)
{
	const char *text = cursor_string(in);

	cursor_take(in, in->left % sizeof(uint64_t));
	return text;
}

static bool decode_wait(struct cursor *in, struct wait_record *wait)
{
	wait->id = cursor_u64(in);
	wait->span = decode_span(in);
	wait->weight = cursor_u64(in);
	wait->lock = cursor_u64(in);
	wait->waker_pid = (pid_t)cursor_u32(in);
	wait->waker_tid = (pid_t)cursor_u32(in);
	wait->reason = (uint8_t)cursor_u16(in);
	wait->waker = (uint8_t)cursor_u16(in);
	uint32_t flags = cursor_u32(in);

	wait->follows_sleep = flags & WAIT_FOLLOWS_SLEEP;
	wait->is_for_work = flags & WAIT_IS_FOR_WORK;
	wait->before_watching = flags & WAIT_BEFORE_WATCHING;
	wait->waker_name = decode_padded(in);
	wait->resource = decode_padded(in);
	return wait->reason && wait->reason < REASONS && wait->waker < WAKER_KINDS &&
	       wait->span.from <= wait->span.to && wait->weight <= YEAR;
}

static bool decode_shortage(struct cursor *in, struct shortage_record *shortage)
{
	shortage->span = decode_span(in);
	shortage->denied = cursor_u64(in);
	shortage->wanted = cursor_u64(in);
	shortage->quota = cursor_u64(in);
	shortage->period = cursor_u64(in);
	shortage->cgroup = decode_padded(in);
	return !*shortage->cgroup || shortage->period;
}

static bool decode_own(struct cursor *in, uint16_t misc, struct record *record)
{
	decode_task(in, record);
	switch (misc & MISC_OWN_TYPE_MASK) {
	case MISC_CPU_TIME:
		record->type = RECORD_CPU_TIME;
		record->cpu_time = cursor_u64(in);
		return true;
	case MISC_WAIT:
		record->type = RECORD_WAIT;
		return decode_wait(in, &record->wait);
	case MISC_WATCH: {
		uint64_t kind = cursor_u64(in);

		record->type = RECORD_WATCH;
		record->watch.kind = (enum wait_watch)MIN(kind, WATCH_KINDS);
		record->watch.lost_until = cursor_u64(in);
		return kind < WATCH_KINDS;
	}
	case MISC_SHORTAGE:
		record->type = RECORD_SHORTAGE;
		return decode_shortage(in, &record->shortage);
	default:
		return false;
	}
}

/* Decodes the trailer of a record that is no sample, and takes it off the end of `in`. */
static void decode_trailer(struct cursor *in, uint64_t sample_type, struct record *record)
{
	uint64_t fields = sample_type & TRAILER_FIELDS;
	size_t size = count_bits(fields) * sizeof(uint64_t);

	if (size > in->left) {
		in->failed = true;
		return;
	}
	struct cursor trailer = cursor_from(*in, in->left - size);

	decode_origin(&trailer, fields, record);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		record->id = cursor_u64(&trailer);
	in->left -= size;
}

static bool decode_side_band(struct cursor *in, const struct record_layout *layout,
			     struct perf_event_header header, struct record *record)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->type = RECORD_MAP;
		record->map.data = header.misc & PERF_RECORD_MISC_MMAP_DATA;
		return decode_map(in, header.type == PERF_RECORD_MMAP2,
				  layout->build_ids && header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID,
				  record);
	case PERF_RECORD_COMM:
		record->type = RECORD_COMM;
		decode_task(in, record);
		snprintf(record->comm.name, sizeof record->comm.name, "%s", cursor_string(in));
		record->comm.exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->type = header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		decode_fork_or_exit(in, record);
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->type = RECORD_SWITCH;
		record->context_switch.out = header.misc & PERF_RECORD_MISC_SWITCH_OUT;
		record->context_switch.preempted =
			header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		return true;
	case PERF_RECORD_CGROUP:
		record->type = RECORD_CGROUP;
		record->cgroup.id = cursor_u64(in);
		record->cgroup.path = cursor_string(in);
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		record->type = RECORD_LOST;
		decode_loss(in, header, layout->has_own_marks ? header.misc : 0, record);
		return true;
	case PERF_RECORD_KSYMBOL:
		record->type = RECORD_KSYMBOL;
		return decode_ksymbol(in, record);
	case RECORD_CALLCHAIN_DEFERRED:
		record->type = RECORD_USER_CHAIN;
		decode_user_chain(in, record);
		return true;
	case PERF_RECORD_READ:
		return layout->has_own_marks && decode_own(in, header.misc, record);
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		return true;
	default:
		return false;
	}
}

/* Flattened, so that the cursor stays in registers. */
__attribute__((flatten)) bool record_decode(const struct record_layout *layout, const void *bytes,
					    size_t size, struct record *record)
{
	struct cursor in = cursor_over(bytes, size);
	struct perf_event_header header;

	cursor_copy(&in, &header, sizeof header);
	/* In parts that are too short for a string instruction, which is slow to start. */
	memset(record, 0, offsetof(struct record, sample));
	memset(&record->sample, 0, sizeof record->sample / 2);
	memset((char *)&record->sample + sizeof record->sample / 2, 0, sizeof record->sample / 2);
	record->mode = decode_mode(header.misc);
	record->synthetic = layout->has_own_marks && header.misc & MISC_SYNTHETIC;
	if (header.type == PERF_RECORD_SAMPLE) {
		record->type = RECORD_SAMPLE;
		if (layout->has_own_marks)
			record->sample.ending =
				(header.misc & MISC_ENDING_MASK) >> MISC_ENDING_SHIFT;
		decode_sample(&in, layout, record);
		return !in.failed;
	}
	in.left -= size - written_size(layout, bytes, size);
	decode_trailer(&in, layout->no_trailer ? 0 : layout->sample_type, record);
	return decode_side_band(&in, layout, header, record) && !in.failed;
}
