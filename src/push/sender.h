/*
 * Delivers profiles one at a time, at a pace that the server takes, and tries each again until it
 * is settled: accepted, refused as invalid, or too old. It logs the start and the end of an outage.
 */
#pragma once

#include "base/error.h"
#include "os/host.h"
#include "push/profiles.h"
#include "push/settings.h"

struct sender;

/* It copies what it needs of the settings. NULL on failure. */
struct sender *sender_create(const struct push_settings *settings, const struct host *host,
			     struct error *error);
void sender_destroy(struct sender *sender);

/* Returns once the profile is settled; or false, if the sender was stopped before that. */
bool sender_deliver(struct sender *sender, const struct push_profile *profile);

/* Puts off the next request by a random time of at most that length. */
void sender_delay(struct sender *sender, uint64_t longest);

/* Logs that what was recorded from that wall time on is left out, as it is too old or too new. */
void sender_note_skip(struct sender *sender, uint64_t time);

/*
 * From now on nothing waits for a retry, and the first failure is final. Requests end at the
 * deadline. Any thread may call it.
 */
void sender_stop(struct sender *sender, uint64_t deadline);
