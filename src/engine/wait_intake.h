/* The part of the model's taking of records that is about waits. Each may wait for a worker. */
#pragma once

#include "engine/model.h"

/* For a sample that begins or ends a wait. `stack` has its callers and its leaf. */
void take_stack_of_wait(struct model *model, const struct record *record,
			const struct thread *thread, struct cell_key stack);

void take_switch(struct model *model, const struct record *record);
void take_traced_wait(struct model *model, const struct record *record);
void take_watch(struct model *model, const struct record *record);
