/* Probes what the kernel offers and lets this user do, and explains its refusals. */
#pragma once

#include "base/error.h"
#include "sampling/events/event_spec.h"

struct access {
	bool kernel;      /* samples of kernel code */
	bool all_cpus;    /* events on a CPU rather than a task */
	bool cgroups;     /* in samples: Linux 5.7 */
	bool ksymbols;    /* records of BPF programs and their like: Linux 5.1, and whole CPUs */
	bool lost_counts; /* an event can be asked what it lost: Linux 6.0 */
	uint64_t max_frequency;
	uint16_t max_chain; /* the addresses in a call chain; 0 if unknown */
};

/* Fails if this user can sample nothing at all. */
bool access_probe(const struct host *host, struct access *access, struct error *error);

/* The kernel lowers it by itself when samples take too long, and opens no event above it. */
uint64_t access_max_frequency(const struct host *host);

/* Tries an event, and chooses the privilege levels, guest flags and precision that work. */
bool access_fit_event(const struct host *host, const struct access *access,
		      struct event_spec *event, struct error *error);

/* Explains an errno of perf_event_open(2), for a task or, with 0, for whole CPUs. Returns false. */
bool access_explain(const struct host *host, int problem, pid_t tid, struct error *error);

/* A disabled event that counts nothing and that anyone may open. */
struct perf_event_attr silent_event(void);

/* Raises the descriptor limit as far as it will go. */
void raise_descriptor_limit(void);
uint64_t descriptor_limit(void);
