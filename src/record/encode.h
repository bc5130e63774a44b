/*
 * Encodes records in the kernel's binary form, for recordings and for records that heattop makes.
 */
#pragma once

#include "base/buffer.h"
#include "record/decode.h"

/* The fields that every encoded sample has. It may have ADDR, CALLCHAIN and CGROUP too. */
#define ENCODED_FIELDS                                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* Appends the record, with the MISC_ bits of decode.h. Registers and stack bytes are left out. */
void record_encode(struct buffer *out, uint64_t sample_type, const struct record *record);

static inline void encode_u32(struct buffer *out, uint32_t value)
{
	buffer_append(out, (const char *)&value, sizeof value);
}

static inline void encode_u64(struct buffer *out, uint64_t value)
{
	buffer_append(out, (const char *)&value, sizeof value);
}

/* Appends a string with its terminator, and zeros up to a multiple of 8 bytes. */
void encode_padded(struct buffer *out, const char *text);
size_t padded_size(const char *text);
