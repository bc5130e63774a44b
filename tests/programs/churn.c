/*
 * Usage: churn maps|recompile [PAUSE_IN_MICROSECONDS]
 *
 * Code that comes and goes without end, while little of it is alive at any time. The number of
 * changes so far is printed now and then. Link it as a PIE.
 */
#include "work.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
	FUNCTIONS = 101,
	HOT_FUNCTION = 7,
	FUNCTION_SIZE = 256,
	MAPS_A_ROUND = 100,
};

typedef void function(long turns);

extern const char program_start[] __asm__("__executable_start");

static useconds_t pause_length = 1000;

/* It refers to nothing, so it runs at any address, and so does a copy of it. */
static REAL __attribute__((aligned(FUNCTION_SIZE))) void travelling_work(long turns)
{
	spin(turns);
}

static void end_round(long changes)
{
	static long rounds;

	if (++rounds % 100 == 0) {
		printf("%ld\n", rounds * changes);
		fflush(stdout);
	}
	usleep(pause_length);
}

/* Maps a page of its own file at ever new addresses, and runs it there. Every other map is
 * anonymous. */
static void maps(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t offset = (uintptr_t)travelling_work - (uintptr_t)program_start;
	int fd = open("/proc/self/exe", O_RDONLY);

	for (char *next = (char *)0x100000000;; end_round(MAPS_A_ROUND)) {
		for (int i = 0; i < MAPS_A_ROUND; i++, next += 2 * page) {
			if (mmap(next, page, PROT_READ | PROT_EXEC,
				 MAP_PRIVATE | MAP_FIXED_NOREPLACE | (i % 2 ? MAP_ANONYMOUS : 0),
				 fd, (off_t)(offset - offset % page)) != next)
				abort();
			if (i == 0)
				((function *)(next + offset % page))(500000);
			munmap(next, page);
		}
	}
}

static void announce_functions(FILE *map, const char *code, const char *version)
{
	for (size_t i = 0; i < FUNCTIONS; i++)
		fprintf(map, "%lx %x function %zu, version %s, of a module with a long name\n",
			(unsigned long)(code + i * FUNCTION_SIZE), FUNCTION_SIZE, i, version);
	fflush(map);
}

/*
 * Gives the same functions new names in its perf map, and runs only one of them. Their version is
 * "last" once the file "settle" exists.
 */
static void recompile(void)
{
	char *code = mmap(NULL, FUNCTIONS * FUNCTION_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *hot = code + HOT_FUNCTION * FUNCTION_SIZE, text[64];

	snprintf(text, sizeof text, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(text, "w");

	if (!map || code == MAP_FAILED)
		abort();
	memcpy(hot, (void *)travelling_work, FUNCTION_SIZE);
	__builtin___clear_cache(hot, hot + FUNCTION_SIZE);
	for (long version = 0; access("settle", F_OK) != 0; version++, end_round(FUNCTIONS)) {
		snprintf(text, sizeof text, "%ld", version);
		announce_functions(map, code, text);
		((function *)hot)(300000);
	}
	announce_functions(map, code, "last");
	for (;; usleep(pause_length))
		((function *)hot)(300000);
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = { { "maps", maps }, { "recompile", recompile }, { 0 } };

	if (count > 2)
		pause_length = (useconds_t)strtoul(arguments[2], NULL, 10);
	return repeat(modes, arguments);
}
