/* Makes stores, and asks them questions. The test fails if a step does. */
#pragma once

#include "engine/engine.h"
#include "tests/support/made_store.h"
#include "tests/support/reports.h"

#ifdef HAVE_ZSTD
#define STORE_TEST(function) TEST(function)
#else
static inline void skip_without_stores(void **state)
{
	need_stores();
}
#define STORE_TEST(function)                                                        \
	{                                                                           \
#function, skip_without_stores, .initial_state = (void *)(function) \
	}
#endif

#define STEADY ((struct made_load){ .steady_cores = 1, .idle_cores = 3 })
#define SPIKING ((struct made_load){ .steady_cores = 1, .spike_cores = 3 })

/* The store is ./store. A bound of 0 is the default. */
void begin_recorder(struct made_store *store, uint64_t now, uint64_t keep, uint64_t keep_size);
void record_load(struct made_store *store, uint64_t from, uint64_t length, uint64_t tick,
		 struct made_load load);
void end_recorder(struct made_store *store);

/* The JSON report of heattop -i with these arguments, with times of day in UTC. */
PRINTF_LIKE(1) json_t *stored_report(const char *pattern, ...);

/* An engine that follows a store, as the screen's does. */
struct viewer {
	struct engine_settings settings;
	struct engine *engine;
	struct engine_status status;
};

void viewer_open_within(struct viewer *viewer, const char *path, size_t budget);

static inline void viewer_open(struct viewer *viewer, const char *path)
{
	viewer_open_within(viewer, path, 64 * MIB);
}

void viewer_close(struct viewer *viewer);

/* Looks at the store again. A query without a window is of all of it. */
struct result *viewer_ask(struct viewer *viewer, struct query query);

/* The CPU seconds of the rows of that function, or for NULL of all but idle time. */
double stored_seconds(const char *path, const char *symbol);
