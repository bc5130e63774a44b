/* Keeps a model within its memory: frees what nothing refers to, and thins the history. */
#pragma once

#include "engine/model.h"

/*
 * To be called between batches of records. It takes in the jobs that have ended, and frees what is
 * no longer needed. Returns whether any job has ended, stalled or recovered.
 */
bool model_tend(struct model *model);

/* Frees the DWARF that no excerpt has needed for some minutes. */
void model_release_lines(struct model *model);
