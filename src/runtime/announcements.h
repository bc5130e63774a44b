/*
 * Keeps a process's announcements up to date: polls its files, and asks its runtime to write
 * them.
 */
#pragma once

#include "runtime/generated_state.h"

/*
 * Waits for a whole new poll, unless the files are being rewritten. Returns false if they do not
 * answer or no worker is free: any address may then have a function that has not been read.
 */
bool announcements_poll(struct generated *generated);

/* Starts a poll, and does not wait. */
void announcements_poll_aside(struct generated *generated);

/* Whether its runtime can be asked for its map, and the user has allowed that. */
bool announcements_may_ask(const struct generated *generated);

/* Starts asking the runtime for its map, if that is allowed and the last answer is that old. */
void announcements_ask(struct generated *generated, uint64_t interval);
