/*
 * What all the interpreters of a run share: the BPF program, which is loaded when the first one is
 * seen, and the functions that it has described.
 */
#pragma once

#include "api/notices.h"
#include "os/workers.h"
#include "runtime/interpreter/bpf_program.h"
#include "runtime/interpreter/function_table.h"

#include <pthread.h>

/*
 * Set the first two members, and leave the rest zero. It must not move, and must outlive all jobs.
 */
struct interpreters {
	const struct host *host;
	struct workers *opener;

	/* The engine's: */
	struct function_table functions;
	uint64_t pages_asked_since, pages_asked;
	uint64_t samples, unread_samples;
	bool has_told_of_unread;

	/* Jobs change the rest, under the mutex. The walker stays once it is there. */
	pthread_mutex_t mutex;
	struct bpf_walker *_Atomic walker;
	struct error refusal;   /* why it could not be loaded; or empty */
	struct u64map programs; /* those that it walks, by the hashes of their keys */
	const struct interpreter *_Atomic seen[LANGUAGES];
};

void interpreters_deinit(struct interpreters *all);

/* In a job: has the BPF program walk the processes of that key, until each addition is removed. */
bool interpreters_add(struct interpreters *all, const struct interpreter *interpreter,
		      const struct program_key *key, const struct walk_settings *settings,
		      struct error *error);
void interpreters_remove(struct interpreters *all, const struct program_key *key);

/*
 * Takes in the descriptions of all samples so far. Functions that were found before may be freed.
 */
void interpreters_receive(struct interpreters *all);

/*
 * BPF cannot read a page that is not in the process's page tables, as is so for the shared memory
 * of a forked worker. Reading it from outside puts it there, for later samples. It may wait, and
 * returns false if it has been asked too often.
 */
bool interpreters_fetch_page(struct interpreters *all, pid_t pid, pid_t tid, uint64_t address);

/* Counts a sample of a running script, for a notice while many of them lack its frames. */
void interpreters_count_sample(struct interpreters *all, struct notices *notices, uint64_t time,
			       bool has_frames);
