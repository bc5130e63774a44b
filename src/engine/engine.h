/*
 * The engine samples, and keeps the model (model.h). Its thread runs a loop that pumps a feed
 * (feed.h) and takes in what the workers have read. api/engine.h has what others may ask of it.
 *
 * One lock covers the model, and nobody touches a file while holding it. The engine's thread has it
 * for one batch of records at a time, and a query for a few milliseconds at a time. The status is
 * copied out after each batch, and requests wait in a mailbox, so neither needs that lock.
 */
#pragma once

#include "api/engine.h"
#include "engine/settings.h"

/* The settings must outlive it. NULL on failure. */
struct engine *engine_start(const struct engine_settings *settings, struct error *error);

/*
 * Stops sampling, and waits until the recording, if there is one, is written, for `limit` at most.
 * Fails if the file lacks a part of the run.
 */
bool engine_finish_recording(struct engine *engine, uint64_t limit, struct error *error);

/* For the recorder: the slices of a live run that touch the span, with their names. */
struct excerpt *engine_excerpt(struct engine *engine, struct span span);

/* It frees nothing if any job of any pool has been abandoned. */
void engine_destroy(struct engine *engine);
