#include "record/encode.h"

#include "base/number.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

size_t padded_size(const char *text)
{
	return roundup(MIN(strlen(text) + 1, PATH_MAX), 8);
}

void encode_padded(struct buffer *out, const char *text)
{
	size_t length = MIN(strlen(text), PATH_MAX - 1);

	buffer_append(out, text, length);
	buffer_append(out, (const char[8]){ 0 }, padded_size(text) - length);
}

static void encode_pair(struct buffer *out, pid_t first, pid_t second)
{
	encode_u32(out, (uint32_t)first);
	encode_u32(out, (uint32_t)second);
}

static void encode_words(struct buffer *out, const uint64_t *words, size_t count)
{
	buffer_append(out, (const char *)words, count * sizeof *words);
}

static void encode_sample(struct buffer *out, uint64_t fields, const struct record *record)
{
	const struct sample *sample = &record->sample;
	const struct {
		uint64_t id, ip;
		pid_t pid, tid;
		uint64_t time;
	} origin = { record->id, sample->ip, record->pid, record->tid, record->time };
	const struct {
		uint32_t cpu, reserved;
		uint64_t period, chain_length;
	} rest = { record->cpu, 0, sample->period, sample->chain_length };
	bool has_chain = fields & PERF_SAMPLE_CALLCHAIN;

	buffer_append(out, (const char *)&origin, sizeof origin);
	if (fields & PERF_SAMPLE_ADDR)
		encode_u64(out, sample->address);
	buffer_append(out, (const char *)&rest,
		      sizeof rest - (has_chain ? 0 : sizeof rest.chain_length));
	if (has_chain && sample->chain_length)
		encode_words(out, sample->chain, sample->chain_length);
	if (fields & PERF_SAMPLE_CGROUP)
		encode_u64(out, sample->cgroup);
}

static void encode_identity(struct buffer *out, const struct file_identity *identity)
{
	if (identity->build_id.size) {
		buffer_append(
			out,
			(const char[4]){ (char)build_id_as_recorded(&identity->build_id).size }, 4);
		buffer_append(out, (const char *)identity->build_id.bytes, MAX_RECORDED_BUILD_ID);
		return;
	}
	encode_u32(out, major(identity->device));
	encode_u32(out, minor(identity->device));
	encode_u64(out, identity->inode);
	encode_u64(out, identity->generation);
}

static struct perf_event_header encode_map(struct buffer *out, const struct record *record)
{
	const struct mapping *map = &record->map;
	struct perf_event_header header = { PERF_RECORD_MMAP,
					    map->data ? PERF_RECORD_MISC_MMAP_DATA : 0 };

	encode_pair(out, record->pid, record->tid);
	encode_u64(out, map->start);
	encode_u64(out, map->end - map->start);
	encode_u64(out, map->offset);
	if (!mode_is_kernel(record->mode)) {
		header.type = PERF_RECORD_MMAP2;
		header.misc |= map->identity.build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
		encode_identity(out, &map->identity);
		encode_u32(out, PROT_READ | (map->data ? 0 : PROT_EXEC));
		encode_u32(out, MAP_PRIVATE);
	}
	encode_padded(out, map->path);
	return header;
}

static void encode_ksymbol(struct buffer *out, const struct record *record)
{
	const uint16_t kind[] = { record->ksymbol.is_bpf ? PERF_RECORD_KSYMBOL_TYPE_BPF
							 : PERF_RECORD_KSYMBOL_TYPE_OOL,
				  record->ksymbol.removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
							  : 0 };

	encode_u64(out, record->ksymbol.start);
	encode_u32(out, record->ksymbol.size);
	buffer_append(out, (const char *)kind, sizeof kind);
	encode_padded(out, record->ksymbol.name);
}

static void encode_wait(struct buffer *out, const struct wait_record *wait)
{
	const uint64_t words[] = { wait->id, wait->span.from, wait->span.to, wait->weight,
				   wait->lock };
	const uint16_t kinds[] = { wait->reason, wait->waker };

	encode_words(out, words, COUNT_OF(words));
	encode_pair(out, wait->waker_pid, wait->waker_tid);
	buffer_append(out, (const char *)kinds, sizeof kinds);
	encode_u32(out, (wait->follows_sleep ? WAIT_FOLLOWS_SLEEP : 0) |
				(wait->is_for_work ? WAIT_IS_FOR_WORK : 0) |
				(wait->before_watching ? WAIT_BEFORE_WATCHING : 0));
	encode_padded(out, wait->waker_name);
	encode_padded(out, wait->resource);
}

static void encode_shortage(struct buffer *out, const struct shortage_record *shortage)
{
	const uint64_t words[] = { shortage->span.from, shortage->span.to, shortage->denied,
				   shortage->wanted,    shortage->quota,   shortage->period };

	encode_words(out, words, COUNT_OF(words));
	encode_padded(out, shortage->cgroup);
}

/* Returns the bits that tell its type. */
static uint16_t encode_own(struct buffer *out, const struct record *record)
{
	encode_pair(out, record->pid, record->tid);
	switch (record->type) {
	case RECORD_WAIT:
		encode_wait(out, &record->wait);
		return MISC_WAIT;
	case RECORD_WATCH:
		encode_u64(out, record->watch.kind);
		encode_u64(out, record->watch.lost_until);
		return MISC_WATCH;
	case RECORD_SHORTAGE:
		encode_shortage(out, &record->shortage);
		return MISC_SHORTAGE;
	default:
		encode_u64(out, record->cpu_time);
		return MISC_CPU_TIME;
	}
}

/* Returns the header's type and its own flags. */
static struct perf_event_header encode_body(struct buffer *out, uint64_t fields,
					    const struct record *record)
{
	switch (record->type) {
	case RECORD_SAMPLE:
		encode_sample(out, fields, record);
		return (struct perf_event_header){ PERF_RECORD_SAMPLE,
						   record->sample.ending << MISC_ENDING_SHIFT };
	case RECORD_MAP:
		return encode_map(out, record);
	case RECORD_COMM:
		encode_pair(out, record->pid, record->tid);
		encode_padded(out, record->comm.name);
		return (struct perf_event_header){ PERF_RECORD_COMM,
						   record->comm.exec ? PERF_RECORD_MISC_COMM_EXEC
								     : 0 };
	case RECORD_FORK:
	case RECORD_EXIT:
		encode_pair(out, record->pid, record->parent.pid);
		encode_pair(out, record->tid, record->parent.tid);
		encode_u64(out, record->time);
		return (struct perf_event_header){ record->type == RECORD_FORK ? PERF_RECORD_FORK
									       : PERF_RECORD_EXIT };
	case RECORD_SWITCH:
		return (struct perf_event_header){
			PERF_RECORD_SWITCH,
			(record->context_switch.out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
				(record->context_switch.preempted
					 ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
					 : 0)
		};
	case RECORD_CGROUP:
		encode_u64(out, record->cgroup.id);
		encode_padded(out, record->cgroup.path);
		return (struct perf_event_header){ PERF_RECORD_CGROUP };
	case RECORD_LOST:
		encode_u64(out, record->lost.side_band ? record->lost.until : record->id);
		encode_u64(out, record->lost.count);
		return (struct perf_event_header){
			PERF_RECORD_LOST, (record->lost.side_band ? MISC_SIDE_BAND : 0) |
						  (record->lost.kernel_code ? MISC_KERNEL_CODE : 0)
		};
	case RECORD_CPU_TIME:
	case RECORD_WAIT:
	case RECORD_WATCH:
	case RECORD_SHORTAGE:
		return (struct perf_event_header){ PERF_RECORD_READ, encode_own(out, record) };
	case RECORD_THROTTLE:
		encode_u64(out, record->time);
		encode_u64(out, record->id);
		encode_u64(out, record->id);
		return (struct perf_event_header){ PERF_RECORD_THROTTLE };
	default:
		encode_ksymbol(out, record);
		return (struct perf_event_header){ PERF_RECORD_KSYMBOL };
	}
}

void record_encode(struct buffer *out, uint64_t sample_type, const struct record *record)
{
	static const uint16_t modes[] = {
		[MODE_USER] = PERF_RECORD_MISC_USER,
		[MODE_KERNEL] = PERF_RECORD_MISC_KERNEL,
		[MODE_GUEST_USER] = PERF_RECORD_MISC_GUEST_USER,
		[MODE_GUEST_KERNEL] = PERF_RECORD_MISC_GUEST_KERNEL,
		[MODE_OTHER] = PERF_RECORD_MISC_CPUMODE_UNKNOWN,
	};
	size_t start = out->length;

	encode_u64(out, 0); /* room for the header */
	struct perf_event_header header = encode_body(out, sample_type, record);

	if (record->type != RECORD_SAMPLE) {
		encode_pair(out, record->pid, record->tid);
		encode_u64(out, record->time);
		encode_pair(out, (pid_t)record->cpu, 0);
		encode_u64(out, record->id);
	}
	header.misc |= modes[record->mode] | (record->synthetic ? MISC_SYNTHETIC : 0);
	header.size = (uint16_t)(out->length - start);
	memcpy(out->bytes + start, &header, sizeof header);
}
