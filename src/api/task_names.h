/* The names that the screen and every report format give to tasks, machines and cgroups. */
#pragma once

#include "api/types.h"
#include "base/buffer.h"

/* Appends a name and an id, as in "io_thd_1 (4125)", cleaned for a terminal. */
void label_task(struct buffer *out, const char *name, int id);

/* Appends a space and the command line, without a first word that only repeats that name. */
void label_arguments(struct buffer *out, const char *name, const char *command_line);

/* The name is untranslated. */
const char *task_state_name(enum task_state state);

struct short_name {
	char text[256];
};

/* Returns "host" or "guest/PID". */
struct short_name machine_name(int32_t machine);

/* Returns a container's short id, a systemd unit, or else the path itself. */
struct short_name cgroup_name(const char *path);
