/*
 * Keeps what is shown up to date. At most one query runs at a time. One that a key has made
 * necessary starts at once; periodic ones are spaced so that keys seldom find one in their way.
 */
#pragma once

#include "ui/state.h"

/* Shows an empty result, and has the first real one asked for. */
void refresh_init(struct ui *ui);

/* Starts a query if one is due. Returns when to call it again if nothing else happens. */
uint64_t refresh_tend(struct ui *ui);
