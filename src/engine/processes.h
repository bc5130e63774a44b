/*
 * What only /proc tells of a process: its command line, and the details that the screen asks for.
 *
 * /proc shows the present, when another process may have the pid. So the first reading counts only
 * if no fork or exec for that pid is among the records that are still to come. It gives the time at
 * which the process started, and every later reading must find the same.
 *
 * Both functions may wait for a worker, and are for the engine's thread.
 */
#pragma once

#include "api/status.h"
#include "engine/model.h"

/* Call it for a record that is not before the process's `command_line_due`. */
void read_command_line(struct model *model, struct process *process);

void read_process_details(struct model *model, pid_t pid, uint64_t serial,
			  struct process_details *details);
