/*
 * A BPF program cannot add to a sample. It can drop the sample, and have an event of its own write
 * another in its place, with the same registers and stack and with some raw bytes. Those start with
 * what such a relayed sample would otherwise lose. BPF programs include this file too.
 */
#pragma once

#include <stdint.h>

struct relay_header {
	uint64_t id; /* of the event that took the sample */
	uint64_t period, address;
};
