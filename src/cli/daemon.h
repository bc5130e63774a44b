/* The recorder: it moves each slice from the engine to the store, until the run ends. */
#pragma once

#include "cli/session.h"

struct daemon {
	struct workers *pool;  /* for all that touches the store */
	struct store_job *job; /* NULL once it has been left behind on a disk that hangs */
	uint64_t wall_at_boot; /* as the clock had it at the start */
	struct pusher *pusher; /* NULL without --push */
};

/* Takes the store, before anything is sampled. Close it even after a failure. */
bool daemon_open(struct daemon *daemon, const struct options *options, struct error *error);

bool daemon_run(struct daemon *daemon, struct session *session, struct error *error);

void daemon_close(struct daemon *daemon);
