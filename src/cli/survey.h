/* What can be sampled on this machine by this user. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/host.h"

/* For --check. Returns whether anything can be. */
bool survey_limits(const struct host *host, struct buffer *out);

/* For --version. */
void survey_build(struct buffer *out);

/* For --list-events. */
bool survey_events(const struct host *host, struct buffer *out, struct error *error);
