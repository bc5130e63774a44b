/*
 * Saves what the screen shows to a file. The query runs like any other. The report is then rendered
 * and written in an isolated job, so a disk that hangs holds up neither keys nor quitting.
 *
 * A snapshot, a summary and an image must carry their names, which are loaded only once a query has
 * lacked them. So their queries are repeated until they are complete, or for a few seconds.
 */
#pragma once

#include "ui/state.h"

/* Returns the pool for ui->disk_pool, or NULL. */
struct workers *save_create_pool(void);

action_handler save_view;

/* Repeats the queries that are due. Returns when to call it again. */
uint64_t save_tend(struct ui *ui);

/* Gives unfinished saves a moment more, and appends a line for each that fails or takes longer. */
void save_finish(struct ui *ui, struct buffer *warnings);
