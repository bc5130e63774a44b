/* What to sample, and how. */
#pragma once

#include "api/scope.h"
#include "sampling/events/event_spec.h"

enum stack_method {
	STACKS_NONE,
	STACKS_FRAME_POINTER,
	STACKS_DWARF,
	STACKS_AUTO, /* dwarf, with a copy that is sized to the program */
};

enum {
	MAX_STACK_COPY = 65528
};

#define FREQUENCY_MAX UINT64_MAX

struct sampling_settings {
	struct scope scope;
	event_spec_vec events;      /* empty for the default */
	uint64_t frequency, period; /* 0 for the default */
	bool runs_all_day;          /* so the default is the cheapest clock, at a low rate */
	size_t ring_size;           /* 0 for the default */
	enum stack_method stacks;
	uint32_t stack_copy; /* for STACKS_DWARF */
	bool guests;         /* count in KVM guests too */
	bool data;           /* take data addresses, and the maps that they fall in */
	bool waits;          /* watch them from the start */
	bool waits_only;     /* and sample none of the events */
};
