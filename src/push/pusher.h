/*
 * Pushing sends what the recorder has stored to Pyroscope. It has a thread and an engine of its
 * own, and reads the store as a viewer does. So it cannot hold up sampling, and the store is its
 * queue during an outage.
 *
 * For each interval (intervals.h) it asks for the traces, adds them up by service (stacks.h,
 * labels.h) and encodes them within the server's limits (profiles.h, limits.h). sender.h delivers
 * each profile as a request (request.h, http.h), to the URL of endpoint.h and with the headers of
 * headers.h, whose contents secrets.h keeps out of the log. bookmark.h keeps the place for a
 * restart.
 */
#pragma once

#include "base/error.h"
#include "os/host.h"
#include "push/settings.h"

struct pusher;

/* Checks the URL, the labels and the interval. It reads no file, and passes if there is no URL. */
bool push_settings_check(const struct push_settings *settings, struct error *error);

/*
 * Call it once the store is locked, and before anything is recorded. It sends nothing until it is
 * woken. Only the host must outlive it. NULL on failure.
 */
struct pusher *pusher_start(const struct push_settings *settings, const struct host *host,
			    const char *store_path, struct error *error);

/* Says that more has been committed, and returns at once. NULL is allowed. */
void pusher_wake(struct pusher *pusher);

/*
 * Call it after the last commit. It makes a last attempt, and returns within 0.7 s, if need be by
 * leaving its thread behind. NULL is allowed.
 */
void pusher_stop(struct pusher *pusher);
