/* From the kernel's bytes to records. */
#pragma once

#include "event/record.h"

/* The parts of an event's attributes that shape its records. sample_id_all is taken as set. */
struct record_layout {
	uint64_t sample_type;
	uint64_t sampled_registers;
	bool build_ids; /* asked for: some kernels set their flag when only another profiler did */
};

/*
 * Decodes the `size` bytes of one record, which must be aligned to 8 and which `record` then
 * points into. Returns false for one that is damaged or of no use to us.
 */
bool record_decode(const struct record_layout *layout, const void *bytes, size_t size,
		   struct record *record);
