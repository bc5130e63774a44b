/* Live samples, checked one by one against the process itself and against libunwind. */
#include "tests/support/reports.h"

#include "engine/collect.h"
#include "engine/intake.h"
#include "os/file.h"
#include "sampling/live.h"
#include "unwind/early.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

struct run {
	struct model model;
	struct live *live;
	struct unwinder *general;
	void (*check)(struct run *run, const struct thread *thread, const struct record *sample);
	size_t checked, wrong, unwound_early;
};

static void take(void *context, const struct record *record)
{
	struct run *run = context;

	model_take(&run->model, record);
	if (record->type == RECORD_SAMPLE && record->mode == MODE_USER)
		run->check(run, machine_thread(&run->model.machine, record->pid, record->tid),
			   record);
}

static void sample_mode(struct run *run, const char *mode)
{
	struct symbol_options symbols = { 0 };
	struct model_settings settings = {
		&real_host,
		&symbols,
		{ .budget = 64 * MIB, .tick = SECOND },
		true,
		{ .max_depth = 1024 },
	};
	pid_t pid = start("./stacks %s", mode);
	struct sampling_settings sampling = {
		.scope = { SCOPE_PROCESSES, { &pid, 1, 1 } },
		.stacks = STACKS_DWARF,
		.stack_copy = 16384,
		.frequency = 2000,
	};
	uint64_t deadline = clock_now() + 30 * SECOND;
	struct error error;

	assert_true(model_init(&run->model, &settings));
	run->general = unwinder_create(&run->model.machine,
				       (struct unwind_settings){ 1024, .general_only = true });
	run->live =
		live_open(&real_host, &sampling, &run->model.notices, run->model.pools[POOL_OPENER],
			  (struct record_sink){ take, run }, &error);
	assert_non_null(run->live);
	run->model.start_time = live_start_time(run->live);
	live_look_up_process(run->live, pid);
	for (run->checked = 0; run->checked < 400 && clock_now() < deadline; poll(NULL, 0, 10)) {
		live_pump(run->live, FOREVER, 0);
		live_adapt(run->live);
		model_tend(&run->model);
	}
	live_close(run->live);
	unwinder_destroy(run->general);
	model_deinit(&run->model);
	kill(pid, SIGKILL);
	assert_between(run->checked, 400, 1e6);
	assert_int_equal(run->wrong, 0);
}

static void compare_bytes(struct run *run, const struct thread *thread, const struct record *sample)
{
	struct code code = resolve_sample(&run->model.machine, thread, sample);
	uint8_t stored[8], running[sizeof stored];

	if (text_equal(dso_name(code.dso), "[vdso]"))
		return;
	auto_close int fd = open(dso_path(code.dso), O_RDONLY);

	run->checked++;
	run->wrong += file_read_at(fd, stored, sizeof stored, code.offset) != sizeof stored ||
		      procfs_read_memory(&real_host, sample->pid, sample->sample.ip, running,
					 sizeof running) != sizeof running ||
		      memcmp(stored, running, sizeof stored) != 0;
}

static void test_the_file_has_the_sampled_bytes_at_the_resolved_offset(void **state)
{
	need_sampling();
	skip_without("ld.lld");
	static const char *const flags[] = { "", "-no-pie", "-fuse-ld=lld" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("stacks", "stacks", flags[i]);
		sample_mode(&(struct run){ .check = compare_bytes }, "plt");
	}
}

static bool stacks_differ(const struct stack *a, const struct stack *b)
{
	return a->end != b->end || a->count != b->count ||
	       memcmp(a->frames, b->frames, a->count * sizeof *a->frames) != 0;
}

static void compare_unwinders(struct run *run, const struct thread *thread,
			      const struct record *sample)
{
	struct unwinder *fast = run->model.unwinder;
	const struct stack *general = unwind_sample(run->general, thread, sample);
	struct record early = *sample;

	run->checked += general->end == STACK_WHOLE;
	run->wrong += stacks_differ(unwind_sample(fast, thread, sample), general);
	if (!unwind_early(fast, thread->process, &early))
		return;
	run->unwound_early++;
	run->wrong +=
		early.sample.stack || stacks_differ(unwind_sample(fast, thread, &early), general);
}

static void test_the_fast_paths_agree_with_libunwind_on_live_samples(void **state)
{
	need_sampling();
	static const char *const modes[] = { "shallow",   "edges", "realigned", "callback",
					     "signalled", "vdso",  "plt" };

	build("stacks", "stacks", "");
	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		struct run run = { .check = compare_unwinders };

		sample_mode(&run, modes[i]);
		assert_between(run.unwound_early, i ? 0 : 300, 1e6);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_file_has_the_sampled_bytes_at_the_resolved_offset),
		TEST(test_the_fast_paths_agree_with_libunwind_on_live_samples),
	};

	return RUN_TESTS(tests);
}
