/* Records for a kernel's own map, its modules and its extra maps. */
#pragma once

#include "os/host.h"
#include "os/workers.h"
#include "record/record.h"
#include "sampling/proc/guest_files.h"

struct module {
	uint64_t start, end;
	char name[64]; /* in brackets */
};

typedef VEC(struct module) module_vec;

/* The kernel reports no module, so they are looked for. All zeros is a new watch. */
struct module_watch {
	module_vec known;
	bool must_recheck; /* it must look again */
};

/* The host's kernel and extra maps. */
void synthesize_kernel(const struct host *host, struct record_sink sink);

/*
 * Reports the host's modules that came or went since the last call. It is meant to come ahead of
 * the samples taken in between, so one that took another's place waits for the next call.
 */
void module_watch_update(struct module_watch *watch, const struct host *host,
			 struct record_sink sink);
void module_watch_deinit(struct module_watch *watch);

/* The modules and extra maps of the guest that process `vmm` runs. They may come later. */
void synthesize_guest(struct workers *workers, const struct guest_files *files, pid_t vmm,
		      struct record_sink sink);

/* Of the running kernel; empty if it cannot be read. */
struct build_id kernel_build_id(const struct host *host);
