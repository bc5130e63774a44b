/* For programs whose profile is known from how they are built. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A function that stays one, under its own name. */
#ifdef __clang__
#define REAL __attribute__((noinline))
#else
#define REAL __attribute__((noipa))
#endif

/* Each turn waits for the one before, so the time depends on their number alone. */
static inline __attribute__((always_inline)) void spin(long turns)
{
	for (unsigned value = 3; turns > 0; turns--) {
		value = value * value + 7;
		__asm__ volatile("" : "+r"(value));
	}
}

/* Turns that take some milliseconds. A briefer loop can fall in step with the samples. */
#define SEVERAL_PERIODS 2500000L

/* After a call, keeps the caller's frame on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("")

static inline void announce(void)
{
	alarm(300);
	puts("ready");
	fflush(stdout);
}

struct mode {
	const char *name;
	void (*run)(void);
};

/* Repeats the mode that the first argument names. */
static inline __attribute__((always_inline)) int repeat(const struct mode *modes, char **arguments)
{
	while (modes->name && (!arguments[1] || strcmp(modes->name, arguments[1]) != 0))
		modes++;
	if (!modes->name)
		return EXIT_FAILURE;
	announce();
	for (;;)
		modes->run();
}
