/* What a task's state, machine and cgroup are called, in every format. */
#pragma once

#include "api/result.h"

/* Untranslated. */
const char *task_state_name(enum task_state state);

/* "host" or "guest/PID". */
struct machine_name {
	char text[24];
};

struct machine_name machine_name(int32_t machine);

/* A container's short id, a systemd unit, or else the path. */
void cgroup_short_name(const char *path, char *name, size_t size);
