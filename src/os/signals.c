#include "os/signals.h"

#include "base/mem.h"

#include <sys/signalfd.h>

enum {
	STACK_SIZE = 8 * MIB /* as glibc usually gives; musl's 128 KiB are too few to demangle in */
};

int signals_catch(const int *numbers, size_t count)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < count; i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	sigset_t blocked, old;
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(crashes); i++)
		sigdelset(&blocked, crashes[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	bool started = pthread_create(thread, &attributes, run, argument) == 0;

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	if (started)
		pthread_setname_np(*thread, name);
	return started;
}
