/* The text of --check, --list-events and --version: what this user can sample on this machine. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "os/host.h"

/* For --check. Returns whether anything can be sampled. */
bool diagnose_limits(const struct host *host, struct buffer *out);

/* For --version. */
void diagnose_build(struct buffer *out);

/* For --list-events. */
bool diagnose_events(const struct host *host, struct buffer *out, struct error *error);
