/* Keeps a model within its memory: frees what nothing refers to, and thins the history. */
#pragma once

#include "engine/model.h"

/*
 * To be called between batches of records. It takes in the jobs that have ended, and frees what is
 * no longer needed. Returns whether any job has ended, stalled or recovered.
 */
bool model_tend(struct model *model);

/* For the recorder: frees the DWARF that has not been needed for minutes, and shrinks the heap. */
void model_release_unused(struct model *model);
