/*
 * An outsider is a process that wakes a target and is none itself. No event reports its maps, so
 * they are read from /proc whenever the tracer says that they have changed.
 */
#pragma once

#include "sampling/proc/scanner.h"
#include "sampling/waits/protocol.h"

/* All zeros knows of none. */
struct outsiders {
	struct u64map by_pid; /* → struct outsider */
};

void outsiders_deinit(struct outsiders *outsiders);

/* Takes the report that comes before an outsider's stack. It may wait for one of the workers. */
void outsiders_observe(struct outsiders *outsiders, const struct record *report,
		       struct scanner *scanner);
void outsiders_forget(struct outsiders *outsiders, pid_t pid);

/* Whether the scanner's sink has the maps that were in force at that process's latest report. */
bool outsider_is_mapped(const struct outsiders *outsiders, pid_t pid);
