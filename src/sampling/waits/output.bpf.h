/*
 * How a stack and its wait leave the kernel. The program for waits fills in a request. It then
 * calls the program for scripts, if that is loaded, which adds a script's frames and never returns.
 * So both programs include this file, and share its maps.
 */
#pragma once

#include "sampling/waits/protocol.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct wait_request {
	struct relay_header stack;
	bool has_wait; /* which is written after the stack */
	struct {
		struct relay_header header;
		struct traced_wait wait;
	} report;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, REQUEST_SLOTS);
	__type(key, uint32_t);
	__type(value, struct wait_request);
} wait_requests SEC(".maps");

/* Each has an event for each CPU. A stack may be lost without its wait. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, uint32_t);
	__type(value, uint32_t);
} wait_stacks SEC(".maps"), wait_reports SEC(".maps");

static inline __attribute__((always_inline)) struct wait_request *request_in(uint32_t slot)
{
	return bpf_map_lookup_elem(&wait_requests, &slot);
}

static inline __attribute__((always_inline)) void write_report(void *context,
							       struct wait_request *request)
{
	uint64_t size = __builtin_offsetof(__typeof__(request->report), wait.resource.text) +
			(request->report.wait.resource.text_size &
			 (sizeof request->report.wait.resource.text - 1));

	if (request->has_wait)
		bpf_perf_event_output(context, &wait_reports, BPF_F_CURRENT_CPU, &request->report,
				      size);
}

/* The bytes begin with the request's `stack`. */
static inline __attribute__((always_inline)) void
write_request(void *context, struct wait_request *request, void *bytes, uint64_t size)
{
	bpf_perf_event_output(context, &wait_stacks, BPF_F_CURRENT_CPU, bytes, size);
	write_report(context, request);
}
