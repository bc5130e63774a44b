/*
 * Unwinds a sample while it is still in its ring, which spares copying kilobytes of stack to read a
 * few words. It takes only the usual case, in which every frame has a known site with a simple
 * rule, so it never waits and learns nothing. It then finds the frames that walk.c would.
 */
#pragma once

#include "unwind/unwind.h"

/*
 * Replaces the sample's registers and stack copy with a chain of all its frames, which is valid
 * until the next call. Returns the bytes of the copy that it took; or 0, and changes nothing.
 * The machine's maps must be those of the sample's time.
 */
size_t unwind_early(struct unwinder *unwinder, const struct process *process,
		    struct record *record);
