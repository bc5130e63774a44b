/*
 * Writes a store of any length and at any time of day, from a made-up load. The samples go through
 * a profile, an excerpt and the recorder's own writer. Every sample is one of 49 a second.
 */
#pragma once

#include "store/writer.h"

/* 2026-03-01 00:00:00 UTC */
#define MADE_EPOCH (UINT64_C(1772323200) * SECOND)

struct made_load {
	/* The process "app" (pid 100) runs main;steady and main;spike, for exactly these. */
	double steady_cores, spike_cores;
	double idle_cores;
	/* Four services with very many stacks, as made_store.c lists them, drawn at random. */
	double server_cores;
	/*
	 * The process "zoo" (pid 200) runs a core in each of: an inlined call in one of two
	 * overloads, a Python function, and generated code. It also waits for a lock, and is
	 * throttled.
	 */
	bool has_every_kind;
	size_t most_samples; /* of those in a slice, each then standing for more; or 0 */
};

struct made_store {
	struct store_writer *writer;
	int64_t clock_error; /* of the times that are given from now on, as after a step */
	struct error error;
	size_t samples, cells; /* that it has made, and how many differed within their slices */
	struct made_code *code;
};

/* Each of these fails with `error` set. */

bool made_store_open(struct made_store *store, const struct store_settings *settings, uint64_t now);

/* Records from that time of day, in slices of `tick`. */
bool made_store_record(struct made_store *store, uint64_t from, uint64_t length, uint64_t tick,
		       struct made_load load);
bool made_store_close(struct made_store *store);

/* One run of a recorder with the default bounds. It aborts on failure. */
void make_store(const char *path, uint64_t from, uint64_t length, uint64_t tick,
		struct made_load load);
