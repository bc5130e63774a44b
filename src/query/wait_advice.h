/*
 * The notices on how well waits are known, and on CPU time that was denied. They come from the
 * profile alone, so a replay has the same as the live run.
 */
#pragma once

#include "api/result.h"
#include "profile/conditions.h"

void advise_on_waits(const struct conditions *conditions, struct result *result);
void advise_on_shortages(const struct conditions *conditions, struct result *result);
