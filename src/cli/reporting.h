/* A run without the screen: decides when each report is due, asks for it, and has it written. */
#pragma once

#include "cli/session.h"

/* Finds out before a long run whether its output could be written. */
bool reporting_check(const struct options *options, struct error *error);

/* Writes frames, or a report for each interval, and the last report when the run ends. */
bool reporting_run(struct session *session, struct error *error);
