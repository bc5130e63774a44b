/* What a recording says about itself: its events, its build ids and its machine. */
#pragma once

#include "base/cursor.h"
#include "base/u64map.h"
#include "perfdata/origin.h"
#include "record/decode.h"
#include "sampling/events/event_spec.h"

#define NO_EVENT UINT8_MAX

enum {
	MAX_RECORDED_EVENTS = 16384
};

struct recorded_event {
	struct event_spec spec;
	struct record_layout layout;
	uint8_t place; /* among those that are shown, or NO_EVENT */
	bool of_waits; /* its samples are the stacks at which waits began */
	bool of_wakers;
	bool is_named; /* by the recording, rather than after its type and config */
};

struct recorded_file {
	char *path;
	struct build_id build_id;
};

/* All zeros is an empty one. */
struct catalogue {
	VEC(struct recorded_event) events;
	string_vec early_names;    /* of the events, if they came before those */
	struct u64map event_of_id; /* its index, plus one */
	struct u64map files;       /* by the hash of its path */
	struct build_id kernel;
	struct origin origin;
	unsigned own_version;           /* 0 unless heattop wrote it */
	uint64_t first_time, last_time; /* of its samples; of the run, if heattop wrote it */
	uint64_t wall_time, time_then;  /* one moment on both clocks */
};

void catalogue_deinit(struct catalogue *catalogue);

/* `attr` may be of any size. Returns false if it is none, or there are too many. */
bool catalogue_add_event(struct catalogue *catalogue, struct cursor attr, struct cursor ids);
void catalogue_add_feature(struct catalogue *catalogue, uint64_t feature, struct cursor in);
void catalogue_add_build_ids(struct catalogue *catalogue, struct cursor records);

/* Gives the events their places, and appends those that have one. Returns how many lack room. */
size_t catalogue_place_events(struct catalogue *catalogue, event_spec_vec *shown);

/* The event that wrote a record, which there must be; NULL for a sample of none. */
const struct recorded_event *catalogue_event_of(const struct catalogue *catalogue,
						const void *bytes, size_t size);

/* Gives a map record its file's build id, unless it has one. */
void catalogue_identify(const struct catalogue *catalogue, struct record *record);
