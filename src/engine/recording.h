/* What the model has taken, on its way into a recording. */
#pragma once

#include "perfdata/recorder.h"
#include "unwind/unwind.h"

/* Any record but a sample, once the machine has it. A map gets its file's build id. */
void recording_add(struct recorder *recorder, struct machine *machine, const struct record *record);

/* With its frames as its chain. The stack may be NULL. */
void recording_add_sample(struct recorder *recorder, const struct record *sample,
			  const struct stack *stack);
