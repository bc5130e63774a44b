/*
 * Which of a process's maps cannot have changed, whatever records were lost. The dynamic linker
 * never unloads a program, itself, or a library that the program was linked with. So these last
 * until the next exec, and the auxiliary vector shows whether there has been one.
 */
#pragma once

#include "machine/machine.h"

typedef VEC(struct map) map_vec;

/*
 * Appends copies of the lasting maps, in no order. Returns false if the process cannot be shown to
 * run the program that its maps are of.
 */
bool find_lasting_maps(const struct machine *machine, const struct thread *thread,
		       map_vec *lasting);
