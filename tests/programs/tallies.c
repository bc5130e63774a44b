/* Does a known amount of something, of the kind that the first argument names, and ends. */
#include "work.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>

/* So that the test can stop the profiler first. */
static void await_file(const char *name)
{
	announce();
	while (access(name, F_OK) != 0)
		usleep(1000);
}

static REAL void fault(long count)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count-- > 0) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
}

static REAL void map_code(long count)
{
	while (count-- > 0)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static long cpu_milliseconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Uses that much CPU time, in bursts with sleeps between them. */
static REAL void burst(long milliseconds)
{
	for (long used = cpu_milliseconds(), end = used + milliseconds; used < end; usleep(20000))
		for (long until = used + 10; used < until; used = cpu_milliseconds())
			spin(100000);
}

/*
 * Usage: tallies faults|maps|bursts AMOUNT [FILE]
 * With FILE it starts once that is there, removes it when it is done, and stays until SIGUSR1.
 */
int main(int count, char **arguments)
{
	if (count < 3)
		return EXIT_FAILURE;
	long amount = strtol(arguments[2], NULL, 10);
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGUSR1);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	if (count > 3)
		await_file(arguments[3]);
	if (strcmp(arguments[1], "faults") == 0)
		fault(amount);
	else if (strcmp(arguments[1], "maps") == 0)
		map_code(amount);
	else
		burst(amount);
	if (count > 3) {
		int number;

		unlink(arguments[3]);
		sigwait(&ending, &number);
		fault(1);
	}
	return EXIT_SUCCESS;
}
