/* The layout of a perf.data file. */
#pragma once

#include <stdint.h>

#define PERF_DATA_MAGIC "PERFILE2"

struct perf_data_section {
	uint64_t offset, size;
};

/* In the form for pipes it ends after `size`, and all else comes as records. */
struct perf_data_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* with the section of its ids */
	struct perf_data_section attrs, data, event_types;
	uint64_t features[4]; /* a bit for each; a table of their sections follows the data */
};

enum {
	PIPE_HEADER_SIZE = 16
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPUS = 7,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK = 29,
};

/* The types of record that perf adds to the kernel's. */
enum {
	TOOL_ATTR = 64,
	TOOL_EVENT_TYPE = 65,
	TOOL_TRACING_DATA = 66,
	TOOL_BUILD_ID = 67,
	TOOL_END_OF_ROUND = 68,
	TOOL_HARDWARE_TRACE = 71,
	TOOL_EVENT_UPDATE = 78,
	TOOL_FEATURE = 80,
	TOOL_COMPRESSED = 81,
	TOOL_COMPRESSED_ALIGNED = 83,
};

enum {
	BUILD_ID_HAS_SIZE = 1 << 15, /* in its record's `misc` */
	BUILD_ID_ROOM = 24,
};

/*
 * heattop's recordings are known by their events' ids: these bytes, the version of its marks, and
 * the event's place or, for the stacks of waits and of their wakers, OWN_WAITS and OWN_WAKERS.
 * docs/recordings.md describes them.
 */
#define OWN_ID_PREFIX UINT64_C(0x6865617474000000)
#define OWN_VERSION 2
#define OWN_WAITS 64
#define OWN_WAKERS 65
#define OWN_ID(event) (OWN_ID_PREFIX | OWN_VERSION << 8 | (event))
