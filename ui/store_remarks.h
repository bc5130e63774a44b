/* What the screen says about a store or a snapshot: its recorder, its gaps, and what it lacks. */
#pragma once

#include "ui/state.h"

/* How long from now until the recorder counts as stopped, unless it writes more; 0 if it does. */
uint64_t time_until_stopped(const struct engine_status *status);

static inline bool recorder_has_stopped(const struct engine_status *status)
{
	return status->is_stored && !status->ended && status->now && !time_until_stopped(status);
}

/* For the header, as in "store, following". */
const char *store_state(const struct ui *ui);

/* Appends why the window is empty or stands still, if the store is the reason. */
void add_store_remark(const struct ui *ui, struct buffer *out);

/* Says which times there are, after a sentence of the caller's. */
void say_what_there_is(struct ui *ui, const char *sentence);

/* If all of the span lies in one gap, says so and returns true. */
bool say_if_gap(struct ui *ui, struct span span);

/* Likewise if it is a store without any slice. */
bool say_if_empty_store(struct ui *ui);
