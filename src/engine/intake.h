/* The model's taking of records: from a sample or a switch to a cell of the profile. */
#pragma once

#include "engine/model.h"

/* A record_sink's function; the context is the model. It may wait for a worker. */
void model_take(void *context, const struct record *record);

/* All records up to this record time have been taken. */
void model_advance(struct model *model, uint64_t time);

/* Looks up a target before its first sample, and opens its runtime. Returns whether it has one. */
bool model_prepare_target(struct model *model, pid_t pid, pid_t tid);

static inline struct record_sink model_sink(struct model *model)
{
	return (struct record_sink){ model_take, model };
}
