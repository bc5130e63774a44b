/*
 * What the screen and the reports may ask of the engine, which samples and keeps the profile. The
 * handle is opaque and the answers are plain data. Any thread may call these functions.
 *
 * This folder is all that they see of the engine. A query (query.h) has a filter (filter.h) and
 * sort keys (sort_keys.h), and its answer is a result (result.h). Each sort key is a descriptor
 * (key_descriptors.h) that reads the facts of a sample (facts.h). status.h says how the run is
 * going, and notices.h collects what limits it.
 */
#pragma once

#include "api/status.h"

struct engine;

/* These return at once, whatever the engine is doing. */

/*
 * Becomes readable at each refresh, when names have been loaded, and at the end of the run.
 * engine_status() clears it.
 */
int engine_fd(const struct engine *engine);
void engine_status(struct engine *engine, struct engine_status *status);

/*
 * Says that nothing can keep the run from starting any more. Until then a recording waits in
 * memory, so a start that fails leaves the files as they were.
 */
void engine_confirm_start(struct engine *engine);

/* Has sampling stop at the present. The status says `ended` once it has. Queries still work. */
void engine_stop(struct engine *engine);

/* Keeps these spans at their present resolution, until the next call. */
void engine_hold(struct engine *engine, const struct span spans[MAX_HELD]);
/* Allows the history before that time to be dropped. */
void engine_forget(struct engine *engine, uint64_t before);

void engine_allow_jvm_attach(struct engine *engine);

/* These take as long as their work does, so the screen calls them from a thread of its own. */

/* Never NULL. */
struct result *engine_query(struct engine *engine, const struct query *query);
void engine_details(struct engine *engine, struct location location, struct details *details);

/* Of the process that has that pid and serial in a row's facts. */
void engine_process_details(struct engine *engine, pid_t pid, uint64_t serial,
			    struct process_details *details);

/* Takes the records up to now, begins a new slice, and returns the time. */
uint64_t engine_cut(struct engine *engine);

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error);

/* Samples the descendants that a scope of processes has left out from now on, and counts them. */
bool engine_include_descendants(struct engine *engine, size_t *count, struct error *error);
