/* Takes the place of tracer.c in a build without BPF. As nothing loads, the rest is not called. */
#include "sampling/waits/tracer.h"

struct tracer *tracer_load(const struct tracer_settings *settings, enum wait_watch *instead)
{
	*instead = WATCH_BPF_NOT_BUILT;
	return NULL;
}

void tracer_unload(struct tracer *tracer)
{
}

struct relay tracer_stack_relay(const struct tracer *tracer)
{
	abort();
}

struct relay tracer_report_relay(const struct tracer *tracer)
{
	abort();
}

bool tracer_start(struct tracer *tracer, enum wait_watch *instead)
{
	abort();
}

void tracer_add_targets(struct tracer *tracer, const int_vec *ids)
{
	abort();
}

void tracer_scan(struct tracer *tracer, scanned_wait_vec *found)
{
	abort();
}

void tracer_forget_scans(struct tracer *tracer)
{
	abort();
}

struct wait_hooks tracer_hooks(const struct tracer *tracer)
{
	abort();
}
