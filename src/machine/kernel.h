/* A machine's kernel maps. */
#pragma once

#include "machine/machine.h"

void kernel_apply_map(struct machine *machine, const struct mapping *map);
void kernel_apply_ksymbol(struct machine *machine, const struct record *record);
