#include "tests/support/world.h"

#include <inttypes.h>

enum {
	MOST_ROUNDS = 4
};

static uint64_t address_of(unsigned function)
{
	return UINT64_C(0xffffffff81000000) + UINT64_C(0x100) * function;
}

static void write_kallsyms(void)
{
	auto_buffer struct buffer text = { 0 };

	for (unsigned i = 0; i < FUNCTIONS; i++)
		buffer_printf(&text, "%" PRIx64 " t f%u%s\n", address_of(i), i,
			      i >= MODULE_FROM ? "\t[module]" : "");
	buffer_printf(&text, "%" PRIx64 " T do_idle\n", address_of(IDLE_FUNCTION));
	write_file("proc/kallsyms", text.bytes);
}

struct world *world_create(struct profile_settings history)
{
	struct world *world = xcalloc(1, sizeof *world);
	struct model_settings settings = {
		&world->host, &world->symbols, history, true, { .max_depth = 64 }
	};

	write_kallsyms();
	world->host = (struct host){ .proc = "proc", .sys = "sys" };
	assert_true(model_init(&world->model, &settings));
	for (size_t i = 0; i < MAX_EVENTS; i++)
		world->model.events[i] =
			(struct event_info){ "cpu-clock", 1000, .in_nanoseconds = true,
					     .measures_time = true };
	return world;
}

void world_destroy(struct world *world)
{
	model_deinit(&world->model);
	free(world);
}

void world_take(struct world *world, struct record record)
{
	record.time = world->time;
	model_take(&world->model, &record);
}

void world_fork(struct world *world, pid_t parent, pid_t pid, pid_t tid)
{
	world_take(world, (struct record){ RECORD_FORK, .pid = pid, .tid = tid,
					   .parent = { parent, parent } });
}

void world_exit(struct world *world, pid_t pid, pid_t tid)
{
	world_take(world, (struct record){ RECORD_EXIT, .pid = pid, .tid = tid });
}

void world_name(struct world *world, pid_t pid, pid_t tid, const char *name, bool exec)
{
	struct record record = { RECORD_COMM, .pid = pid, .tid = tid, .comm.exec = exec };

	snprintf(record.comm.name, sizeof record.comm.name, "%s", name);
	world_take(world, record);
}

void world_map(struct world *world, pid_t pid, pid_t tid, uint64_t start, uint64_t end,
	       const char *path)
{
	world_take(world, (struct record){ RECORD_MAP, .pid = pid, .tid = tid,
					   .map = { start, end, 0, path, { .inode = 1 } } });
}

void world_switch(struct world *world, pid_t tid, bool out, bool preempted)
{
	world_take(world, (struct record){ RECORD_SWITCH, MODE_KERNEL, .pid = tid, .tid = tid,
					   .context_switch = { out, preempted } });
}

void world_sample(struct world *world, const struct made_sample *made)
{
	uint64_t chain[COUNT_OF(made->functions) + 1] = { PERF_CONTEXT_KERNEL };

	for (size_t i = 0; i < made->depth; i++)
		chain[i + 1] = address_of(made->functions[i]) + 0x10;
	world_take(world,
		   (struct record){
			   RECORD_SAMPLE,
			   MODE_KERNEL,
			   .pid = made->pid,
			   .tid = made->tid,
			   .cpu = made->cpu,
			   .synthetic = made->is_scanned,
			   .sample = { chain[1], made->period, .address = made->wait_id,
				       .chain = chain, .chain_length = (uint32_t)made->depth + 1,
				       .event = made->event, .begins_wait = made->begins_wait },
		   });
}

void world_watch(struct world *world, enum wait_watch kind)
{
	world_take(world, (struct record){ RECORD_WATCH, .watch.kind = kind });
}

void world_wait(struct world *world, struct made_wait made)
{
	struct wait_record *wait = &made.record;

	wait->id = wait->id ? wait->id : wait->span.from + 1;
	if (!wait->weight && wait->span.to != FOREVER)
		wait->weight = span_length(wait->span);
	wait->resource = wait->resource ? wait->resource : "";
	wait->waker_name = wait->waker_name ? wait->waker_name : "";
	world_sample(world, &(struct made_sample){ made.tid,
						   made.tid,
						   0,
						   0,
						   1,
						   1,
						   { made.function },
						   true,
						   made.is_scanned,
						   wait->id });
	world_take(world,
		   (struct record){ RECORD_WAIT, .pid = made.tid, .tid = made.tid, .wait = *wait });
}

void world_sample_at(struct world *world, pid_t pid, uint64_t address)
{
	world_take(world, (struct record){ RECORD_SAMPLE, .pid = pid, .tid = pid,
					   .sample = { address, 1 } });
}

void write_process(pid_t pid, pid_t inner_pid, uint64_t start_ticks)
{
	write_file(format("proc/%d/status", pid),
		   format("Name:\tvm\nState:\tR\nTgid:\t%d\nUid:\t%u\t%u\nNStgid:\t%d\t%d\n", pid,
			  getuid(), getuid(), pid, inner_pid));
	write_file(format("proc/%d/stat", pid),
		   format("%d (v) m) R 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 %" PRIu64
			  " 0\n",
			  pid, start_ticks));
}

void world_advance(struct world *world, uint64_t time)
{
	world->time = time;
	model_advance(&world->model, time);
	model_tend(&world->model);
}

struct result *world_query(struct world *world, struct query query)
{
	if (!query.window.to)
		query.window.to = FOREVER;
	if (!query.keys.count)
		sort_keys_add(&query.keys, KEY_SYMBOL);
	/* Each round starts the jobs for what it lacked: the names, and then lines or code. */
	for (int round = 1;; round++) {
		model_tend(&world->model);
		struct result *result = model_query(&world->model, &query);

		if (!result->incomplete || round == MOST_ROUNDS)
			return result;
		result_destroy(result);
	}
}

const struct row *find_row(const struct result *result, const char *symbol, uint32_t depth)
{
	vec_foreach(row, &result->rows)
		if (row->depth == depth && text_equal(row->facts.symbol, symbol))
			return row;
	return NULL;
}
