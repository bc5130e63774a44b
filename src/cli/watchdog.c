#include "cli/watchdog.h"

#include "base/mem.h"
#include "os/signals.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

/* A thread that only wakes up to look at the clock uses less CPU time than this in a second. */
#define REAL_WORK (20 * MILLISECOND)

/* Checks are counted instead of time, so that a pause by SIGSTOP does not count. */
enum {
	CHECK_EVERY_MS = 100,
	IDLE_CHECKS = 12, /* a little over the second for which a recording is waited for */
};

/* Sleeps until the next check. Unarmed, that is until a stop signal or a change of state. */
static void await_check(struct watchdog *watchdog)
{
	bool armed = watchdog->armed;
	struct pollfd sources[] = { { watchdog->wake, POLLIN },
				    { armed ? -1 : watchdog->stop_signals, POLLIN } };
	eventfd_t ignored;

	poll(sources, COUNT_OF(sources), armed ? CHECK_EVERY_MS : -1);
	if (sources[0].revents)
		eventfd_read(watchdog->wake, &ignored);
	if (sources[1].revents)
		watchdog->armed = true;
}

static void *watch(void *argument)
{
	struct watchdog *watchdog = argument;
	uint64_t used_before = 0;

	for (int idle_checks = 0; idle_checks < IDLE_CHECKS;) {
		await_check(watchdog);
		if (watchdog->closing)
			return NULL;
		uint64_t used = clock_read(watchdog->main_cpu_clock);

		if (atomic_exchange(&watchdog->has_beat, false) || !watchdog->armed ||
		    used >= used_before + REAL_WORK) {
			used_before = used;
			idle_checks = 0;
		} else {
			idle_checks++;
		}
	}
	watchdog->rescue(watchdog->context);
	return NULL;
}

bool watchdog_start(struct watchdog *watchdog)
{
	watchdog->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	watchdog->running = watchdog->wake >= 0 &&
			    pthread_getcpuclockid(pthread_self(), &watchdog->main_cpu_clock) == 0 &&
			    thread_start(&watchdog->thread, "heattop-watch", watch, watchdog);
	if (!watchdog->running)
		close_fd(&watchdog->wake);
	return watchdog->running;
}

void watchdog_arm(struct watchdog *watchdog, bool armed)
{
	if (atomic_exchange(&watchdog->armed, armed) != armed && watchdog->running)
		eventfd_write(watchdog->wake, 1);
}

void watchdog_stop(struct watchdog *watchdog)
{
	if (!watchdog->running)
		return;
	watchdog->closing = true;
	eventfd_write(watchdog->wake, 1);
	pthread_join(watchdog->thread, NULL);
	close_fd(&watchdog->wake);
	watchdog->running = false;
}
