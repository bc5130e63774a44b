/*
 * A model on a made-up machine, fed with built records on a made-up clock. Its kernel has the
 * functions f0, f1, ...: those from MODULE_FROM on are a module's, and after them is do_idle.
 */
#pragma once

#include "tests/support/support.h"

#include "engine/collect.h"
#include "engine/intake.h"

enum {
	FUNCTIONS = 400,
	MODULE_FROM = 8,
	IDLE_FUNCTION = FUNCTIONS,
};

struct world {
	struct host host;
	struct symbol_options symbols;
	struct model model;
	uint64_t time;
};

/* Its /proc and /sys are in the working directory. */
struct world *world_create(struct profile_settings history);
void world_destroy(struct world *world);

static inline struct profile_settings usual_history(void)
{
	return (struct profile_settings){ .budget = 64 * MIB,
					  .tick = SECOND,
					  .fine_for = 12 * SECOND };
}

static inline struct record_sink world_sink(struct world *world)
{
	return model_sink(&world->model);
}

/* Each of these happens at the world's time. */
void world_take(struct world *world, struct record record);
void world_fork(struct world *world, pid_t parent, pid_t pid, pid_t tid);
void world_exit(struct world *world, pid_t pid, pid_t tid);
void world_name(struct world *world, pid_t pid, pid_t tid, const char *name, bool exec);
void world_map(struct world *world, pid_t pid, pid_t tid, uint64_t start, uint64_t end,
	       const char *path);
void world_switch(struct world *world, pid_t tid, bool out, bool preempted);

struct made_sample {
	pid_t pid, tid;
	uint32_t cpu;
	uint8_t event;
	uint64_t period;
	size_t depth;
	unsigned functions[32]; /* the leaf first */
	bool begins_wait;
	bool is_scanned; /* as from the tracer's scan */
	uint64_t wait_id;
};

void world_sample(struct world *world, const struct made_sample *made);

void world_watch(struct world *world, enum wait_watch kind);

/* As the tracer reports it, after its stack. Its id and its weight may be left out. */
struct made_wait {
	pid_t tid;
	unsigned function;
	struct wait_record record;
	bool is_scanned;
};

void world_wait(struct world *world, struct made_wait made);

/* One sample in user space, without a stack. */
void world_sample_at(struct world *world, pid_t pid, uint64_t address);

/* Puts a process into the made-up /proc. It started so many clock ticks after the boot. */
void write_process(pid_t pid, pid_t inner_pid, uint64_t start_ticks);

/* Moves the time forward, and lets the model tidy up. */
void world_advance(struct world *world, uint64_t time);

/* With all names loaded. The whole run, by symbol, unless the query says otherwise. */
struct result *world_query(struct world *world, struct query query);

/* The first row of that symbol at that depth, or NULL. */
const struct row *find_row(const struct result *result, const char *symbol, uint32_t depth);
