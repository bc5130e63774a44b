/*
 * A recording as one stream of records, in order. Their times count from its start.
 *
 * This folder reads and writes perf.data, whose layout is in perf_data.h. For reading,
 * recording_file.c opens a file or a pipe, catalogue.c keeps what it says about itself, and
 * record_stream.c cuts its data into records. event_names.c names its events, recorded_losses.c
 * counts its losses, and deferred_chains.c joins samples with the user chains that come after them.
 * For writing, recorder.c encodes the records and recording_writer.c keeps the file whole.
 */
#pragma once

#include "api/notices.h"
#include "os/workers.h"
#include "perfdata/origin.h"
#include "record/record.h"
#include "sampling/settings.h"

struct replay;

/* Only the scope's ids and CPUs apply. All but `error` must outlive it. NULL on failure. */
struct replay *replay_open(const char *path, const struct scope *scope, struct notices *notices,
			   struct workers *workers, struct error *error);
void replay_close(struct replay *replay);

const event_spec_vec *replay_events(const struct replay *replay);
const struct origin *replay_origin(const struct replay *replay);
bool replay_has_stacks(const struct replay *replay);
bool replay_has_waits(const struct replay *replay);

/* Whether the samples of every event have that PERF_SAMPLE_ field. */
bool replay_has_field(const struct replay *replay, uint64_t field);

/* Whether they all have a time and a known period. */
bool replay_has_rates(const struct replay *replay);

/* Hands the sink a bounded number of records, none later than `until`. False at the end. */
bool replay_pump(struct replay *replay, uint64_t until, struct record_sink sink);

/*
 * Whether the next pump must wait: for the descriptor or, if that is -1, for a job of the
 * workers.
 */
bool replay_must_wait(const struct replay *replay);
int replay_fd(const struct replay *replay);

/* The time that has been reached, and at the end the recording's length. */
uint64_t replay_time(const struct replay *replay);

/* From 0 to 100, or -1 for a pipe. */
int replay_progress(const struct replay *replay);
