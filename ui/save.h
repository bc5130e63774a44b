/*
 * Saves what the screen shows to a file. The query runs like any other. The report is then rendered
 * and written in an isolated job, so a disk that hangs holds up neither keys nor quitting.
 */
#pragma once

#include "ui/state.h"

/* Returns the pool for ui->disk_pool, or NULL. */
struct workers *save_create_pool(void);

action_handler save_view;

/* Gives unfinished saves a moment more, and appends a line for each that fails or takes longer. */
void save_finish(struct ui *ui, struct buffer *warnings);
