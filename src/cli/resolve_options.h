/* Checks the options against each other, and derives the engine's settings and the query. */
#pragma once

#include "cli/options.h"

bool options_resolve(struct options *options, bool on_terminal, struct error *error);

/* Fits the query to the events and stacks that the run turns out to have. */
void options_fit_run(struct options *options, const struct engine_status *status);
