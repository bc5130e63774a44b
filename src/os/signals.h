/* Signals go to the main thread, which reads them from descriptors. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Blocks them, and returns a signalfd that does not block, or -1. */
int signals_catch(const int *numbers, size_t count);

/* Starts a named thread that leaves all signals but those of a crash to the main one. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
