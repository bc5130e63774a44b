/* The time to unwind a warm stack of 30 frames, beside libunwind's own loop on the same stack. */
#include "base/clock.h"
#include "base/number.h"
#include "engine/collect.h"
#include "engine/intake.h"
#include "sampling/proc/synthesize.h"

#include "arch/arch.h"
#include "base/ranges.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum {
	FRAMES = 30,
	OWN_FRAMES = 6, /* from _start to main, and measure() */
	ROUNDS = 20000,
	REPEATS = 9,
};

static const char *stack_top;

struct subject {
	struct unwinder *unwinder;
	const struct thread *thread;
	struct record sample;
	unw_context_t context;
};

static size_t by_heattop(struct subject *subject)
{
	return unwind_sample(subject->unwinder, subject->thread, &subject->sample)->count;
}

static size_t by_unw_step(struct subject *subject)
{
	unw_cursor_t cursor;
	size_t frames = 1;

	for (unw_init_local(&cursor, &subject->context); unw_step(&cursor) > 0;)
		frames++;
	return frames;
}

static void report(const char *name, size_t (*unwind)(struct subject *), struct subject *subject,
		   int rounds)
{
	uint64_t times[REPEATS];
	size_t frames = unwind(subject);

	for (size_t i = 0; i < REPEATS; i++) {
		uint64_t start = clock_now();

		for (int round = 0; round < rounds; round++)
			unwind(subject);
		times[i] = clock_now() - start;
	}
	qsort(times, REPEATS, sizeof *times, compare_starts);
	uint64_t median = times[REPEATS / 2];
	printf("%-44s%7.2f us for %zu frames\n", name, (double)median / rounds / MICROSECOND,
	       frames);
}

static __attribute__((noinline)) void measure(struct model *model)
{
	const struct abi *abi = arch.native;
	struct subject subject = { model->unwinder,
				   machine_thread(&model->machine, getpid(), getpid()) };
	uint64_t registers[MAX_REGISTERS] = { 0 };
	unw_cursor_t cursor;

	unw_getcontext(&subject.context);
	unw_init_local(&cursor, &subject.context);
	for (int number = 0; number < abi->register_count; number++)
		unw_get_reg(&cursor, number, (unw_word_t *)&registers[abi->sampled_at[number]]);
	size_t size = (uintptr_t)stack_top - registers[abi->sampled_at[abi->sp]];
	auto_free uint8_t *stack = xmalloc(size);

	procfs_read_memory(&real_host, getpid(), registers[abi->sampled_at[abi->sp]], stack, size);
	subject.sample.sample = (struct sample){ .registers = registers,
						 .register_count = MAX_REGISTERS,
						 .stack = stack,
						 .stack_size = (uint32_t)size };
	report("unwinding: heattop's cached rules", by_heattop, &subject, ROUNDS);
	report("unwinding: unw_step with its cache", by_unw_step, &subject, ROUNDS / 20);
	subject.unwinder =
		unwinder_create(&model->machine, (struct unwind_settings){ DEFAULT_STACK_DEPTH,
									   .general_only = true });
	report("unwinding: heattop's general path alone", by_heattop, &subject, ROUNDS / 100);
	unwinder_destroy(subject.unwinder);
}

static __attribute__((noinline)) void descend(struct model *model, int depth)
{
	if (depth)
		descend(model, depth - 1);
	else
		measure(model);
	__asm__ volatile("");
}

int main(int count, char **arguments)
{
	const struct model_settings settings = {
		&real_host, &(struct symbol_options){ 0 },        { .tick = SECOND },
		true,       { .max_depth = DEFAULT_STACK_DEPTH },
	};
	CLEANUP(process_scan_deinit) struct process_scan scan = { .pid = getpid() };
	CLEANUP(model_deinit) struct model model;

	if (!model_init(&model, &settings) || !arch.native)
		return EXIT_FAILURE;
	while (process_scan_step(&scan, &real_host, (struct record_sink){ model_take, &model }))
		;
	stack_top = (const char *)arguments;
	descend(&model, FRAMES - OWN_FRAMES);
	return EXIT_SUCCESS;
}
