/* The key that goes from one spike or stall to the next. */
#pragma once

#include "ui/state.h"

action_handler next_spike;

void spikes_deinit(struct spikes *spikes);
