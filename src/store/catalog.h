/*
 * All the blocks of a store or a snapshot, laid out in one run's time. Time 0 is the start of the
 * oldest block when it was first read, and time passes as the time of day does, so what was not
 * recorded is a gap. Where the clock was set back, the blocks follow each other without one.
 */
#pragma once

#include "api/status.h"
#include "store/file_reader.h"

struct catalog_file {
	char *path;
	uint64_t stamp;    /* as in `struct file_state` */
	bool is_unchanged; /* so a scan has not read it */
	struct file_outlines outlines;
};

typedef VEC(struct catalog_file) catalog_file_vec;

struct catalog_block {
	uint64_t id; /* the same for as long as the block is there */
	const char *path;
	uint32_t number;
	const struct outline *outline;
	uint64_t offset; /* the time of day less the run's time; it wraps if that is negative */
	struct span span;
	uint64_t cells;
};

/* All zeros is an empty one. */
struct catalog {
	catalog_file_vec files;
	VEC(struct catalog_block) blocks; /* in order */
	struct wall_clock clock;
	struct event_info events[MAX_EVENTS]; /* of all runs; each keeps its place */
	size_t event_count;
	uint64_t end; /* of the latest slice that it has had */
};

void catalog_deinit(struct catalog *catalog);

/* A look at the files, which may block. It shares nothing with the catalog. */
struct catalog_scan {
	struct u64map known_stamps;
	catalog_file_vec files;
	int problem; /* an errno, if the directory cannot be read */
};

void catalog_begin_scan(const struct catalog *catalog, struct catalog_scan *scan);
void catalog_scan_directory(struct catalog_scan *scan, const char *directory);
void catalog_scan_snapshot(struct catalog_scan *scan, struct file_source source);
void catalog_scan_deinit(struct catalog_scan *scan);

/* Takes in a scan that began with the catalog as it is, and returns whether anything changed. */
bool catalog_update(struct catalog *catalog, struct catalog_scan *scan);

/* The place among a run's events of one of the catalog's; or -1. */
int catalog_event_in_run(const struct catalog *catalog, unsigned event,
			 const struct stored_run *run);

/* The span itself if it holds the middle of any slice. Or else it with those that it touches. */
struct span catalog_widen(const struct catalog *catalog, struct span span);

/* Sets the status's clock, events, and what it says of the machine. */
void catalog_describe(const struct catalog *catalog, struct engine_status *status);

/* Appends a point for each slice that has the event or waits. Only the former have amounts. */
void catalog_fill_timeline(const struct catalog *catalog, const struct query *query,
			   struct result *result);
