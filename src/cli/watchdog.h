/*
 * The last resort for stopping on time. Signals are read by the main thread, which can be stuck in
 * a write to a stopped terminal. The watchdog's thread sleeps until a stop signal is pending or it
 * is armed. From then on, if the main thread does nothing for about a second, it calls `rescue`.
 */
#pragma once

#include "base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* While it waits on purpose, the main thread must report at least this often. */
#define WATCHDOG_BEAT (250 * MILLISECOND)

struct watchdog {
	int stop_signals;              /* a signalfd, which it only polls */
	void (*rescue)(void *context); /* runs on the watchdog's thread, and ends the process */
	void *context;

	/* The watchdog's own: */
	pthread_t thread;
	clockid_t main_cpu_clock;
	int wake;
	bool running;
	_Atomic bool armed, closing, has_beat;
};

/* Call it on the main thread, with the first three members set and the others zero. */
bool watchdog_start(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog);

void watchdog_arm(struct watchdog *watchdog, bool armed);

/* Reports that the main thread is not stuck. Using the CPU shows that too. */
static inline void watchdog_beat(struct watchdog *watchdog)
{
	watchdog->has_beat = true;
}
