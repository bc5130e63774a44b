/* Keeps a process's announcements up to date: polls its files, and asks its runtime to write them.
 */
#pragma once

#include "runtime/generated_state.h"

/* Waits for a poll, unless the files do not answer or are being rewritten. */
void announcements_poll(struct generated *generated);

/* Starts a poll, and does not wait. */
void announcements_poll_aside(struct generated *generated);

/* Starts asking the runtime for its map, if that is allowed and the last answer is that old. */
void announcements_ask(struct generated *generated, uint64_t interval);
