/* A run without the screen. */
#pragma once

#include "cli/session.h"

/* Whether the output could be written, asked before the run. */
bool reporting_check(const struct options *options, struct error *error);

/* Writes frames, or a report for each interval, and the last report when the run ends. */
bool reporting_run(struct session *session, struct error *error);
