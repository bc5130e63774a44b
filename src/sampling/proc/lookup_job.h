/* Has a worker make records from files that may block, and hands them on in the caller's thread. */
#pragma once

#include "os/workers.h"
#include "record/record_list.h"

/* The first member of a struct that holds what `make` needs. */
struct lookup_job {
	struct job job; /* with only its resource set */
	void (*make)(const struct lookup_job *lookup, struct record_sink sink);
	char subject[256];
	struct record_sink sink;
	/* Its records still hold if they come after the wait for them has ended. */
	bool may_be_late;
	struct record_list made;
};

/* Runs a copy of that many bytes of it. Returns whether the sink has got its records by now. */
bool lookup_job_run(struct workers *workers, const struct lookup_job *lookup, size_t size);
