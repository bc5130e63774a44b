/* The CPUs: which kind of core each is, and whether any has gone or come back. */
#pragma once

#include "os/host.h"

struct core_pmu {
	uint32_t type;
	int_vec cpus;
};

/* The PMUs of a hybrid CPU. All zeros is a machine whose cores are alike. */
struct cores {
	VEC(struct core_pmu) pmus;
};

void cores_init(struct cores *cores, const struct host *host);
void cores_deinit(struct cores *cores);

/* Directs a generic event to that CPU's PMU. False if the event is of another kind of core. */
bool cores_fit_event(const struct cores *cores, int cpu, struct perf_event_attr *attr);

/* Whether an event counts on only one kind of core. */
bool cores_confine(const struct cores *cores, const struct perf_event_attr *attr);

/* It changes when a CPU goes offline or comes online, even if that was undone since. */
uint64_t cores_signature(const struct host *host);
