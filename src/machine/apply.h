/* What each kind of record does to a machine. */
#pragma once

#include "machine/machine.h"

/* Applies any record but a sample or a switch. For a map of a file, it may wait for a worker. */
void machine_apply(struct machine *machine, const struct record *record);
