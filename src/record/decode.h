/* Decodes records from the binary form that the kernel writes to rings and perf to files. */
#pragma once

#include "record/record.h"

#include <linux/perf_event.h>

/* The attributes of an event that decide the layout of its records. */
struct record_layout {
	uint64_t sample_type;
	uint64_t sampled_registers;
	bool build_ids;     /* requested; some kernels set the flag even if not */
	bool no_trailer;    /* sample_id_all is off */
	bool has_own_marks; /* heattop wrote it, so the MISC_ bits below apply */
	bool precise, lacks_user_part;
	bool is_relayed; /* by a BPF program of heattop's (relay.h) */
	uint16_t chain_limit;
	uint64_t read_format, branch_type, interrupt_registers;
};

/* Newer than some kernels' headers. */
enum {
	FORMAT_LOST = 1 << 4
};

/* Bits of a header's `misc` that the kernel leaves alone, and perf ignores. */
enum {
	MISC_ENDING_SHIFT = 3,
	MISC_ENDING_MASK = 7 << MISC_ENDING_SHIFT,
	MISC_SYNTHETIC = 1 << 6,
	/* Of a loss. With the first, the place of its event's id has the end of the gap, or 0. */
	MISC_SIDE_BAND = 1 << 3,
	MISC_KERNEL_CODE = 1 << 4,
	/* These tell heattop's own records apart. All have the type READ, which perf skips. */
	MISC_OWN_TYPE_MASK = 7 << 3,
	MISC_CPU_TIME = 0,
	MISC_WAIT = 1 << 3,
	MISC_WATCH = 2 << 3,
	MISC_SHORTAGE = 3 << 3,
};

/* The flags of an encoded RECORD_WAIT. */
enum {
	WAIT_FOLLOWS_SLEEP = 1,
	WAIT_IS_FOR_WORK = 2,
	WAIT_BEFORE_WATCHING = 4,
};

struct record_layout record_layout_of(const struct perf_event_attr *attr);

/* The id of the event that wrote a record, or 0. All events of a stream have it in one place. */
uint64_t record_peek_id(const struct record_layout *layout, const void *bytes, size_t size);

/* When a record of a layout with times and trailers was written, or 0. */
uint64_t record_peek_time(const struct record_layout *layout, const void *bytes, size_t size);

/*
 * Decodes the `size` bytes of one record, which must be aligned to 8 and which `record` then
 * points into. Returns false for one that is damaged or of no use to us.
 */
bool record_decode(const struct record_layout *layout, const void *bytes, size_t size,
		   struct record *record);
