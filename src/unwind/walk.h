/* Climbs one sample's user stack, a frame at a time. */
#pragma once

#include "unwind/walk_state.h"

/* Puts after the kernel's frames those that the sample's registers lead to. */
enum stack_end walk_stack(struct walk *walk);
